"""The 95% intervals of REF and VEF hold, by simulation from known distributions of quality."""

from fractions import Fraction

import numpy as np
import pytest

from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import make_cells
from pytest_fairgate.metrics.explanations.gaps import Ranking
from pytest_fairgate.metrics.explanations.quality import Explanations
from tests.metrics.explanations.cases import mixed_model, mixed_rows, probability_audit

# Each turns a row's group and a uniform number into its quality.
WORLDS = {
    "no gap": ([0.5, 0.5], lambda g, u: u**3),
    "no gap among five": ([0.4, 0.3, 0.15, 0.1, 0.05], lambda g, u: u**3),
    "scaled": ([0.8, 0.2], lambda g, u: u**2 * (1 - 0.3 * g)),
    "rare high values": ([0.9, 0.1], lambda g, u: 0.01 * u + 0.8 * (u > 0.98 - 0.03 * g)),
    "ties": ([0.5, 0.5], lambda g, u: np.floor(u * (3 + g)) / 4),
    "one group crowds the cut": ([0.7, 0.3], lambda g, u: np.where(g, 0.5 + u / 99, u > 0.85)),
}


def gaps(world, rows, random, weighted=False):
    shares, quality_of = WORLDS[world]
    codes = np.append(np.arange(len(shares)), random.choice(len(shares), rows, p=shares))
    quality = quality_of(codes, random.random(len(codes)))
    weights = random.exponential(size=len(codes)) if weighted else None
    grouping = Grouping(("g",), codes, list(range(len(shares))))
    explanations = Explanations(None, None, quality, None, 0.0)
    ranking = Ranking(make_cells(METRICS["ref"], grouping, weights), explanations, Fraction(1, 5))
    return ranking.ref(), ranking.vef()


def coverage(world, rows, weighted=False, repeats=100):
    random = np.random.default_rng(0)
    truths = [0 if "no gap" in world else gap.value for gap in gaps(world, 400_000, random)]
    ends = np.array(
        [[gap.interval for gap in gaps(world, rows, random, weighted)] for _ in range(repeats)]
    )
    return ((ends[..., 0] <= truths) & (truths <= ends[..., 1])).mean(axis=0)


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("rows", "weighted"), [(60, False), (1500, True)])
def test_intervals_cover_the_truth(world, rows, weighted):
    assert coverage(world, rows, weighted).min() >= 0.93


def test_intervals_are_narrow_enough_to_settle_a_gate():
    for gap in gaps("no gap", 20_000, np.random.default_rng(0)):
        assert gap.interval[1] < 0.04
    for gap in gaps("scaled", 2_000, np.random.default_rng(0)):
        assert gap.interval[0] > 0.1


def test_the_interval_of_the_overall_score_covers_the_truth():
    def score(count, seed):
        rows = mixed_rows(count, seed, groups="ab")
        rows["y"] = (np.random.default_rng([seed, 1]).random(count) < mixed_model(rows)).astype(int)
        rows["x"] *= np.where(rows["g"] == "a", 1, 0.6)
        return probability_audit(mixed_model, rows, label="y").measure("overall_score")

    truth = score(100_001, 0).value
    intervals = [score(401, seed).interval for seed in range(1, 21)]
    assert sum(low <= truth <= high for low, high in intervals) >= 19
