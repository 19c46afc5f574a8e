"""Calibrated equalized odds (Pleiss and others, 2017), by aif360.

Some rows of the better served groups get their group's base rate for a score, until every group's
errors cost as much as the worst served one's.
"""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.errors import FairgateError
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

_COSTS = ("weighted", "fnr", "fpr")


def fit_calibrated_equalized_odds(problem: Problem) -> Decider:
    scorer = Scorer(problem)
    scores = scorer.unseen(problem).scores
    if not scorer.graded or scores.min() < -1e-6 or scores.max() > 1 + 1e-6:
        raise FairgateError("It needs probabilities from 0 to 1. Use equalized-odds.")
    rates = [mix_rates(problem, scores, cost) for cost in _COSTS]
    feasible = [one for one in rates if ((one >= 0) & (one <= 1)).all()]
    if not feasible:
        group = int(np.abs(np.nan_to_num(rates[0], nan=np.inf) - 0.5).argmax())
        raise FairgateError(
            f"It is infeasible: {group_text(problem.grouping.names[group])!r} would need a mix "
            f"rate of {rates[0][group]:.2f}, outside 0 to 1. Use equalized-odds."
        )
    inside = problem.groups >= 0
    sums = [
        np.bincount(problem.groups[inside], weights[inside])
        for weights in (problem.weights * problem.positive, problem.weights)
    ]
    by_base_rate = np.where(sums[0] > scorer.cut * sums[1], ALWAYS, NEVER)

    def lotteries(mixes: Array) -> list[Lottery]:
        pairs = zip(by_base_rate, mixes, strict=True)
        return [[(cut, mix), (UNCHANGED, 1 - mix)] for cut, mix in pairs]

    return BaseRates(problem, best_cuts(problem, map(lotteries, feasible)), sums[0] / sums[1])


class BaseRates(GroupCuts):
    """A row that draws its group's base rate has that for its probability, which is calibrated."""

    def __init__(self, problem: Problem, lotteries: Sequence[Lottery], rates: Array) -> None:
        super().__init__(problem, lotteries)
        self._rates = rates

    def probabilities(self, rows: pd.DataFrame) -> Array:
        shares, favorable = self._scorer(rows).shares, self._scorer.favorable
        drawn = ~np.isnan(self._cuts(rows))
        rates = self._rates[self._membership(rows)][drawn]
        for side, total in ((favorable, rates), (~favorable, 1 - rates)):
            part = np.maximum(shares[np.ix_(drawn, side)], 1e-12)
            shares[np.ix_(drawn, side)] = part / part.sum(axis=1, keepdims=True) * total[:, None]
        return shares


def mix_rates(problem: Problem, scores: Array, cost: str) -> Array:
    """Each group's share of rows to replace. aif360 takes two groups, so it is asked in pairs."""
    from aif360.sklearn.postprocessing import CalibratedEqualizedOdds

    @cache
    def pair(first: int, second: int) -> dict[int, float]:
        rows = np.isin(problem.groups, (first, second))
        index = pd.Index(problem.groups[rows], name="group")
        fitted = CalibratedEqualizedOdds("group", cost).fit(
            pd.DataFrame(np.c_[1 - scores[rows], scores[rows]], index=index),
            pd.Series(problem.positive[rows].astype(int), index=index),
            sample_weight=problem.weights[rows],
        )
        return dict(zip(fitted.groups_.tolist(), fitted.mix_rates_, strict=True))

    groups = range(len(problem.grouping.names))
    worst = reduce(lambda one, other: one if pair(one, other)[one] == 0 else other, groups)
    return np.array([0 if g == worst else pair(*sorted((g, worst)))[g] for g in groups])
