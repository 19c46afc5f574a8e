"""Reweighing (Kamiran and Calders, 2012), by aif360: weights make label and group independent."""

import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.models.mitigated import Decider, Retrained


def fit_reweighing(problem: Problem) -> Decider:
    retrain = Retraining(problem)
    return Retrained(retrain(balancing_weights(problem)))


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
