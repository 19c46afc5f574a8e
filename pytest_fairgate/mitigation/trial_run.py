"""Running a trial: fit each method, measure it on the audit's rows, and name the winner."""

import math
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, Protocol

import pandas as pd

from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.mitigation.fitting import apply
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.trial import Trial
from pytest_fairgate.mitigation.tuning import is_near_constant
from pytest_fairgate.models.mitigated import MitigatedModel
from pytest_fairgate.progress import Progress

_FIGURES = ("gap", "group_gap", "cds", "accuracy", "score")
_NO_GAIN = 1e-12


class Audited(Protocol):
    def measure(self, metric: str, *attributes: str) -> Measure: ...


def choose_methods(methods: Sequence[str] | None) -> list[str]:
    names = list(METHODS) if methods is None else as_list(methods)
    for name in names:
        require_known("method", name, METHODS)
    if not names:
        raise FairgateError("methods is empty. Name at least one, or leave it out to try all.")
    return list(dict.fromkeys(names))


def run_trial(
    audit: Audited,
    problem: Problem,
    methods: Sequence[str],
    audit_of: Callable[[MitigatedModel], Audited],
    train_given: bool,
) -> Trial:
    metric, protected = problem.metric.name, tuple(problem.protected)
    start = audit.measure(metric, *protected)
    if start.exact is None or start.reason:
        name = subject(metric, protected)
        raise FairgateError(f"There is no trial, as {name} cannot be measured: {start.reason}.")
    before = _row(None, **_figures(audit, problem), score=0.0, seconds=0.0)
    before["needs_protected"] = bool(problem.already_needs)
    progress = Progress(f"trying methods for {subject(metric, protected)}", len(methods))
    rows, candidates = {}, {}
    for method in methods:
        row = rows[method] = _row(METHODS[method].category)
        started = perf_counter()
        try:
            model = apply(method, problem)
            candidate = audit_of(model)
            row |= _figures(candidate, problem)
        except FairgateError as error:
            row["reason"] = str(error)
        else:
            candidates[method] = candidate
            row["score"] = before["gap"] - row["gap"] - (before["accuracy"] - row["accuracy"])
            row["needs_protected"] = bool(model.needs_protected)
            row["reason"] = _disqualified(candidate.measure(metric, *protected), start)
        row["seconds"] = perf_counter() - started
        progress.advance()
    eligible = [name for name, row in rows.items() if not row["reason"] and row["score"] > _NO_GAIN]
    best = max(eligible, key=lambda name: rows[name]["score"], default=None)
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    table["reason"] = pd.Series([row["reason"] for row in rows.values()], table.index, object)
    code = None if best is None else _code(best, problem, train_given)
    return Trial(metric, protected, table, before, best, candidates, code)


def _row(category: str | None, **known: float) -> dict[str, Any]:
    blank = dict.fromkeys([*_FIGURES, "seconds"], math.nan)
    return {"category": category, **blank, **known, "needs_protected": False, "reason": None}


def _figures(audit: Audited, problem: Problem) -> dict[str, float]:
    value = audit.measure(problem.metric.name, *problem.protected).figure
    try:
        cds = audit.measure("cds", *problem.protected).figure
    except FairgateError:  # too many counterfactuals is no reason to give up on a group metric
        cds = math.nan
    return {
        "gap": problem.metric.unfairness(value),
        "group_gap": audit.measure("gds", *problem.protected).figure,
        "cds": cds,
        "accuracy": audit.measure("accuracy").figure,
    }


def _disqualified(after: Measure, before: Measure) -> str | None:
    if is_near_constant(after.favorable_rate, before.favorable_rate):
        return (
            f"It is nearly constant: {after.favorable_rate:.1%} of rows get the favourable "
            f"decision, against {before.favorable_rate:.1%} before."
        )
    return after.reason and f"Its result cannot be measured: {after.reason}."


def _code(method: str, problem: Problem, train_given: bool) -> str:
    arguments = [repr(name) for name in (method, *problem.protected)]
    arguments += [f"metric={problem.metric.name!r}"] if problem.metric.name != "gds" else []
    arguments += ["train=train"] if train_given else []
    arguments += [f"seed={problem.seed}"] if problem.seed else []
    return (
        f"mitigated = audit.mitigate({', '.join(arguments)})\nmitigated.model.save('mitigated.pkl')"
    )
