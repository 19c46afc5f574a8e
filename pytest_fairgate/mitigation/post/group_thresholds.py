"""One threshold per group, set so that all groups share a rate; the best such rate wins."""

from collections.abc import Iterator

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.estimates import quotient
from pytest_fairgate.metrics.statistics import FAVORED
from pytest_fairgate.mitigation.deciders.cuts import (
    ALWAYS,
    NEVER,
    UNCHANGED,
    GroupCuts,
    Lottery,
    best_cuts,
)
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.mitigated import Decider

_RATES = np.linspace(0, 1, 101)[1:-1]
_WIDE_TIE = 0.02  # a block of equal scores with this share of a group is split by the coin


def fit_group_thresholds(problem: Problem) -> Decider:
    # A rate of favourable decisions rises as the cut falls, so a cut can be found for any value.
    rises = problem.cells.metric.rates[0].hit is FAVORED
    return GroupCuts(
        problem, best_cuts(problem, _candidates(problem) if rises else _searched(problem))
    )


def _candidates(problem: Problem) -> Iterator[list[Lottery]]:
    scorer = Scorer(problem)
    scores = scorer.rounded(scorer.unseen(problem).scores)
    groups = len(problem.grouping.names)
    favored = problem.favored
    for stratum in range(problem.cells.shape[0]):  # all rows, or those with one label
        cells = [problem.cells.codes == stratum * groups + group for group in range(groups)]
        ladders = [_Ladder(scores[cell], problem.weights[cell]) for cell in cells]
        # An even grid is too coarse for a decision that is rare, so more rates lie near today's.
        today = favored[np.any(cells, axis=0)].mean()
        near = np.linspace(-0.5, 0.5, 21) * min(today, 1 - today) + today
        for rate in (*near, *_RATES):
            yield [ladder.cut_for(rate) for ladder in ladders]


def _searched(problem: Problem) -> Iterator[list[Lottery]]:
    """For each of some rates, every group's cut that best trades its distance against accuracy."""
    scorer, cells, weights = Scorer(problem), problem.cells, problem.weights
    scored = scorer.unseen(problem)
    scores = scorer.rounded(scored.scores)
    levels = np.unique(scores)
    between = np.append((levels[1:] + levels[:-1]) / 2, NEVER)
    steps = np.searchsorted(levels, np.quantile(scores, _RATES, method="lower"))
    cuts = np.r_[UNCHANGED, np.unique(between[steps]), ALWAYS]
    rates, right = np.empty((2, len(cuts), len(problem.grouping.names)))
    for at, cut in enumerate(cuts):
        facts = problem.facts(scorer.decide(scored, np.full(len(scores), cut)))
        among, hit = cells.select(facts)
        rates[at] = quotient(among.count(hit, weights), among.count(weights=weights))[0]
        right[at] = cells.count(facts.right, weights)[0] / weights.sum()
    yield [[(cut, 1)] for cut in cuts[right.argmax(axis=0)]]
    for rate in np.nanquantile(rates, _RATES):
        worth = np.nan_to_num(right - np.abs(rates - rate), nan=-np.inf)
        yield [[(cut, 1)] for cut in cuts[worth.argmax(axis=0)]]


class _Ladder:
    """The cuts between one group's distinct scores, from the top, and the rate at each."""

    def __init__(self, scores: Array, weights: Array) -> None:
        lowered, positions = np.unique(-scores, return_inverse=True)
        sums = np.cumsum(np.bincount(positions, weights))
        self._empty = not weights.any()
        self._cuts = np.r_[NEVER, -(lowered[1:] + lowered[:-1]) / 2, ALWAYS]
        self._rates = np.r_[0, sums / (weights.sum() or 1)]
        self._tied = np.bincount(positions) > 1

    def cut_for(self, rate: float) -> Lottery:
        if self._empty:
            return [(UNCHANGED, 1)]
        below = int(np.clip(np.searchsorted(self._rates, rate) - 1, 0, len(self._tied) - 1))
        low, high = self._rates[below : below + 2]
        chance = (rate - low) / (high - low) if high > low else 0
        if high - low < _WIDE_TIE or not self._tied[below]:
            return [(self._cuts[below + round(chance)], 1)]
        return [(self._cuts[below + 1], chance), (self._cuts[below], 1 - chance)]
