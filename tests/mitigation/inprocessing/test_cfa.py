import copy
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from torch import nn

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.mitigation.inprocessing import cfa, cfa_training
from pytest_fairgate.mitigation.inprocessing.cfa_distance import group_distance


def applicants(count, seed):
    """`proxy` tells the groups apart and leans to the label; `skill` is the same for both."""
    random = np.random.default_rng(seed)
    g = random.integers(0, 2, count)
    y = (random.random(count) < 0.3 + 0.4 * g).astype(int)
    proxy, skill = random.normal(2 * g - 1, 0.3), random.normal(2 * y - 1, 1)
    return pd.DataFrame({"g": g, "proxy": proxy, "skill": skill, "y": y})


TRAIN, HOLDOUT = applicants(1200, 0), applicants(3000, 1)
FEATURES = ["proxy", "skill"]


def trained(*layers):
    network = nn.Sequential(*layers)
    inputs, labels = torch.tensor(TRAIN[FEATURES].to_numpy()).float(), torch.tensor(TRAIN["y"])
    optimiser = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(80):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs), labels).backward()
        optimiser.step()
    return network


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return trained(nn.Linear(2, 8), nn.LeakyReLU(), nn.Linear(8, 2))


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(cfa_training, "STEPS", 8)


def audit_of(model, **options):
    defaults = {"protected": "g", "favorable": 1, "label": "y", "train": TRAIN}
    return Audit(model, HOLDOUT, features=FEATURES, **{**defaults, **options})


def problem_of(model, **options):
    audit = audit_of(model, **options)
    return audit._problem(audit._aim([], "gds"))


def distance(values, labels, groups, weights=None):
    weights = torch.ones(len(labels)) if weights is None else torch.tensor(weights)
    columns = torch.tensor(labels), torch.tensor(groups), weights
    return group_distance(torch.tensor(values, dtype=torch.float64), *columns).item()


def test_distance_by_hand():
    # In class 0 the sorted values differ by 1 and 3; in class 1 by 2.
    assert distance([[0, 2, 5, 1, 7, 9]], [0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 0, 1]) == (1 + 9) / 2 + 4
    assert distance([[0, 5]], [0, 1], [0, 1]) == 0  # never across classes
    assert distance([[0, 1, 9, 9]], [0] * 4, [0, 1, -1, 1], [1, 1, 1, 0]) == 1
    assert distance([[0, 4, 0]], [0] * 3, [0, 0, 1], [3, 1, 1]) == pytest.approx(16 / 4)
    assert distance([[0, 4]], [0, 0], [-1, -1]) == 0


def test_distance_among_several_groups_is_the_weighted_mean_over_pairs():
    groups = np.repeat([0, 1, 2], [8, 16, 32])
    values = np.random.default_rng(0).normal(groups, size=(3, len(groups)))
    quantiles = [np.sort(values[:, groups == g]).repeat(4 >> g, axis=1) for g in range(3)]
    pairs = list(combinations(range(3), 2))
    expected = np.average(
        [((quantiles[a] - quantiles[b]) ** 2).mean() for a, b in pairs],
        weights=[2**a * 2**b for a, b in pairs],
    )
    assert distance(values, [0] * len(groups), groups) == pytest.approx(expected)


def test_it_raises_the_overall_score_and_leaves_the_model_alone(network):
    audit, weights = audit_of(network), copy.deepcopy(network.state_dict())
    state = torch.get_rng_state()
    after = audit.mitigate("cfa")
    assert after.measure("overall_score").value > audit.measure("overall_score").value + 0.1
    assert after.equal_opportunity().value < audit.equal_opportunity().value / 2
    assert after.accuracy().value > audit.accuracy().value - 0.04
    assert all(weights[name].equal(now) for name, now in network.state_dict().items())
    assert torch.get_rng_state().equal(state)


def test_the_distance_is_what_closes_the_gap(network):
    training = cfa_training.CfaTraining(problem_of(network))
    without, strong = (list(training.checkpoints(strength))[-1] for strength in (0, 2.5))
    gaps = [audit_of(one.model.original).equalized_odds().value for one in (without, strong)]
    assert gaps[1] < gaps[0] / 2


def test_the_masked_rows_are_part_of_the_loss(network, brief):
    def trained_masking(importances):
        problem = problem_of(network, explainer=lambda rows: np.tile(importances, (len(rows), 1)))
        return next(cfa_training.CfaTraining(problem).checkpoints(1)).probabilities(HOLDOUT)

    assert np.array_equal(trained_masking([1, 0]), trained_masking([2, 0]))
    assert not np.allclose(trained_masking([1, 0]), trained_masking([0, 1]), atol=1e-4)


def test_a_seed_fixes_the_result(network, brief):
    first, again, other = (
        audit_of(network).mitigate("cfa", seed=seed).model.predict_proba(HOLDOUT)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_validation_rows_are_set_aside_from_every_group_and_class(network, monkeypatch):
    monkeypatch.setattr(cfa, "MOST_ROWS", 400)
    learning, validation = cfa._split(problem_of(network))
    assert not set(learning) & set(validation)
    assert (len(learning), len(validation)) == pytest.approx((300, 100), abs=4)
    assert TRAIN.iloc[validation].groupby(["g", "y"]).ngroups == 4


def test_a_users_explainer_is_asked_once_about_each_row(network, brief):
    asked = []

    def explainer(rows):
        asked.extend(rows.index)
        return rows.abs()

    audit_of(network, explainer=explainer).mitigate("cfa")
    assert sorted(asked) == list(TRAIN.index)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["no hidden layer", "scikit-learn"])
def test_other_networks(kind):
    torch.manual_seed(0)
    if kind == "scikit-learn":
        model = MLPClassifier((8,), random_state=0).fit(TRAIN[FEATURES], TRAIN["y"])
    else:
        model = trained(nn.Linear(2, 2))
    audit = audit_of(model)
    assert audit.mitigate("cfa").equal_opportunity().value < audit.equal_opportunity().value / 2


def test_it_is_in_the_trial(network, brief):
    table = audit_of(network).trial(metric="vef", methods=["cfa"]).table
    assert 0 <= table.loc["cfa", "gap"] < 1


def test_what_it_cannot_do_is_explained(network, brief):
    with pytest.raises(FairgateError, match="not a torch module"):
        audit_of(LogisticRegression().fit(TRAIN[FEATURES], TRAIN["y"])).mitigate("cfa")
    with pytest.raises(FairgateError, match="overall score, but it needs equal opportunity"):
        audit_of(network).mitigate("cfa", train=TRAIN.assign(y=TRAIN["y"] * TRAIN["g"]))
