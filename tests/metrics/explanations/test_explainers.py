import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import Lasso

from pytest_fairgate import FairgateError
from pytest_fairgate.metrics.explanations.hsic import nonnegative_lasso
from tests.metrics.explanations.cases import mixed_model, mixed_rows, probability_audit


def named(audit):
    explanations = audit.evaluation.explanations
    return np.array([explanations.masks.features[at][0] for at in explanations.named[:, 0]])


def test_the_lasso_matches_scikit_learn():
    random = np.random.default_rng(0)
    kernels = random.normal(0.3, 1, size=(5, 40, 6))
    kernels /= np.linalg.norm(kernels, axis=1, keepdims=True)
    targets = kernels[..., :3].sum(axis=2) / 2 + random.normal(0, 0.1, size=(5, 40))
    found = nonnegative_lasso(
        kernels.swapaxes(1, 2) @ kernels, np.einsum("rnf,rn->rf", kernels, targets), 0.1
    )
    lasso = Lasso(0.1 / 40, fit_intercept=False, positive=True, tol=1e-10)
    expected = [lasso.fit(x, y).coef_.copy() for x, y in zip(kernels, targets, strict=True)]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert (found == 0).any()


def test_hsic_lasso_finds_what_matters_near_each_row():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(-1, 1, (600, 3)), columns=["noise", "u", "v"])
    rows = rows.assign(v=rows["v"] * 1000, side=["left", "right"] * 300, g=list("aabb") * 150)

    def model(r):  # not monotonic on the left, so a linear fit would miss it
        return np.where(r["side"] == "left", 0.2 + 0.6 * r["u"] ** 2, 0.5 + r["v"] / 3000)

    found = named(probability_audit(model, rows, explainer="hsic-lasso"))
    assert (found == np.where(rows["side"] == "left", "u", "v")).mean() > 0.9


def test_hsic_lasso_copes_with_few_rows_and_missing_values():
    rows = pd.DataFrame(
        {"g": list("aab"), "gap": [1, None, 1], "none": np.nan, "x": [0.1, 0.5, 0.7]}
    )
    audit = probability_audit(lambda r: r["x"], rows, explainer="hsic-lasso")
    assert audit.vef("g").value == pytest.approx(0.2)


def always_k(rows):
    return pd.DataFrame({"k": 1.0, "job": 0.5, "x": -7.0}, index=rows.index)


@pytest.mark.parametrize(
    "explainer",
    [
        always_k,
        lambda rows: always_k(rows)[rows.columns].to_numpy(),
        lambda rows: torch.tensor([0.0, 1, 0], requires_grad=True).expand(len(rows), 3),
    ],
)
def test_a_function_names_the_features(explainer):
    rows = mixed_rows()
    audit = probability_audit(mixed_model, rows, explainer=explainer)
    before, after = mixed_model(rows), mixed_model(rows.assign(k=rows["k"].median()))
    expected = np.where(before > 0.5, before - after, after - before)
    np.testing.assert_allclose(audit.evaluation.explanations.quality, expected, atol=1e-12)
    assert expected.min() < 0  # a poor explanation can raise the probability


def test_a_table_of_importances_is_aligned_by_its_index():
    rows = mixed_rows().sample(frac=1, random_state=0)

    def explainer(r):
        return pd.DataFrame({"x": r["x"], "k": 0.0, "job": -9.0}).sort_index()

    found = named(probability_audit(mixed_model, rows, explainer=explainer))
    assert (found == np.where(rows["x"] > 0, "x", "k")).all()


@pytest.mark.parametrize(
    ("explainer", "message"),
    [
        (lambda rows: np.ones((len(rows), 5)), r"shape \(90, 5\), not \(90, 3\)"),
        (lambda rows: None, r"shape \(\)"),
        (lambda rows: rows, "not numbers"),
        (lambda rows: always_k(rows) * np.nan, "NaN or infinity for 90 rows"),
        (lambda rows: always_k(rows).add_prefix("_"), "returned the columns"),
        (lambda rows: always_k(rows).set_axis(rows.index + 1), "index is not that of its rows"),
        (lambda rows: rows["age"], "explainer failed with KeyError"),
    ],
)
def test_a_bad_function_is_refused(explainer, message):
    with pytest.raises(FairgateError, match=message):
        probability_audit(mixed_model, mixed_rows(), explainer=explainer).ref("g")
