"""A feature with an array in each cell, as a dict of tensors or a DataLoader gives."""

import pytest
import torch

from pytest_fairgate import Audit, FairgateError
from tests.hiring import applicants, assert_true_spd

ROWS = applicants()
MALE = torch.tensor((ROWS.sex == "Male").to_numpy()).float()
SKILL = torch.tensor(ROWS.skill.to_numpy()).float()
ROLES = {"protected": "male", "label": "y", "favorable": 1, "output": "logits"}


def network(*weights):
    layer = torch.nn.Linear(len(weights), 1, bias=False)
    layer.weight.data = torch.tensor([weights])
    return layer


def table(*numbers):
    return {"x": torch.stack(numbers, 1), "male": MALE, "y": ROWS.y.to_numpy()}


def test_a_lone_column_of_arrays_needs_no_transform():
    data, model = table(SKILL, MALE - 0.5), network(1.0, 1.5)
    audit = Audit(model, data, features=["x"], **ROLES)
    assert_true_spd(audit, model(data["x"])[:, 0].detach() > 0, ROWS.sex)


def test_indices_stay_whole_numbers():
    model = torch.nn.EmbeddingBag.from_pretrained(torch.tensor([[-1.0], [3.0]]))
    data = table(MALE.long(), (SKILL > 1).long())
    audit = Audit(model, data, features=["x"], **ROLES)
    assert_true_spd(audit, model(data["x"])[:, 0] > 0, ROWS.sex)


@pytest.mark.parametrize(("second", "is_refused"), [(MALE - 0.5, True), (SKILL.sign(), False)])
def test_cds_cannot_change_an_attribute_inside_an_array(second, is_refused):
    def joined(rows):
        return torch.tensor([[*x, male] for x, male in zip(rows.x, rows.male, strict=True)])

    model, data = network(1.0, 1.5, 0.1), table(SKILL, second)
    found = Audit(model, data, features=["x", "male"], transform=joined, **ROLES).cds()
    assert (found.reason is not None) == is_refused


def test_a_trial_cannot_watch_an_attribute_inside_an_array():
    data = table(SKILL, MALE - 0.5)
    train = table(SKILL + 0.01, MALE - 0.5)
    audit = Audit(network(1.0, 1.5), data, features=["x"], train=train, **ROLES)
    with pytest.raises(FairgateError, match="'x' holds male among other numbers"):
        audit.trial(methods=["reject-option"])
    assert audit.trial(methods=["reject-option"], allow=["protected"]).candidates
