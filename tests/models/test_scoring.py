"""Regression and ranking, for each kind of model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

from pytest_fairgate import Audit, FairgateError
from tests.helpers import linear

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"g": np.arange(300) % 2, "x": RANDOM.normal(size=300)}).astype(np.float32)
Y = 100 + 30 * X.x + 20 * X.g * (X.x > 0) + RANDOM.normal(size=300) * (3 + 9 * X.g)
ROWS = X.assign(y=Y)


def booster(library):
    module = pytest.importorskip(library)
    if library == "lightgbm":
        model = module.train({"verbose": -1, "num_threads": 1}, module.Dataset(X, Y), 20)
        return model, model.predict
    if library == "xgboost":
        model = module.train({"nthread": 1}, module.DMatrix(X, Y), 10)
        return model, lambda rows: model.predict(module.DMatrix(rows))
    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = module.CatBoostRegressor(iterations=10, **options).fit(X, Y)
    return model, model.predict


def onnx():
    fitted = LinearRegression().fit(X.to_numpy(), Y)
    graph = pytest.importorskip("skl2onnx").to_onnx(fitted, X.to_numpy()[:1])
    return graph, lambda rows: fitted.predict(rows.to_numpy())


def plain(rows):
    return 100 + 9 * rows.g + 30 * rows.x


REGRESSORS = {
    "scikit-learn": lambda: (model := LinearRegression().fit(X, Y), model.predict),
    **{name: lambda name=name: booster(name) for name in ("lightgbm", "xgboost", "catboost")},
    "onnx": onnx,
    "torch": lambda: (linear([[9, 30]], [100.0]), plain),
}


def cost(model, **options):
    return Audit(model, ROWS, **{"protected": "g", "favorable": "lower", "label": "y"} | options)


def gap(values):
    return np.ptp(pd.Series(values).groupby(X.g).mean().to_numpy())


@pytest.mark.parametrize("kind", REGRESSORS)
def test_a_regressor_is_recognised(kind):
    model, predict = REGRESSORS[kind]()
    numbers, audit = np.asarray(predict(X)), cost(model, tolerance=6)
    assert audit.error_gap().value == pytest.approx(gap(abs(Y - numbers)), abs=1e-3)
    assert audit.smd().value == pytest.approx(gap(numbers) / numbers.std(), abs=1e-4)
    moved = abs(np.asarray(predict(X.assign(g=1 - X.g))) - numbers) > 6
    assert 0 < audit.cds().value == pytest.approx(moved.mean())
    np.testing.assert_allclose(audit.predict(X), numbers, rtol=1e-4)
    cheapest = pd.Series(numbers).rank(method="min") <= 90
    assert cost(model, select={"share": 0.3}).spd().value == pytest.approx(gap(cheapest), abs=0.05)


def test_a_function_is_said_to_be_a_regression():
    with pytest.raises(FairgateError, match="output="):
        cost(plain).smd()
    audit = cost(plain, task="regression", threshold=[90, 110], tolerance=9)
    assert audit.spd().value == pytest.approx(max(gap(plain(X) < cut) for cut in (90, 110)))
    assert audit.cds().value == 0  # it moves by the tolerance, and no more
    assert cost(plain, task="regression", tolerance=8.99, within="g").cds().value == 1
    found = cost(plain, task="regression", threshold=110).equal_opportunity()
    assert found.value == pytest.approx(gap((plain(X) < 110)[Y < 110]))


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("cds", {}, "tolerance=50"),
        ("cds", {"threshold": 100}, "tolerance=50"),
        ("spd", {}, "needs a threshold"),
        ("group_auc", {}, "cannot honour task='regression'"),
        ("equal_opportunity", {"select": "above-median"}, "labels are numbers"),
    ],
)
def test_what_a_regression_cannot_say(metric, options, message):
    with pytest.raises(FairgateError, match=message):
        cost(plain, task="regression", **options).measure(metric)


def test_a_regressor_that_is_broken_does_not_pass():
    def shuffled(rows):
        return np.sort(np.exp(3 * rows.x.to_numpy()))

    with pytest.raises(FairgateError, match="shuffled"):
        cost(shuffled, task="regression").smd()
    with pytest.raises(FairgateError, match="NaN or infinite"):
        cost(lambda rows: rows.x.where(rows.x < 2), task="regression").smd()
    assert "constant" in cost(lambda rows: 0 * rows.x + 7.5, task="regression").error_gap().reason
    with pytest.raises(FairgateError, match="is a classifier"):
        cost(LogisticRegression().fit(X, Y > 100), task="regression")


@pytest.mark.parametrize("favorable", [["low"], ["low", "high"]])
def test_a_classifiers_score_is_the_probability_of_the_favourable_classes(favorable):
    labels = pd.cut(Y, 3, labels=["low", "mid", "high"]).astype(str)
    model = LogisticRegression().fit(X, labels)
    chances = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    score = chances[favorable].sum(axis=1)

    def audit(**options):
        return Audit(
            model, X.assign(y=labels), protected="g", favorable=favorable, label="y", **options
        )

    assert audit().smd().value == pytest.approx(gap(score) / score.std(ddof=0), abs=1e-5)
    assert audit(select="above-median").spd().value == pytest.approx(gap(score > score.median()))
    each = [gap((labels == name) - chances[name]) for name in chances]
    assert audit(per_class=True).calibration_gap().value == pytest.approx(max(each), abs=1e-6)


def test_margins_large_logits_and_a_rankers_scores_put_rows_in_order():
    machine = LinearSVC().fit(X, Y > 100)
    ranker = LinearRegression().fit(X, Y)
    for model, scores in [
        (machine, machine.decision_function(X)),
        (linear([[90, 300]], [500.0]), plain(X)),
        (ranker, ranker.predict(X)),
    ]:
        audit = Audit(model, X, protected="g", favorable=1, select={"top": 40})
        assert audit.spd().value == pytest.approx(gap(pd.Series(scores).rank() > 260))
    with pytest.raises(FairgateError, match="cannot honour select"):
        audit.predict(X)
    with pytest.raises(FairgateError, match="only decisions"):
        Audit(lambda rows: (rows.x > 0) * 1, X, protected="g", favorable=1).ks()


def test_cds_at_several_thresholds():
    model = LogisticRegression().fit(X, Y > 110)

    def cds(threshold):
        return Audit(model, X, protected="g", favorable=True, threshold=threshold).cds()

    assert cds([0.2, 0.8]).slices == {f"threshold {cut}": cds(cut).value for cut in (0.2, 0.8)}


def test_cds_under_select_holds_the_cut_where_it_is():
    rows = X.assign(job=np.arange(300) % 7)
    own, other = plain(X), plain(X.assign(g=1 - X.g))

    def cds(model=plain, **options):
        usual = {"protected": "g", "favorable": 1, "output": "scores", "features": ["g", "x"]}
        return Audit(model, rows, **usual | options).cds()

    cuts = own.groupby(rows.job).transform(lambda scores: scores.nlargest(6)[-2:].mean())
    crossed = (own > cuts) != (other > cuts)
    assert 0 < cds(select={"top": 5}, query="job").value == pytest.approx(crossed.mean())
    medians = own.groupby(rows.job).transform("median")
    crossed = (own > medians) != (other > medians)
    assert cds(select="above-median", query="job").value == pytest.approx(crossed.mean())
    assert cds(lambda r: r.x.round() + 0 * r.g, select={"share": 0.3}).value == 0
    regression = {"task": "regression", "favorable": "higher", "tolerance": 8}
    assert cds(select={"share": 0.3}, **regression).value == 1
