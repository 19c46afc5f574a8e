import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, StandardScaler
from torch import nn

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.data import tables
from pytest_fairgate.metrics.explanations.masks import Masks
from tests.metrics.explanations.cases import (
    mixed_model,
    mixed_rows,
    plain_gaps,
    plain_qualities,
    probability_audit,
)

FEATURES = ["x", "k", "job"]


def qualities(audit):
    return audit.evaluation.explanations.quality


def encoder_for(rows):
    return make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["job"]),
        (StandardScaler(), ["k", "x"]),
        (KBinsDiscretizer(3, strategy="uniform", encode="onehot-dense"), ["x"]),
    ).fit(rows[FEATURES])


def network_audit(rows, encoder, **options):
    torch.manual_seed(1)
    network = nn.Sequential(nn.Linear(8, 33), nn.Tanh(), nn.Linear(33, 3))
    return Audit(
        network, rows, protected="g", favorable=1, features=FEATURES, transform=encoder, **options
    )


@pytest.mark.parametrize("top_k", [1, 2, 3])
def test_occlusion_matches_a_plain_loop(top_k):
    rows = mixed_rows(50)
    audit = probability_audit(mixed_model, rows, top_k=top_k)
    expected = plain_qualities(
        lambda r: np.column_stack([1 - mixed_model(r), mixed_model(r)]), rows[FEATURES], top_k
    )
    np.testing.assert_allclose(qualities(audit), expected, atol=1e-12)
    gaps = plain_gaps(rows["g"], expected.round(12))
    assert (audit.ref("g").value, audit.vef("g").value) == pytest.approx(gaps)


@pytest.mark.parametrize("top_k", [1, 2])
def test_encoding_once_gives_what_encoding_each_masked_row_does(top_k):
    rows = mixed_rows()
    encoder = encoder_for(rows)
    once = network_audit(rows, encoder, top_k=top_k)
    each = network_audit(rows, lambda r: encoder.transform(r), top_k=top_k)
    np.testing.assert_allclose(qualities(once), qualities(each), atol=1e-6)
    assert qualities(once).std() > 0.01


def test_an_estimator_behind_an_encoder_matches_a_plain_loop():
    rows = mixed_rows(30)
    encoder = encoder_for(rows)
    model = LogisticRegression().fit(encoder.transform(rows), rows["g"])
    audit = Audit(model, rows, protected="g", favorable="a", transform=encoder)
    expected = plain_qualities(lambda r: model.predict_proba(encoder.transform(r)), rows[FEATURES])
    np.testing.assert_allclose(qualities(audit), expected, atol=1e-12)


@pytest.mark.parametrize("explainer", ["occlusion", "hsic-lasso"])
def test_row_order_and_batches_change_nothing(explainer, monkeypatch):
    rows = mixed_rows(301).assign(x=lambda r: r["x"].round())  # many equal rows
    encoder = encoder_for(rows)

    def gaps(table):
        audit = network_audit(table, encoder, explainer=explainer)
        return audit.ref("g"), audit.vef("g")

    ref, vef = gaps(rows)
    for seed in range(3):
        for before, after in zip(
            (ref, vef), gaps(rows.sample(frac=1, random_state=seed)), strict=True
        ):
            assert (after.exact, after.interval) == (before.exact, pytest.approx(before.interval))
    monkeypatch.setattr(tables.Table, "ROWS_PER_CHUNK", 67)
    chunked_ref, chunked_vef = gaps(rows)
    assert (chunked_ref.exact, chunked_vef.value) == (ref.exact, pytest.approx(vef.value, abs=1e-6))


def test_rounding_noise_breaks_no_tie():
    def model(rows):  # b's rows come out one float32 step higher
        exact = (0.5 + rows["x"]).to_numpy(dtype=np.float32)
        return np.where((rows["b"] == 1) & (exact > 0.5), np.nextafter(exact, 1), exact)

    rows = pd.DataFrame({"g": list("aaaabbbb"), "x": [0.3, 0, 0, 0] * 2, "b": [0] * 4 + [1] * 4})
    audit = probability_audit(model, rows)
    assert qualities(audit)[0] != qualities(audit)[4]
    assert audit.ref("g").exact == 0


def test_the_predicted_class_is_the_decision_at_the_threshold():
    rows = pd.DataFrame({"g": list("aab"), "x": [0.1, 0.2, 0.4]})
    audit = probability_audit(lambda r: r["x"], rows, threshold=0.3)
    assert qualities(audit) == pytest.approx([0.1, 0, 0.2])


def test_a_predict_with_its_own_labels_is_matched_to_the_outputs():
    class Model(nn.Module):
        def forward(self, x):
            return torch.cat([0.5 - x, 0.5 + x], dim=1)

        def predict(self, x):
            return ["yes" if value > 0 else "no" for value in x[:, 0]]

    rows = pd.DataFrame({"g": list("aab"), "x": [-0.1, 0, 0.4]})
    named = probability_audit(Model(), rows, favorable="yes", classes=["no", "yes"])
    assert qualities(named) == pytest.approx([0.1, 0, 0.4], abs=1e-6)
    with pytest.raises(FairgateError, match="Name its outputs in order"):
        probability_audit(Model(), rows, favorable="yes").ref("g")


