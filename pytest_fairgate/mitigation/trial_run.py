"""Running a trial: fit each method, measure it on the audit's rows, and name the winner."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from time import perf_counter
from typing import Any

import pandas as pd

from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.data.ties import arrays_holding
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.mitigation.aiming.aim import PROTECTED, Aim
from pytest_fairgate.mitigation.aiming.point import is_near_constant
from pytest_fairgate.mitigation.conclusion import conclusion
from pytest_fairgate.mitigation.deciders.remembering import remembering_answers
from pytest_fairgate.mitigation.fitting import Fitted, apply
from pytest_fairgate.mitigation.holding_out import HoldingOut
from pytest_fairgate.mitigation.price import Audited, standing
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.trial import UNTOUCHED, Trial
from pytest_fairgate.mitigation.winner import Entrant, winner
from pytest_fairgate.models.files.saving import usual_suffix
from pytest_fairgate.models.mitigated import MitigatedModel
from pytest_fairgate.progress import Progress

_FLAGS = dict.fromkeys(["needs_protected", "native", "random"], False)
_WORDS = dict.fromkeys(["meets_limits", "barred", "reason"])


def choose_methods(methods: Sequence[str] | None) -> list[str]:
    names = list(METHODS) if methods is None else as_list(methods)
    for name in names:
        require_known("method", name, METHODS)
    if not names:
        raise FairgateError("methods is empty. Name at least one, or leave it out to try all.")
    return list(dict.fromkeys(names))


class _Run:
    """What is known so far of one trial."""

    def __init__(
        self, audit: Audited, problem: Problem, audit_of: Callable[[MitigatedModel], Audited]
    ) -> None:
        self._aim = aim = problem.aim
        self._audit_of, self._rows = audit_of, HoldingOut(problem)
        self._start = start = audit.measure(aim.metric.name, *aim.attributes)
        if start.exact is None or start.reason:
            name = subject(aim.metric.name, aim.attributes)
            raise FairgateError(f"There is no trial, as {name} cannot be measured: {start.reason}.")
        self._today = standing(audit, aim)
        figures = self._today.against(self._today, aim)
        self._blank = (
            {"category": None, **dict.fromkeys([*figures, "seconds"], math.nan)} | _FLAGS | _WORDS
        )
        self.before = (
            self._blank
            | figures
            | {
                "seconds": 0.0,
                "needs_protected": bool(problem.already_needs),
                "native": True,
                "meets_limits": all(one.met_today for one in aim.limits) if aim.limits else None,
            }
        )
        self.rates = {UNTOUCHED: self._today.rates}
        self.candidates: dict[str, Any] = {}
        self.entrants: list[Entrant] = []
        self.points: list[tuple[str, float, float]] = []

    def row_of(self, method: str) -> dict[str, Any]:
        row, started = self._blank | {"category": METHODS[method].category}, perf_counter()
        try:
            self._enter(method, apply(method, self._rows), row)
        except FairgateError as error:
            row["reason"] = str(error)
        row["seconds"] = perf_counter() - started
        return row

    def _enter(self, method: str, fitted: Fitted, row: dict[str, Any]) -> None:
        aim, model, judge = self._aim, fitted.model, fitted.judge
        candidate = self._audit_of(model)
        found = standing(candidate, aim)
        missed = [str(one) for one in aim.limits if not one.is_met_by(candidate.measure(*one.key))]
        row |= found.against(self._today, aim) | {
            "needs_protected": bool(model.needs_protected),
            "native": model.native is not None,
            "random": model.decider.draws_lots,
            "meets_limits": not missed if aim.limits else None,
            "reason": _disqualified(found.gap, self._start),
        }
        self.candidates[method], self.rates[method] = candidate, found.rates
        self.points += [(method, *pair) for pair in judge.frontier()]
        assert judge.chosen is not None
        if not row["reason"]:
            tuned, uses = judge.chosen, found.new_uses(self._today)
            entrant = Entrant(method, aim, row, self.before, tuned, judge.gain(), missed, uses)
            row["barred"] = entrant.breaks or entrant.shortcoming
            self.entrants.append(entrant)


def run_trial(
    audit: Audited,
    problem: Problem,
    methods: Sequence[str],
    audit_of: Callable[[MitigatedModel], Audited],
    arguments: Sequence[str],
) -> Trial:
    """`arguments` are what `mitigate` must be given, as code, to fit as this trial does."""
    aim, problem.is_compared = problem.aim, True
    if PROTECTED not in aim.allow:
        _require_uses_in_sight(audit.evaluation)
    run, rows = _Run(audit, problem, audit_of), {}
    progress = Progress(
        f"trying methods for {subject(aim.metric.name, aim.attributes)}", len(methods)
    )
    is_random = audit.evaluation.outcomes.consistency.is_random
    with nullcontext() if is_random else remembering_answers():
        for method in methods:
            rows[method] = run.row_of(method)
            progress.advance()
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    for name in _WORDS:
        table[name] = pd.Series([row[name] for row in rows.values()], table.index, object)
    best = winner(run.entrants)
    return Trial(
        aim.metric.name,
        aim.attributes,
        table,
        run.before,
        best.method if best else None,
        run.candidates,
        _code(run.candidates[best.method].model, arguments) if best else None,
        conclusion(aim, run.entrants, best, lambda: _smallest_group(audit.evaluation.dataset, aim)),
        pd.DataFrame.from_dict(run.rates, orient="index"),
        pd.DataFrame(run.points, columns=["method", "gap", "cost"]),
        _limit_on_gap(aim),
        tuple(map(str, aim.limits)),
        aim.keep_rate,
    )


def _require_uses_in_sight(evaluation: Evaluation) -> None:
    dataset, features = evaluation.dataset, evaluation.classifier.features
    for attribute in dataset.attributes.values():
        for name in arrays_holding(attribute, dataset, features):
            raise FairgateError(
                f"There is no trial, as {name!r} holds {attribute.name} among other numbers, where "
                "a fix could lean on it unseen. Give each number a column of its own and list "
                f"those in features, or allow {PROTECTED!r}."
            )


def _smallest_group(dataset: Dataset, aim: Aim) -> tuple[int, str]:
    """Of those that a missed limit compares: its people, and its name."""
    missed = [one.attributes for one in aim.goals if one.attributes and not one.met_today]
    groupings = [dataset.grouping(dataset.select(one)) for one in missed or [aim.attributes]]
    return min(
        (int(size), one.text_of(at)) for one in groupings for at, size in enumerate(one.sizes())
    )


def _limit_on_gap(aim: Aim) -> float | None:
    return min(
        (aim.metric.unfairness(one.limit) for one in aim.goals if aim.is_led_by(one)), default=None
    )


def _disqualified(after: Measure, before: Measure) -> str | None:
    if is_near_constant(after.favorable_rate, before.favorable_rate):
        return (
            f"It is nearly constant: {after.favorable_rate:.1%} of rows get the favourable "
            f"decision, against {before.favorable_rate:.1%} before."
        )
    return after.reason and f"Its result cannot be measured: {after.reason}."


def _code(model: MitigatedModel, arguments: Sequence[str]) -> str:
    suffix = ".pkl" if model.native is None else usual_suffix(model.native)
    return (
        f"mitigated = audit.mitigate({', '.join([repr(model.method), *arguments])})\n"
        f"mitigated.model.save('mitigated{suffix}')"
    )
