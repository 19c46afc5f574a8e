"""What holds for each kind of model: its identity, its copies, and being mitigated and saved."""

import copy

import numpy as np
import pytest

from pytest_fairgate import load_model
from pytest_fairgate.models.identity import model_digest
from tests.hiring import applicants, audit
from tests.models.kinds import KINDS, fitted

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = applicants(300, seed=2)
NOT_COPIED = ["onnx"]  # ONNX Runtime cannot copy a session
NO_SCORES = ["threshold_optimizer", "exponentiated_gradient", "adversarial"]


@pytest.mark.parametrize("name", KINDS)
def test_calling_a_model_does_not_change_it_and_other_weights_do(name):
    one = fitted(name)
    before = model_digest(one.model)
    made = audit(one.model, ROWS, **one.options)
    evaluation = made.evaluation
    one.decide(ROWS[:7])
    assert made.evaluation is evaluation
    assert before is not None
    assert before == model_digest(one.model) != model_digest(fitted(name, bias=0).model)


@pytest.mark.parametrize("name", [name for name in KINDS if name not in NOT_COPIED])
def test_a_deep_copy_decides_alike(name):
    one = fitted(name)
    values = [
        audit(m, ROWS, **one.options).spd().value for m in (one.model, copy.deepcopy(one.model))
    ]
    assert values[0] == values[1] > 0.3


@pytest.mark.parametrize("name", [name for name in KINDS if name not in [*NO_SCORES, "function"]])
def test_a_mitigated_model_decides_alike_from_its_file(name, tmp_path):
    one = fitted(name)
    made = audit(one.model, ROWS, train=applicants(400, seed=4), **one.options)
    mitigated = made.mitigate("reject-option", metric="spd")
    mitigated.model.save(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert np.array_equal(loaded.predict(ROWS), mitigated.model.predict(ROWS))
    assert 0 < loaded.predict(ROWS).mean() < 1
