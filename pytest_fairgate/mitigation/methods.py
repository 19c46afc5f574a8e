"""Fitting one method of the table: a function from a `Problem` to a `Decider`."""

from collections.abc import Callable
from importlib import import_module

from pytest_fairgate.causal.method_catalog import IN, POST, PRE, Method, Need, aiming_at
from pytest_fairgate.errors import FairgateError, listing, needs_extra
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.mitigated import Decider

_FOLDERS = {PRE: "pre", IN: "inprocessing", POST: "post"}
_CHECKS: dict[Need, Callable[[Problem], None]] = {
    Need.MODEL: Problem.require_model,
    Need.NETWORK: Problem.require_network,
    Need.OWN_DECISIONS: Problem.require_own_decisions,
    Need.SCORES: Problem.require_scores,
    Need.TWO_CLASSES: Problem.require_two_classes,
    Need.TWO_GROUPS: Problem.require_two_groups,
    Need.BOTH_LABELS: Problem.require_both_labels,
}


def fit_method(method: Method, problem: Problem) -> Decider:
    """Raises `FairgateError` with the reason if `method` does not suit `problem`."""
    if not method.can_aim_at(problem.metric):
        raise FairgateError(
            f"It cannot aim at {problem.metric.name}. Name another metric, or use a method that "
            f"can: {listing(aiming_at(problem.metric))}."
        )
    for need in method.needs:
        _CHECKS[need](problem)
    word = method.name.replace("-", "_")
    with needs_extra("torch", "It"):  # only the methods for networks import anything optional
        module = import_module(f"{__package__}.{_FOLDERS[method.category]}.{word}")
    decider: Decider = getattr(module, f"fit_{word}")(problem)
    return decider
