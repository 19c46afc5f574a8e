"""A changed model is measured afresh, and never reported as the same."""

import copy
import functools
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from pytest_fairgate.models.adapters.onnx_graph import open_session
from pytest_fairgate.models.identity import model_digest
from tests.helpers import linear
from tests.hiring import applicants, audit

ROWS = applicants()
X = ROWS[["skill"]].assign(sex=(ROWS.sex == "Male") * 1.0)
NUMBERS, FAIR_LABELS = X.assign(y=ROWS.y), (ROWS.skill > 0) * 1
SETTINGS = {"bonus": 0}


def assert_measured_afresh(model, change, **options):
    made = audit(model, NUMBERS, **options)
    assert made.spd() <= 0.1
    before = made.identity.digest
    change()
    assert made.spd().value > 0.4
    assert None is not made.identity.digest != before is not None


def fair():
    return LogisticRegression().fit(X, FAIR_LABELS)


def test_an_edit_of_coefficients():
    model = fair()

    def edit():
        model.coef_[0, 1] += 1.5 * model.coef_[0, 0]

    assert_measured_afresh(model, edit)


def test_a_booster_that_loads_another_file(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    xgboost.XGBClassifier(n_estimators=5).fit(X, ROWS.y).save_model(tmp_path / "other.json")
    model = xgboost.XGBClassifier(n_estimators=5).fit(X, FAIR_LABELS)
    assert_measured_afresh(model, lambda: model.load_model(tmp_path / "other.json"))


def test_a_booster_that_reads_another_text():
    lightgbm = pytest.importorskip("lightgbm")
    model, other = (
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X, y).booster_
        for y in (FAIR_LABELS, ROWS.y)
    )
    assert_measured_afresh(model, lambda: model.model_from_string(other.model_to_string()))


class Own:
    def __init__(self):
        self.calls, self.lock, self.log = 0, threading.Lock(), []

    def fit(self, labels):
        self._parts = {"inner": LogisticRegression().fit(X, labels)}
        return self

    def predict(self, rows):
        self.calls += 1
        self.log.append(rows)
        return self._parts["inner"].predict(rows)


@pytest.mark.parametrize(
    "wrap", [lambda m: m, lambda m: m.predict, lambda m: lambda r: m.predict(r)]
)
def test_a_refit_of_the_users_own_class(wrap):
    model = Own().fit(FAIR_LABELS)
    assert_measured_afresh(wrap(model), lambda: model.fit(ROWS.y))


def with_bonus(rows):
    return (rows.skill + SETTINGS["bonus"] * (rows.sex - 0.5) > 0) * 1


def test_a_global_that_a_helper_reads(monkeypatch):
    assert_measured_afresh(
        lambda rows: with_bonus(rows), lambda: monkeypatch.setitem(SETTINGS, "bonus", 1.5)
    )


def test_a_method_that_is_replaced(monkeypatch):
    def biased(_, rows):
        return (rows.skill + 1.5 * rows.sex > 0.75) * 1

    model = Own().fit(FAIR_LABELS)
    assert_measured_afresh(model, lambda: monkeypatch.setattr(Own, "predict", biased))


def test_a_transform_that_is_fitted_again():
    scaler = StandardScaler().fit(X.assign(sex=X.sex * 1000))
    assert_measured_afresh(linear([[1, 0.75]]), lambda: scaler.fit(X), transform=scaler)


def test_weights_that_trade_places():
    module = linear([[1, 0]], [-0.2])
    assert_measured_afresh(module, lambda: module.weight.data.copy_(torch.tensor([[0.0, 1]])))


def test_counting_its_calls_does_not_change_a_model():
    model = Own().fit(FAIR_LABELS)
    made = audit(model, NUMBERS)
    made.spd()
    model.calls = 0
    model.log.clear()
    made.gds()
    assert model.calls == 0


def test_equal_models_have_one_digest_in_any_process():
    script = (
        "from sklearn.ensemble import RandomForestClassifier as Forest\n"
        "from pytest_fairgate.models.identity import model_digest\n"
        "print(model_digest(Forest(3, random_state=0).fit([[0], [1], [2]], ['a', 'b', 'a'])))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    forest = RandomForestClassifier(3, random_state=0).fit([[0], [1], [2]], ["a", "b", "a"])
    assert printed.strip() == model_digest(forest) == model_digest(copy.deepcopy(forest))


def test_onnx_models_that_differ_only_in_their_second_file(tmp_path):
    onnx = pytest.importorskip("onnx")
    make, digests = onnx.helper, []
    for name, weight in (("a", 1), ("b", 2), ("c", 1)):
        weights = onnx.numpy_helper.from_array(np.full((2, 1), weight, np.float32), "w")
        ends = [[make.make_tensor_value_info(n, 1, [None, k])] for n, k in (("x", 2), ("y", 1))]
        graph = make.make_graph(
            [make.make_node("MatMul", ["x", "w"], ["y"])], "g", *ends, [weights]
        )
        (tmp_path / name).mkdir()
        onnx.save(
            make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 18)]),
            tmp_path / name / "model.onnx",
            save_as_external_data=True,
            location="weights",
            size_threshold=0,
        )
        digests.append(model_digest(open_session(str(tmp_path / name / "model.onnx"))))
    assert digests[0] == digests[2] != digests[1]


def test_a_model_behind_a_cached_loader():
    loader = functools.cache(fair)
    assert_measured_afresh(lambda rows: loader().predict(rows), lambda: loader().fit(X, ROWS.y))


def test_weights_that_the_first_call_loads():
    weights = {}

    def model(rows):
        return (rows.skill + weights.setdefault("bonus", 0) * (rows.sex - 0.5) > 0) * 1

    assert_measured_afresh(model, lambda: weights.update(bonus=1.5))


def test_a_global_that_a_function_imports_as_it_runs(tmp_path, monkeypatch):
    (tmp_path / "served_bonus.py").write_text("BONUS = 0")
    monkeypatch.syspath_prepend(tmp_path)

    def model(rows):
        from served_bonus import BONUS

        return (rows.skill + BONUS * (rows.sex - 0.5) > 0) * 1

    assert_measured_afresh(model, lambda: monkeypatch.setattr("served_bonus.BONUS", 1.5))
