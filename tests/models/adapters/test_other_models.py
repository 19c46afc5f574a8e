"""Each library's model gets the figures that its own predictions give."""

import math
import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skl2onnx
import torch
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from torch import nn

from benchmarks.plain_loop import largest_difference, plain_profile
from pytest_fairgate import FairgateError, Protected
from tests.helpers import audit_of, linear, people

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = people(300).astype(np.float32)
Y = ((X.x + X.g + X.z > 1) * 1).rename("y")
# The table has another column order than the training data, and columns that no model reads.
TABLE = pd.concat([Y, X.iloc[:, ::-1]], axis=1).assign(note="text")
ONE = {"n_jobs": 1, "n_estimators": 8}


def check(audit, decide):
    decisions = np.asarray(decide(X))
    assert 0.1 < decisions.mean() < 0.9
    assert audit.predict(TABLE).tolist() == decisions.tolist()
    assert audit.spd().value == pytest.approx(np.ptp(pd.Series(decisions).groupby(X.g).mean()))
    assert audit.cds().value == pytest.approx(np.mean(decisions != decide(X.assign(g=1 - X.g))))


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LinearSVC(),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
        make_pipeline(StandardScaler(), LogisticRegression()),
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
        xgboost.XGBClassifier(**ONE),
        lightgbm.LGBMClassifier(verbose=-1, **ONE),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimators(estimator):
    audit = audit_of(estimator.fit(X, Y), TABLE, label="y")
    check(audit, estimator.predict)
    profile = audit.profile(steps=3)
    assert profile.neurons.empty
    assert math.isnan(profile.p_n)


def test_boosters():
    booster = xgboost.XGBClassifier(**ONE).fit(X, Y)
    check(audit_of(booster.get_booster(), TABLE), booster.predict)
    booster = lightgbm.LGBMClassifier(verbose=-1, **ONE).fit(X, Y)
    check(audit_of(booster.booster_, TABLE), booster.predict)


def test_lightgbm_with_a_space_in_a_name():
    rows = X.rename(columns={"z": "hours per week"})
    model = lightgbm.LGBMClassifier(verbose=-1, **ONE).fit(rows, Y)
    assert audit_of(model, rows).features == list(rows)


def encoded(rows, *columns):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), list(columns)), ("passthrough", ["x"])
    )
    return make_pipeline(encoder, LogisticRegression()).fit(rows, Y)


def test_cds_looks_through_a_pipelines_preprocessing():
    rows = X.assign(is_male=X.g, g_copy=X.g)
    by_copy = encoded(rows, "is_male")
    swapped = by_copy.predict(rows.assign(is_male=1 - rows.g))
    assert audit_of(by_copy, rows).cds().value == (swapped != by_copy.predict(rows)).mean() > 0.1
    assert audit_of(encoded(rows, "k"), rows).cds() == 0
    # Every feature is a function of an attribute that no two rows share.
    assert audit_of(encoded(rows, "k"), rows, protected=Protected("z", cuts=[0])).cds() == 0
    assert audit_of(encoded(rows, "g"), rows).cds() > 0.1


def test_a_threshold_replaces_predict():
    model = LogisticRegression().fit(X, Y)
    check(
        audit_of(model, TABLE, threshold=0.8), lambda rows: model.predict_proba(rows)[:, 1] >= 0.8
    )


def test_classes_can_rename_but_not_reorder():
    model = LogisticRegression().fit(X, Y)
    renamed = audit_of(model, TABLE, classes=["no", "yes"], favorable="yes")
    assert (renamed.predict(X) == "yes").tolist() == (model.predict(X) == 1).tolist()
    with pytest.raises(FairgateError, match="the model's own"):
        audit_of(model, TABLE, classes=[1, 0])


def test_a_regressor_is_not_cut_by_guess():
    model = LinearRegression().fit(X, Y)
    with pytest.raises(FairgateError, match="not decisions"):
        audit_of(model, TABLE).spd()


def test_refitting_is_noticed():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    audit = audit_of(model, TABLE, label="y")
    assert audit.accuracy() > 0.9
    model.fit(X, 1 - Y)
    assert audit.accuracy() < 0.1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("name", "activation"), [("relu", nn.ReLU), ("logistic", nn.Sigmoid)])
def test_the_neurons_of_an_mlp_in_a_pipeline(classes, name, activation):
    rows = X.astype(float).assign(g=X.g.map({0: "f", 1: "m"}))
    encoder = make_column_transformer((OneHotEncoder(), ["g"]), remainder=StandardScaler())
    network = MLPClassifier((5, 3), name, solver="lbfgs", max_iter=40, random_state=0)
    model = make_pipeline(encoder, network).fit(rows, np.where(X.k > 0, classes - 1, Y))
    layers = [
        linear(w.T, b.tolist()).double()
        for w, b in zip(network.coefs_, network.intercepts_, strict=True)
    ]
    twin = nn.Sequential(layers[0], activation(), layers[1], activation(), layers[2])
    plain = plain_profile(twin, rows, "g", twin[1::2], encode=encoder.transform, steps=4)
    profile = audit_of(model, rows).profile(steps=4)
    assert profile.neurons.nunique() > 4
    assert largest_difference(profile, plain) < 1e-12


@pytest.mark.parametrize("zipmap", [True, False])
def test_onnx_from_scikit_learn(zipmap):
    model = LogisticRegression().fit(X.to_numpy(), Y)
    converted = skl2onnx.to_onnx(model, X.to_numpy()[:1], options={"zipmap": zipmap})
    check(audit_of(converted, TABLE, features=list(X)), lambda rows: model.predict(rows.to_numpy()))
    audit = audit_of(converted, TABLE, features=list(X), threshold=0.8)
    check(audit, lambda rows: model.predict_proba(rows.to_numpy())[:, 1] >= 0.8)


def test_onnx_with_an_input_per_column():
    model = make_pipeline(
        make_column_transformer((StandardScaler(), list(X))), LogisticRegression()
    ).fit(X, Y)
    check(audit_of(skl2onnx.to_onnx(model, X[:1]), TABLE), model.predict)


@pytest.mark.parametrize("ending", [nn.Identity(), nn.Sigmoid()])
@pytest.mark.parametrize("axes", [{"x": {0: "rows"}}, None])
def test_onnx_from_torch(tmp_path, ending, axes):
    model = linear([[1, 1, 0, 1]], [-1.0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example = (torch.zeros(7, 4),)
        torch.onnx.export(
            nn.Sequential(model, ending),
            example,
            tmp_path / "m.onnx",
            input_names=["x"],
            dynamic_axes=axes,
            dynamo=False,
        )
    check(
        audit_of(tmp_path / "m.onnx", TABLE, features=list(X)),
        lambda rows: rows.g + rows.x + rows.z > 1,
    )


@pytest.mark.parametrize("model", [None, 3, LogisticRegression])
def test_what_is_not_a_model(model):
    with pytest.raises(FairgateError, match="cannot make decisions"):
        audit_of(model, TABLE)
