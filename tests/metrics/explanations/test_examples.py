"""The example explainers name the feature that a model is built to use."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pytest_fairgate import Audit
from tests.helpers import linear
from tests.metrics.explanations.cases import mixed_rows

# Importing shap sets off deprecation warnings in the libraries under it.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::PendingDeprecationWarning"
)


def assert_agrees_with_occlusion(explainer, model, rows, **options):
    theirs, ours = (
        Audit(model, rows, protected="g", favorable=1, explainer=one, **options)
        for one in (explainer, "occlusion")
    )
    quality = ours.evaluation.explanations.quality
    clear = quality > 0.2
    assert clear.mean() > 0.25
    np.testing.assert_allclose(theirs.evaluation.explanations.quality[clear], quality[clear], 1e-5)
    assert theirs.vef("g").value == pytest.approx(ours.vef("g").value, abs=0.01)


def test_captum():
    pytest.importorskip("captum")
    from examples.explainers.with_captum import integrated_gradients

    rows = mixed_rows().assign(job=["cook", "cook", "pilot"] * 30)
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["job"]), (StandardScaler(), ["x", "k"])
    ).fit(rows[["x", "k", "job"]])
    network = linear([[2, 0, 0, 0], [0, 2, 0.1, 0.1]])
    explainer = integrated_gradients(network, encoder, ["job", "job", "x", "k"])
    assert_agrees_with_occlusion(explainer, network, rows, transform=encoder)


def test_shap():
    pytest.importorskip("shap")
    from examples.explainers.with_shap import tree_shap

    rows = mixed_rows(200)
    forest = RandomForestClassifier(10, random_state=0).fit(rows[["k", "x"]], (rows["x"] > 0.3) * 1)
    assert_agrees_with_occlusion(tree_shap(forest), forest, rows)
