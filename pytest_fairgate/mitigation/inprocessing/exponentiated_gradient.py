"""The exponentiated-gradient reduction (Agarwal and others, 2018), by fairlearn.

It refits the model on reweighted and relabelled rows, and ends with a lottery over those refits.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics import statistics
from pytest_fairgate.mitigation.deciders.membership import Coin, draw
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.mitigation.tuning import best_of
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Decider, Retrained

_SLACK = 0.005  # how far a group's rate may be from the overall one
_ROUNDS = 8
_CONSTRAINTS: dict[tuple[statistics.Statistic, ...], str] = {
    (statistics.SELECTION_RATE,): "DemographicParity",
    (statistics.TRUE_POSITIVE_RATE,): "TruePositiveRateParity",
    (statistics.FALSE_POSITIVE_RATE,): "FalsePositiveRateParity",
    (statistics.TRUE_POSITIVE_RATE, statistics.FALSE_POSITIVE_RATE): "EqualizedOdds",
    (statistics.ERROR_RATE,): "ErrorRateParity",
}


def fit_exponentiated_gradient(problem: Problem) -> Decider:
    rows = problem.equally_weighted()
    oracle = _Oracle(problem, Retraining(problem), rows)
    from fairlearn import reductions

    constraint = getattr(reductions, _CONSTRAINTS[problem.cells.metric.statistics])
    # 1/eps bounds the multipliers. At fairlearn's 100, the first refits are wildly overcorrected.
    reduction = reductions.ExponentiatedGradient(
        oracle, constraint(difference_bound=_SLACK), eps=0.2, max_iter=_ROUNDS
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
    if problem.cells.metric is problem.metric:
        return lottery
    # The metric is no constraint of fairlearn's, so it chooses among the refits on the way.
    refits = [
        Retrained(one.classifier) for one in reduction.predictors_ if isinstance(one, _Oracle)
    ]
    return best_of(
        [lottery, *refits], lambda one: problem.merit([one.decide(rows) for rows in problem.frames])
    )


def _member(problem: Problem, predictor: Any) -> Classifier | int:
    """fairlearn stands a constant in for a refit whose labels were all alike."""
    if isinstance(predictor, _Oracle):
        return predictor.classifier
    return int(np.argmax(problem.favorable_classes == bool(predictor.constant)))


class _Oracle:
    """What fairlearn refits. Its "features" are positions in the problem's rows."""

    def __init__(self, problem: Problem, retrain: Retraining, rows: Array) -> None:
        self._problem, self._retrain, self._rows = problem, retrain, rows

    def __deepcopy__(self, _: object) -> "_Oracle":
        return _Oracle(self._problem, self._retrain, self._rows)

    def fit(self, _: Any, wanted: Any, sample_weight: Any) -> Self:
        problem, favorable = self._problem, int(self._problem.favorable_classes.argmax())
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
