"""The Comprehensive Fairness Algorithm of Zhao, Wang and Derr.

λ and the checkpoint are chosen by overall score, on the tuning rows.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.mitigation.aiming.point import is_near_constant
from pytest_fairgate.mitigation.inprocessing.cfa_training import CHECKPOINTS, STRENGTHS, CfaTraining
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Retrained
from pytest_fairgate.progress import Progress

MOST_ROWS = 24_000  # every checkpoint explains them all


def fit_cfa(problem: Problem) -> Retrained:
    whole = problem.whole
    learnt, held = _split(whole)
    problem.judge.narrow_to(np.flatnonzero(np.isin(problem.judge.tuning.positions, held)))
    learning, validation = _dataset(whole, learnt), _dataset(whole, held)
    explaining = problem.explaining
    if callable(explaining.explainer):
        explaining = replace(explaining, explainer=_remembering(explaining.explainer))
    progress = Progress("training by CFA", len(STRENGTHS) * CHECKPOINTS)

    def score(network: Classifier) -> float:
        evaluation = Evaluation(validation, network, explaining=explaining)
        scores = [
            evaluation.measure(METRICS["overall_score"], [attribute])
            for attribute in validation.select(problem.protected)
        ]
        for one in scores:
            if one.exact is None:
                raise FairgateError(f"It is tuned by the overall score, but {one.reason}.")
        progress.advance()
        if is_near_constant(evaluation.outcomes.favorable_rate, problem.favorable_rate):
            return -math.inf
        return sum(one.figure for one in scores)

    training = CfaTraining(
        Problem(learning, problem.classifier, problem.aim, explaining=explaining, seed=problem.seed)
    )
    return Retrained(max(training.candidates(), key=score))


def _split(whole: Problem) -> tuple[Array, Array]:
    """Rows to learn from, and a quarter to validate on, which are among the tuning rows."""
    shuffled, place, sizes = whole.dealt()
    counted = ((whole.groups >= 0) & (whole.weights > 0))[shuffled]
    kept = counted & (place < sizes * MOST_ROWS / max(1, counted.sum()))
    learning, validation = shuffled[kept & (place % 4 > 0)], shuffled[kept & (place % 4 == 0)]
    if not len(learning):
        raise FairgateError("No group has two training rows of one class. Give more rows.")
    return learning, validation


def _dataset(problem: Problem, rows: Array) -> Dataset:
    dataset = problem.dataset.with_rows(problem.part(rows).rows)
    dataset.min_group_size = 0  # it has been applied to the whole, and a part's groups are smaller
    return dataset


def _remembering(explainer: Callable[[pd.DataFrame], Any]) -> Callable[[pd.DataFrame], Any]:
    """The user's explainer may be slow, and it is asked about the same rows at each checkpoint."""
    last: list[Any] = []

    def remembered(rows: pd.DataFrame) -> Any:
        if not last or not last[0].equals(rows):
            last[:] = rows.copy(), explainer(rows)
        return last[1]

    return remembered
