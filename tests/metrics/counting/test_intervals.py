"""Coverage in simulation, and width beside Newcombe's interval."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from pytest_fairgate.metrics.contrasts import GAP, RATIO, WORST_GROUP
from pytest_fairgate.metrics.counting.intervals import rate_ends, rate_interval
from tests.helpers import recorded, with_rates

SIZES = [[30], [100], [1000], [10, 1000], [200, 20, 2000]]
# Each is the first group's rate, then every other group's.
RATES = [(0.5, 0.5), (0.1, 0.1), (0.01, 0.01), (0.03, 0.01), (0.005, 0.05), (0.6, 0.5), (0.2, 0.9)]


def interval_of(contrast, rates, sizes):
    return contrast.interval(rates[None], rate_ends(rates[None], np.array([sizes])))


def coverage(interval, truth, sizes, rates, runs=1500):
    hits = np.random.default_rng(0).binomial(sizes, rates, (runs, len(sizes)))
    outcomes, times = np.unique(hits[hits.any(axis=1)], axis=0, return_counts=True)
    missed = [
        not (ends := interval(x / sizes))[0] - 1e-12 <= truth <= ends[1] + 1e-12 for x in outcomes
    ]
    return 1 - times @ missed / runs


@pytest.mark.parametrize("groups", [3, 5, 10])
@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_the_gap_is_covered(groups, sizes):
    sizes = np.resize(sizes, groups)
    for first, others in RATES:
        rates = np.array([first] + [others] * (groups - 1))
        covered = coverage(lambda r: interval_of(GAP, r, sizes), np.ptp(rates), sizes, rates, 400)
        assert covered >= 0.94, (first, others)


@pytest.mark.parametrize(
    "sizes", [(10, 10), (30, 30), (50, 50), (100, 100), (10, 100), (10, 300)], ids=str
)
def test_for_two_groups_coverage_summed_over_every_outcome_and_width(sizes):
    outcomes = np.array(list(itertools.product(*(range(n + 1) for n in sizes))))
    ends = np.array([interval_of(GAP, x / sizes, sizes) for x in outcomes])
    for rates in itertools.product([0.002, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.95], repeat=2):
        chances = stats.binom.pmf(outcomes, sizes, rates).prod(axis=1)
        gap = abs(rates[0] - rates[1])
        assert chances[(ends[:, 0] <= gap) & (gap <= ends[:, 1])].sum() >= 0.94, rates
    for hits, (low, high) in zip(outcomes, ends, strict=True):
        theirs = newcombe(hits, sizes)
        assert high - low <= 1.1 * (theirs[1] - max(theirs[0], 0)), hits


def newcombe(hits, sizes):
    (p1, l1, u1), (p2, l2, u2) = sorted(map(wilson, hits, sizes), reverse=True)
    low, high = p1 - p2 - math.hypot(p1 - l1, u2 - p2), p1 - p2 + math.hypot(u1 - p1, p2 - l2)
    return low, max(high, -low)


def wilson(hits, rows, z=1.959964):
    centre = (hits + z * z / 2) / (rows + z * z)
    radius = z * math.sqrt(hits * (rows - hits) / rows + z * z / 4) / (rows + z * z)
    return hits / rows, centre - radius, centre + radius


def test_newcombes_own_example():
    # Newcombe (1998), example (a): 56/70 − 48/80 gives 0.0524 to 0.3339.
    assert newcombe((56, 48), (70, 80)) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert recorded(*with_rates(a=(56, 70), b=(48, 80))).spd().interval == pytest.approx(
        (0.0524, 0.3339), abs=0.01
    )


@pytest.mark.parametrize("groups", [2, 5])
@pytest.mark.parametrize("sizes", SIZES[1:], ids=str)
def test_the_ratio_is_covered(groups, sizes):
    sizes = np.resize(sizes, groups)
    for first, others in RATES:
        rates = np.array([first] + [others] * (groups - 1))
        truth = rates.min() / rates.max()
        assert (
            coverage(
                lambda r: interval_of(RATIO, r, sizes), truth, sizes, rates, 1500 // groups * 2
            )
            >= 0.94
        )


@pytest.mark.parametrize("groups", [2, 5, 10])
@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_the_lowest_group_is_covered(groups, sizes):
    sizes = np.resize(sizes, groups)
    for first, others in [(0.5, 0.5), (0.9, 0.9), (0.99, 0.99), (0.8, 0.85), (0.95, 0.6), (0.6, 1)]:
        rates = np.array([first] + [others] * (groups - 1))
        covered = coverage(
            lambda r: interval_of(WORST_GROUP, r, sizes), rates.min(), sizes, rates, 600
        )
        assert covered >= 0.94, (first, others)


@pytest.mark.parametrize("rows", [20, 100, 3000])
def test_a_share_is_covered(rows):
    hits = np.arange(rows + 1)
    low, high = rate_interval(hits / rows, np.array(rows))
    rates = np.linspace(0.001, 0.999, 200)
    covered = [stats.binom.pmf(hits, rows, p)[(low <= p) & (p <= high)].sum() for p in rates]
    assert np.mean(covered) >= 0.95
    assert min(covered) >= 0.92


def test_uneven_weights_widen_the_interval_and_their_scale_does_not():
    g, p = with_rates(a=(30, 100), b=(50, 100))
    plain = recorded(g, p).spd().interval
    assert recorded(g, p, w=[1000] * 200).spd().interval == pytest.approx(plain)
    assert recorded(g, p, w=[1, 9] * 100).spd().interval[1] > plain[1] + 0.02


def test_the_rows_said_to_settle_a_limit_do(project):
    project.tests("def test_it(loan): assert loan.spd('sex') <= 0.5")
    scale = project.report()[1]["checks"][0]["rows_to_settle"] // 20

    def high(scale):
        return (
            recorded(*with_rates(a=(2 * scale, 10 * scale), b=(6 * scale, 10 * scale)))
            .spd()
            .interval[1]
        )

    assert high(scale * 5 // 4) < 0.5 < high(scale * 4 // 5)
