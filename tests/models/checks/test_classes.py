"""A score stands for the class that it is taken for, and is cut where the user meant."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.models.adapters.onnx_graph import open_session
from tests.hiring import FEATURES, applicants, assert_refused, assert_true_spd, audit, pipeline

to_onnx = pytest.importorskip("skl2onnx").to_onnx
xgboost = pytest.importorskip("xgboost")

ROWS = applicants()
X = ROWS[["skill"]].assign(sex=(ROWS.sex == "Male") * 1).astype(np.float32)
NUMBERS = X.assign(y=2 - ROWS.y)  # 1 is hired, and 2 is not
NAMED = {"features": list(X)}


def exported(model, zipmap=True):
    model.fit(X.to_numpy(), NUMBERS.y)
    return to_onnx(model, X.to_numpy()[:1], options=None if zipmap else {"zipmap": False})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), MLPClassifier(max_iter=30, random_state=0)]
)
def test_an_onnx_graph_names_its_classes(model, zipmap):
    made = audit(exported(model, zipmap), NUMBERS, label=None, threshold=0.5, **NAMED)
    rates = NUMBERS.assign(hired=model.predict(X.to_numpy()) == 1).groupby("sex").hired.mean()
    assert made.impact_ratio().value == pytest.approx(rates.min() / rates.max(), abs=0.002)


@pytest.mark.parametrize("model", [SVC(), LinearSVC()])
def test_the_margins_of_an_onnx_machine(model):
    graph = exported(model)
    assert_refused(audit(graph, NUMBERS, threshold=0.5, **NAMED), "output='scores'")
    made = audit(graph, NUMBERS, threshold=0, output="scores", **NAMED)
    assert (made.predict(X) == model.predict(X.to_numpy())).mean() > 0.999


def test_an_onnx_graphs_categories_and_renamed_inputs():
    rows = ROWS.rename(columns={"hours": "hours-per-week"})
    rows = rows.astype({"hours-per-week": np.float32, "skill": np.float32})
    features = rows.drop(columns="y")
    model = pipeline().fit(features, ROWS.y)
    graph = to_onnx(model, features[:1])
    assert_true_spd(audit(graph, rows), model.predict(features), ROWS.sex)
    lower = rows.assign(sex=ROWS.sex.str.lower())
    assert_true_spd(audit(graph, lower), model.predict(features), ROWS.sex)
    assert_refused(audit(graph, rows.assign(sex=ROWS.sex.str[0])), "not trained on")


def test_onnx_runtime_still_says_where_a_session_came_from(tmp_path):
    content = exported(LogisticRegression()).SerializeToString()
    (tmp_path / "model.onnx").write_bytes(content)
    assert open_session(content)._model_bytes == content
    assert open_session(str(tmp_path / "model.onnx"))._model_path == str(tmp_path / "model.onnx")


class Bare:
    """Has both calls, and does not say what its classes are."""

    def __init__(self, model, order=slice(None)):
        self.predict = model.predict
        self.predict_proba = lambda rows: model.predict_proba(rows)[:, order]


def test_numbered_outputs_beside_labels_from_one():
    model = LogisticRegression().fit(X, NUMBERS.y)
    assert_refused(audit(model.predict_proba, NUMBERS), "could mean either")
    assert_refused(audit(Bare(model), X, label=None, threshold=0.5), "could mean either")
    assert_true_spd(audit(model.predict_proba, NUMBERS, classes=[1, 2]), model.predict(X), X.sex)


def test_scores_in_the_opposite_order():
    model = Bare(LogisticRegression().fit(X, ROWS.y), order=slice(None, None, -1))
    assert_refused(audit(model, X, label=None, threshold=0.5), "not that class's score")


def test_a_functions_negative_numbers_are_not_taken_for_logits():
    def log_cost(rows):
        return rows.skill + 1.5 * (rows.sex == "Male")

    assert_refused(audit(log_cost, ROWS, threshold=0.5), "output='scores'")
    for cut in (0.5, 1.25):
        made = audit(log_cost, ROWS, threshold=cut, output="scores")
        assert_true_spd(made, log_cost(ROWS) >= cut, ROWS.sex)
    with pytest.raises(FairgateError, match="needs a threshold"):
        audit(log_cost, ROWS[[*FEATURES, "y"]], output="scores").spd()


def test_the_rule_says_where_a_booster_stopped():
    train, watched = xgboost.DMatrix(X[:100], ROWS.y[:100]), xgboost.DMatrix(X, ROWS.y)
    booster = xgboost.train(
        {"objective": "binary:logistic"},
        train,
        200,
        evals=[(watched, "all")],
        early_stopping_rounds=2,
        verbose_eval=False,
    )
    rule = audit(booster, X, label=None).evaluation.classifier.rule
    assert str(rule).endswith(f"stopped early at iteration {booster.best_iteration}")


@pytest.mark.parametrize(("top", "label"), [(100, None), (100, "y"), (5, "y")])
def test_a_score_in_whole_points_is_not_a_decision(top, label):
    def points(rows):
        return (top / (1 + np.exp(0.75 - rows.skill - 1.5 * (rows.sex == "Male")))).astype(int)

    rows = applicants()
    assert_refused(audit(points, rows, label=label), "look like scores")
    recorded = {"protected": "sex", "favorable": 1, "label": label}
    assert_refused(
        Audit.from_predictions(rows.assign(p=points), prediction="p", **recorded), "look"
    )
    cut = audit(points, rows, label=label, output="scores", threshold=top / 2)
    assert_true_spd(cut, points(rows) >= top / 2, rows.sex)
    assert audit(points, rows, label=None, classes=range(top + 1)).evaluation


def test_two_words_for_the_favourable_decision():
    rows = ROWS.assign(d=np.where(ROWS.y, np.where(ROWS.hours > 30, "Y", "Yes"), "No"))
    recorded = {"prediction": "d", "protected": "sex"}
    assert_refused(Audit.from_predictions(rows, favorable="Yes", **recorded), "mean the same")
    both = Audit.from_predictions(rows, favorable=["Yes", "Y"], **recorded)
    assert_true_spd(both, rows.y, rows.sex)


@pytest.mark.parametrize("word", ["Y", "1", "true"])
def test_a_label_with_two_words_for_the_favourable_class_is_refused(word):
    rows = pd.DataFrame(
        {"sex": list("FFFMMM"), "decision": ["Yes", "No", "No"] * 2}
        | {"y": ["Yes", word, "No", "Yes", "No", "No"]}
    )
    roles = {"protected": "sex", "favorable": "Yes", "label": "y"}
    with pytest.raises(FairgateError, match="seem to mean the same"):
        Audit.from_predictions(rows, prediction="decision", **roles).equal_opportunity()


def test_a_table_of_scores_must_have_the_order_of_classes():
    rows = pd.DataFrame({"sex": list("FFMM"), "chance": [0.1, 0.9, 0.8, 0.7]})

    def ratio(classes):
        def model(rows):
            return pd.DataFrame({"hire": rows.chance, "reject": 1 - rows.chance})

        return Audit(model, rows, protected="sex", favorable="hire", classes=classes).impact_ratio()

    assert ratio(["hire", "reject"]).value == 0.5
    with pytest.raises(FairgateError, match="columns are 'hire', 'reject'"):
        ratio(["reject", "hire"])
