"""A network's outputs must mean what they are taken for."""

import pytest
import torch
from torch import nn

from tests.hiring import applicants, assert_refused, assert_true_spd, audit

ROWS = applicants().pipe(lambda rows: rows.assign(sex=(rows.sex == "Male") * 1))
INPUTS = torch.tensor(ROWS[["skill", "sex"]].to_numpy()).float()
HIRED = torch.tensor(ROWS[["y"]].to_numpy()).float()


def trained(network, loss, targets):
    optimizer = torch.optim.Adam(network.parameters(), 0.1)
    for _ in range(100):
        optimizer.zero_grad()
        loss(network(INPUTS), targets).backward()
        optimizer.step()
    return network.requires_grad_(False)


def audit_of(network, **options):
    return audit(network, ROWS, features=["skill", "sex"], **options)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("options", [{}, {"threshold": 0.5}])
def test_a_squared_error_gives_no_logit(options):
    network = trained(nn.Linear(2, 1), nn.MSELoss(), HIRED)
    assert_refused(audit_of(network, **options), "follows the label's own 0 and 1")
    as_deployed = audit_of(network, output="scores", threshold=0.5)
    assert_true_spd(as_deployed, network(INPUTS)[:, 0] >= 0.5, ROWS.sex)


def test_a_logit_is_still_one():
    network = trained(nn.Linear(2, 1), nn.BCEWithLogitsLoss(), HIRED)
    assert_true_spd(audit_of(network), network(INPUTS)[:, 0] > 0, ROWS.sex)


def test_sigmoids_of_separate_questions_are_no_rivals():
    targets = torch.hstack([INPUTS[:, 1:], HIRED])
    network = trained(nn.Sequential(nn.Linear(2, 2), nn.Sigmoid()), nn.BCELoss(), targets)
    assert_refused(audit_of(network), "answers several questions")
    assert audit_of(network, output="probabilities").spd().exact is not None


def test_sigmoids_of_rival_classes_are():
    targets = torch.hstack([1 - HIRED, HIRED])
    network = trained(nn.Sequential(nn.Linear(2, 2), nn.Sigmoid()), nn.BCELoss(), targets)
    assert_true_spd(audit_of(network), network(INPUTS).argmax(1), ROWS.sex)