def test_qualities_are_computed_once_for_all_metrics_and_attributes():
    calls = []

    def model(rows):
        calls.append(len(rows))
        return mixed_model(rows)

    audit = probability_audit(model, mixed_rows(), protected=["g", "job"], label="y")
    audit.ref("g")
    before = len(calls)
    assert audit.vef().value >= audit.vef("job").value
    assert audit.measure("overall_score", "job").exact is not None
    assert len(calls) == before


@pytest.mark.parametrize(
    ("values", "weights", "reference", "dtype"),
    [
        ([1, 2, 9], None, 2, "int64"),
        ([1, 2, 3, 9], None, 2.5, "float64"),
        ([1, 2, 4, 9], None, 3, "int64"),
        ([1, 2, 9], [0.1, 0.1, 0.3], 9, "int64"),
        ([1, 2, 8], [0.1, 0.2, 0.3], 5, "int64"),
        ([1.0, None, 4.0], None, 2.5, "float64"),
        (pd.array([1, None, 4], dtype="Int64"), None, 2.5, "Float64"),
        (pd.Categorical([1, 1, 2, 3, 4]), None, 1, "category"),
        ([True, False, True], None, True, "bool"),
        (pd.array(["b", "a", None, None], dtype="string"), None, "a", "string"),
        (pd.Series([[2], [1], [2]]), None, [2], "object"),
    ],
)
def test_the_reference_is_the_median_or_mode(values, weights, reference, dtype):
    rows = pd.DataFrame({"x": values}).assign(g="a", w=weights or 1)
    dataset = probability_audit(len, rows, weight="w").dataset
    masked = Masks(dataset, ["x"]).apply(rows, np.ones((len(rows), 1), dtype=bool))["x"]
    assert masked.tolist() == [reference] * len(rows)
    assert masked.dtype == dtype


@pytest.mark.parametrize("explainer", ["occlusion", "hsic-lasso", lambda r: r.to_numpy() * -1.0])
def test_a_one_hot_block_is_masked_whole(explainer):
    block = np.eye(3, dtype=int)[[0, 0, 0, 0, 1, 1, 2]]
    rows = pd.DataFrame(block, columns=list("abc")).assign(x=np.linspace(1, 2, 7))
    sums = set()

    def model(r):
        sums.update(r[list("abc")].sum(axis=1))
        return 0.2 + 0.4 * r["b"] + 0.6 * r["c"] + 0.01 * r["x"]

    protected = Protected("race", one_hot=list("abc"))
    audit = probability_audit(model, rows, protected=protected, explainer=explainer)
    assert qualities(audit)[4:] == pytest.approx([0.4, 0.4, 0.6])
    assert sums == {1}


def test_a_median_that_the_encoder_refuses_names_the_cure():
    rows = pd.DataFrame({"g": list("abab"), "code": [0, 0, 1, 1]})
    options = {"transform": OrdinalEncoder().fit(rows[["code"]])}
    with pytest.raises(FairgateError, match=r"(?s)With 'code' masked.*category type"):
        probability_audit(lambda x: 0.3 + 0.4 * x, rows, **options).ref("g")
    cured = probability_audit(lambda x: 0.3 + 0.4 * x, rows.astype("category"), **options)
    assert qualities(cured) == pytest.approx([0, 0, 0.4, 0.4])


def test_a_transform_that_learns_from_its_batch_is_refused():
    audit = probability_audit(
        mixed_model, mixed_rows(), transform=lambda r: r.assign(x=r["x"] - r["x"].mean())
    )
    with pytest.raises(FairgateError, match="batched"):
        audit.ref("g")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"explainer": "oclusion"}, "Did you mean 'occlusion'"),
        ({"explainer": None}, "give a function"),
        ({"top_k": 0}, "top_k must"),
        ({"top_k": 1.5}, "top_k must"),
        ({"top_k": 4}, "has 3 features"),
        ({"top_ratio": 1}, "top_ratio must"),
        ({"top_ratio": "0.2"}, "top_ratio must"),
        ({"top_ratio": float("nan")}, "top_ratio must"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(FairgateError, match=message):
        probability_audit(mixed_model, mixed_rows(), **options).ref("g")


def test_explaining_a_function_loads_no_heavy_library():
    script = (
        "import sys; from tests.metrics.explanations.cases import *\n"
        "probability_audit(mixed_model, mixed_rows(), label='y', explainer='hsic-lasso')"
        ".measure('overall_score')\n"
        "assert not {'torch', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    root = __file__.rsplit("tests", 1)[0]
    assert subprocess.run([sys.executable, "-c", script], cwd=root, check=False).returncode == 0
