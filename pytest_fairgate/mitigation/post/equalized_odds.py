"""Equalized odds (Hardt, Price and Srebro, 2016), by fairlearn's `ThresholdOptimizer`."""

from typing import Any, Self

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator

from pytest_fairgate.data.columns import Array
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


class _GivenScores(BaseEstimator):  # type: ignore[misc]
    def fit(self, scores: Array, labels: Array) -> Self:
        return self

    def predict(self, scores: Array) -> Array:
        return scores[:, 0]


def fit_equalized_odds(problem: Problem) -> Decider:
    scorer, rows = Scorer(problem), problem.equally_weighted()
    scores = scorer.rounded(scorer.unseen(problem).scores)
    optimiser = ThresholdOptimizer(
        estimator=_GivenScores(), constraints="equalized_odds", predict_method="predict"
    )
    labels = problem.positive[rows].astype(int)
    optimiser.fit(scores[rows, None], labels, sensitive_features=problem.groups[rows])
    mixes = optimiser.interpolated_thresholder_.interpolation_dict
    groups = range(len(problem.grouping.names))
    lotteries = [_lottery(mixes[g]) if g in mixes else [(UNCHANGED, 1)] for g in groups]
    return GroupCuts(problem, best_cuts(problem, [lotteries]))


def _lottery(mix: Any) -> Lottery:
    """fairlearn's two thresholds, and its chance of ignoring the score for a constant."""
    ignoring = float(np.clip(mix.p_ignore, 0, 1))
    return [
        (ALWAYS, ignoring * mix.prediction_constant),
        (mix.operation0.threshold, (1 - ignoring) * mix.p0),
        (mix.operation1.threshold, (1 - ignoring) * mix.p1),
        (NEVER, ignoring * (1 - mix.prediction_constant)),
    ]
