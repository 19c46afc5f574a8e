"""Constrained training: one model of the user's own kind, trained to meet the limits.

It does without the protected columns, or it would close a gap by reading them. It may keep them
where that is allowed, or where doing without them closes more than is asked.
"""

from collections.abc import Callable
from functools import partial

from pytest_fairgate.mitigation.aiming.aim import PROTECTED
from pytest_fairgate.mitigation.aiming.point import TIGHT, Point
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.hiding import Hiding, hidden_once, protected_features
from pytest_fairgate.mitigation.training.retraining import needs_all_rows
from pytest_fairgate.mitigation.training.steering import Steering, Step
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Decider, Retrained


def fit_constrained_training(problem: Problem) -> Decider:
    judge, hidden = problem.judge, protected_features(problem)
    found = _path(problem, hidden, hidden_once(problem, hidden))
    overshoots = len(found) == 1 and found[0][0].shortfall < -TIGHT
    flips_count = any(one.goal.metric.needs_counterfactuals for one in judge.gauges)
    if hidden and (overshoots or PROTECTED in judge.aim.allow) and not flips_count:
        found += _path(problem, [])
    return Retrained(judge.choose(found)())


def _path(
    problem: Problem, hidden: list[str], start: Classifier | None = None
) -> list[tuple[Point, Callable[[], Classifier]]]:
    """Each model on the way to the limits, as a call that gives the one to ship."""
    steering = Steering(problem, hidden)

    def shipped(step: Step) -> Classifier:
        if not needs_all_rows(problem):
            return step.classifier
        return Hiding(problem.whole, hidden)(*steering.costs(problem.whole, step.prices))

    path = steering.path(Hiding(problem, hidden), start)
    return [(point, partial(shipped, step)) for point, step in path]
