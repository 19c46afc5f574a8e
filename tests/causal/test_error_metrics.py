"""Profiles of metrics that read the labels, against a plain loop."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from tests.helpers import assert_same_profile, audit_of, balanced, general_profile, people

NAMES = ["false_positive_gap", "predictive_parity", "error_gap", "group_accuracy"]
FEATURES = ["g", "x", "k", "z"]
STEPS = 5


def unfairness(metric, rows, decided):
    right, favored, deserving = decided == rows.y, decided == 1, rows.y == 1
    hit, among = {
        "false_positive_gap": (favored, ~deserving),
        "predictive_parity": (deserving, favored),
    }.get(metric, (right, True))
    weights = rows.w * among
    rates = ((weights * hit).groupby(rows.g).sum() / weights.groupby(rows.g).sum()).to_numpy()
    return 1 - rates.min() if metric == "group_accuracy" else np.ptp(rates)


def case(classes):
    rows = people(150).assign(g=np.arange(150) // 50)
    torch.manual_seed(2)
    model = balanced(nn.Sequential(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, classes)), rows)
    random = np.random.default_rng(0)
    noisy = np.where(
        random.random(150) < 0.4, random.integers(0, classes, 150), decide(model, rows)
    )
    return model, rows.assign(y=noisy, w=random.uniform(0.1, 2, 150))


def decide(model, rows):
    with torch.no_grad():
        return model(torch.tensor(rows[FEATURES].to_numpy(dtype="float32"))).argmax(dim=1).numpy()


@pytest.mark.parametrize("metric", NAMES)
@pytest.mark.parametrize(("classes", "weight"), [(2, None), (3, "w")])
def test_agrees_with_a_plain_loop(metric, classes, weight):
    model, rows = case(classes)
    rows = rows if weight else rows.assign(w=1.0)
    audit = audit_of(model, rows, features=FEATURES, label="y", weight=weight)
    profile = audit.profile(metric=metric, steps=STEPS)

    def score(table=rows):
        return unfairness(metric, rows, decide(model, table))

    def forcing(unit, value):
        return lambda module, inputs, out: out.index_fill(1, torch.tensor([unit]), value)

    assert profile.baseline == pytest.approx(score())
    for name in "xkz":
        values = (
            rows.k.unique() if name == "k" else np.linspace(*rows[name].agg(["min", "max"]), STEPS)
        )
        scores = [score(rows.assign(**{name: value})) for value in values]
        assert profile.attributes[name] == pytest.approx(np.nanmean(scores))
    hidden = model[:2](torch.tensor(rows[FEATURES].to_numpy(dtype="float32"))).detach().numpy()
    for unit, seen in enumerate(hidden.T):
        scores = []
        for value in np.linspace(seen.min(), seen.max(), STEPS):
            with model[1].register_forward_hook(forcing(unit, float(value))):
                scores.append(score())
        assert profile.neurons.iloc[unit] == pytest.approx(np.nanmean(scores))
    assert_same_profile(profile, general_profile(audit, metric=metric, steps=STEPS))


def test_a_value_that_leaves_a_group_unfavoured_has_no_predictive_parity():
    rows = pd.DataFrame(
        {
            "g": [0, 0, 0, 1, 1, 1],
            "x": [2, 1, 0, 2, 2, 1],
            "y": [1, 0, 0, 1, 1, 0],
            "w": [0.1, 0.2, 0.7] * 2,
        }
    )
    audit = audit_of(lambda r: (r.x > r.g) * 1, rows, features=["g", "x"], label="y", weight="w")
    profile = audit.profile(metric="predictive_parity")
    assert profile.attributes["x"] == pytest.approx(0.3 - 0.1)  # from x = 2 alone
    assert "undefined at 2 forced values" in profile.notes[0]


def test_rows_that_differ_only_in_their_labels_may_come_in_any_order():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 2, (80, 4)), columns=["g", "x", "k", "y"])
    first, second = (
        audit_of(lambda r: r.x & (r.g | r.k), table, label="y").profile(metric="error_gap")
        for table in (rows, rows[::-1])
    )
    assert_same_profile(first, second)
