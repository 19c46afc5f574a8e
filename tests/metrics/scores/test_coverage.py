"""Where the true gap is 0, each interval must hold it. FAIRGATE_ROUNDS=1000 runs more rounds."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from pytest_fairgate import Protected
from tests.metrics.scores.tables import scored

ROUNDS = int(os.environ.get("FAIRGATE_ROUNDS", "30"))
SOFT = Protected("race", probabilities={"a": "p", "b": "q"})
# With the true value of each metric. Every group's AUC is 5/6.
AUDITS = {
    "scores": ({}, {"smd": 0, "ks": 0, "calibration_gap": 0, "group_auc": 5 / 6}),
    "ranks": (
        {"query": "job", "select": {"top": [2, 5]}},
        {"exposure_ratio": 1, "impact_ratio": 1},
    ),
    "long tails": (
        {"favorable": "lower", "label": "paid", "weight": "w"},
        {"smd": 0, "error_gap": 0, "calibration_gap": 0},
    ),
    "slices": (
        {"threshold": [0.3, 0.5, 0.7], "within": "site", "protected": Protected("g", reference=0)},
        {"spd": 0, "impact_ratio": 1},
    ),
    "adjusted": ({"select": {"share": 0.3}, "adjust_for": "site"}, {"spd": 0, "smd": 0}),
    "probabilities": (
        {"threshold": 0.5, "protected": SOFT},
        {"spd": 0, "impact_ratio": 1, "smd": 0},
    ),
}
SIZES = [[30, 30], [30, 500], [30] * 10, [30, 30, 60, 100, 400]]


def fair_rows(random, sizes, long_tails):
    g = np.repeat(range(len(sizes)), sizes)
    s, p = random.random((2, len(g)))
    cost = random.lognormal(size=len(g))
    return pd.DataFrame(
        {
            "g": g,
            "s": cost if long_tails else s,
            "y": (random.random(len(g)) < s) * 1,
            "paid": cost * random.lognormal(0, 0.5, len(g)),
            "w": random.uniform(0.5, 2, len(g)),
            "site": np.arange(len(g)) % 2,
            "job": random.permutation(len(g)) // 15,
            "p": p,
            "q": 1 - p,
        }
    )


@pytest.mark.parametrize("name", AUDITS)
def test_the_interval_covers_the_truth(name):
    (options, truths), random = AUDITS[name], np.random.default_rng(0)
    misses = np.zeros((len(truths), len(SIZES)))
    for turn in range(ROUNDS):
        rows = fair_rows(random, SIZES[turn % len(SIZES)], name == "long tails")
        audit = scored(rows, allow_constant=True, **options)
        for at, (metric, truth) in enumerate(truths.items()):
            low, high = audit.measure(metric).interval
            misses[at, turn % len(SIZES)] += not low <= truth <= high
    print(
        name, dict(zip(truths, (1 - misses * len(SIZES) / ROUNDS).round(3).tolist(), strict=True))
    )
    # No more than a coverage of 94% could give by bad luck.
    assert misses.sum(axis=1).max() <= binom.ppf(0.99, ROUNDS, 0.06)


@pytest.mark.parametrize("metric", ["smd", "ks", "calibration_gap", "exposure_ratio"])
def test_an_interval_is_narrow_enough_to_prove_a_gap(metric):
    rows = fair_rows(np.random.default_rng(1), [1000, 1000], long_tails=False)
    measure = scored(rows.assign(s=0.8 * rows.s + 0.2 * rows.g)).measure(metric)
    low, high = measure.interval
    assert low < measure.value < high < low + 0.2
    assert high < 1 if measure.metric.higher_is_better else low > 0.1
