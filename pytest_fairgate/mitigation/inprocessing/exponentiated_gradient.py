"""The exponentiated-gradient reduction (Agarwal and others, 2018), by fairlearn.

It refits the model on reweighted and relabelled rows, and ends with a lottery over those refits.
"""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics import statistics
from pytest_fairgate.mitigation.aiming.aim import RANDOM
from pytest_fairgate.mitigation.deciders.membership import Coin, draw
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining, needs_all_rows
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Decider, Retrained

_SLACK = 0.005  # how far a group's rate may be from the overall one
_ROUNDS = 8
# Once a model has been refitted from scratch this much, its best refit answers each request.
_FEW_REFITS, _MOST_ROWS = 5, 100_000
_CONSTRAINTS: dict[tuple[statistics.Statistic, ...], str] = {
    (statistics.SELECTION_RATE,): "DemographicParity",
    (statistics.TRUE_POSITIVE_RATE,): "TruePositiveRateParity",
    (statistics.FALSE_POSITIVE_RATE,): "FalsePositiveRateParity",
    (statistics.TRUE_POSITIVE_RATE, statistics.FALSE_POSITIVE_RATE): "EqualizedOdds",
    (statistics.ERROR_RATE,): "ErrorRateParity",
}


def fit_exponentiated_gradient(problem: Problem) -> Decider:
    judge, slack = problem.judge, _slack(problem)
    if problem.cells.metric is not problem.metric:
        # The metric is no constraint of fairlearn's, so it chooses among the refits on the way.
        return judge.choose((judge.weigh_decider(one), one) for one in _reduced(problem, slack))
    result = _reduced(problem.whole, slack)[0]
    # It has no setting to choose, so rows are held out from it only if it could win a trial.
    if problem.is_compared and (RANDOM in judge.aim.allow or not result.draws_lots):
        judge.chosen = judge.weigh_decider(_reduced(problem, slack)[0])
    return result


def _reduced(problem: Problem, slack: float) -> list[Decider]:
    """The reduction's result, and then each refit by itself."""
    rows = problem.equally_weighted()
    oracle = _Oracle(problem, Retraining(problem), rows)
    from fairlearn import reductions

    constraint = getattr(reductions, _CONSTRAINTS[problem.cells.metric.statistics])
    # 1/eps bounds the multipliers. At fairlearn's 100, the first refits are wildly overcorrected.
    reduction = reductions.ExponentiatedGradient(
        oracle, constraint(difference_bound=slack), eps=0.2, max_iter=_ROUNDS
    )
    labels = problem.positive[rows].astype(int)
    reduction.fit(rows[:, None], labels, sensitive_features=problem.groups[rows])
    chances = reduction.weights_[reduction.weights_ > 1e-6]
    members = [_member(problem, reduction.predictors_[at]) for at in chances.index]
    alone = members[0] if len(members) == 1 else None
    lottery = (
        Retrained(alone)
        if isinstance(alone, Classifier)
        else Mixture(problem, members, chances.to_numpy())
    )
    refits = [
        Retrained(one.classifier) for one in reduction.predictors_ if isinstance(one, _Oracle)
    ]
    return [lottery, *refits]


def _slack(problem: Problem) -> float:
    """How far a group's rate may be from the overall one: what the limit leaves of today's."""
    judge, cells = problem.judge, problem.cells
    gauges = [one for one in judge.gauges if judge.aim.goals and judge.aim.is_led_by(one.goal)]
    if (
        len(gauges) != 1
        or gauges[0].cells.shape != cells.shape
        or not gauges[0].cells.metric.compares_groups
    ):
        return _SLACK
    today = gauges[0].read(judge.tuning.facts())
    rates, counts = today.rates.reshape(problem.cells.shape), problem.cells.rows
    means = np.nansum(rates * counts, axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    even = today.bounds.values(np.broadcast_to(means, rates.shape).ravel())
    apart = today.bounds.values(today.rates) - even
    share = ((today.targets - even)[apart > 0] / apart[apart > 0]).min(initial=1)
    return max(_SLACK, float(share * np.nanmax(np.abs(rates - means))))


def _member(problem: Problem, predictor: Any) -> Classifier | int:
    """fairlearn stands a constant in for a refit whose labels were all alike."""
    if isinstance(predictor, _Oracle):
        return predictor.classifier
    return int(np.argmax(problem.favorable_classes == bool(predictor.constant)))


class _Oracle:
    """What fairlearn refits. Its "features" are positions in the problem's rows."""

    def __init__(self, problem: Problem, retrain: Retraining, rows: Array) -> None:
        self._problem, self._retrain, self._rows = problem, retrain, rows
        self._refits: list[_Oracle] = []

    def __deepcopy__(self, _: object) -> "_Oracle":
        return copy.copy(self)  # which shares the refits so far

    def fit(self, _: Any, wanted: Any, sample_weight: Any) -> Self:
        problem, favorable = self._problem, int(self._problem.favorable_classes.argmax())
        if needs_all_rows(problem) and len(self._refits) >= max(
            _FEW_REFITS, _MOST_ROWS // len(wanted)
        ):
            missed = [sample_weight @ (one.predict(None) != wanted) for one in self._refits]
            vars(self).update(vars(self._refits[int(np.argmin(missed))]))
            return self
        self._refits.append(self)
        labels = problem.labels.copy()
        labels[self._rows] = np.where(wanted, favorable, 1 - favorable)
        weights = np.bincount(self._rows, sample_weight, len(labels))
        weights = np.where(problem.groups < 0, problem.weights, weights)
        self.classifier = self._retrain(weights, labels, brief=True)
        self._favored = problem.favorable_classes[self._retrain.decide(self.classifier)]
        return self

    def predict(self, _: Any) -> Array:
        return np.asarray(self._favored[self._rows], dtype=int)


class Mixture(Decider):
    """Each row's coin picks the model that decides it. A number stands for a constant model."""

    def __init__(
        self, problem: Problem, members: Sequence[Classifier | int], chances: Array
    ) -> None:
        self.members, self.chances = list(members), chances
        self._coin, self._features = Coin(problem), problem.classifier.features
        self._coin.require_enough_sides(problem)

    @property
    def draws_lots(self) -> bool:
        return True

    @property
    def features(self) -> list[str]:
        return self._features

    def decide(self, rows: pd.DataFrame) -> Array:
        decisions = np.empty(len(rows), dtype=int)
        for member, its in self._dealt(rows):
            constant = isinstance(member, int)
            decisions[its] = member if constant else Retrained(member).decide(rows[its])
        return decisions

    def probabilities(self, rows: pd.DataFrame) -> Array:
        shares = np.empty((len(rows), 2))
        for member, its in self._dealt(rows):
            constant = isinstance(member, int)
            shares[its] = np.eye(2)[member] if constant else member.probabilities(rows[its])
        return shares

    def _dealt(self, rows: pd.DataFrame) -> list[tuple[Any, Array]]:
        drawn = draw(self.chances, self._coin(rows))
        return [(self.members[at], drawn == at) for at in np.unique(drawn)]
