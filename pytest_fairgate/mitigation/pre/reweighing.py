"""Reweighing (Kamiran and Calders, 2012), by aif360: weights make label and group independent."""

import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.mitigation.aiming.point import Point
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.models.mitigated import Decider, Retrained


def fit_reweighing(problem: Problem) -> Decider:
    def trained(rows: Problem, strength: float) -> Retrained:
        return Retrained(
            Retraining(rows)((1 - strength) * rows.weights + strength * balancing_weights(rows))
        )

    def weighed(strength: float) -> tuple[Point, float]:
        return problem.judge.weigh_decider(trained(problem, strength)), strength

    strength = 1.0
    if problem.is_compared or problem.aim.goals:
        strength = problem.judge.choose(problem.judge.weakened(weighed(1), weighed, 2))
    return trained(problem.whole, strength)


def balancing_weights(problem: Problem) -> Array:
    """A row that no group counts keeps its weight."""
    from aif360.sklearn.preprocessing import Reweighing

    weights = problem.weights.copy()
    inside = (problem.groups >= 0) & (weights > 0)
    index = pd.Index(problem.groups[inside], name="group")
    _, weights[inside] = Reweighing("group").fit_transform(
        pd.DataFrame({"unused": 0}, index=index),
        pd.Series(problem.labels[inside], index=index),
        sample_weight=weights[inside],
    )
    return weights
