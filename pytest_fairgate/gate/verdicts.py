"""Whether a measure is within its limit. Decided here, once; every output only draws it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pytest_fairgate.gate.baseline import Baseline, Change
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.waivers import Waiver
from pytest_fairgate.metrics.comparison import OPERATORS, as_typed, holds, require_within

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit, AuditedMeasure

_ON_THE_LIMIT = 1e-6


@dataclass(frozen=True)
class Verdict:
    name: str  # the audit's
    measure: "AuditedMeasure"
    operator: str
    limit: float
    status: Literal["passed", "failed", "waived"]
    reason: str | None  # why it fails whatever its value
    change: Change | None
    regression: bool = False  # the limit is on the change, not on the value
    waiver: Waiver | None = None
    accepted: bool = False  # an update is moving the baseline to this value, so it could not fail

    @property
    def unsettled(self) -> bool:
        """Whether the limit lies inside the interval, so that other rows might say otherwise."""
        low, high = self.measure.interval
        return not self.regression and self.measure.reason is None and low < self.limit < high

    @property
    def rows_to_settle(self) -> int | None:
        """About how many rows would shrink the interval clear of the limit, if the value held."""
        value, limit = self.measure.value, self.limit
        can_settle = all(one.can_prove_fair for one in self.measure.metric.statistics)
        if not (self.unsettled and can_settle) or abs(value - limit) < _ON_THE_LIMIT:
            return None
        rows = self.measure.audit.dataset.people
        low, high = self.measure.interval
        # An interval narrows with the square root of the number of rows. Its nearer end is
        # squeezed where the value is close to 0 or 1, so the wider side stands for both.
        needed = rows * (max(value - low, high - value) / (limit - value)) ** 2
        unit = 10 ** max(0, math.floor(math.log10(needed)) - 1)
        return int(math.ceil(needed / unit) * unit)


@dataclass(frozen=True)
class Gatekeeper:
    baseline: Baseline
    waivers: Sequence[Waiver] = ()
    updating: bool = False  # this run's values become the baseline
    update_command: str = "pytest --fairgate-update"

    def judge(self, audit: "Audit", name: str, check: Check) -> Verdict:
        measure = audit.measure(check.metric.name, *check.attributes)
        if not check.regression:  # only now is it known whether the audit is a regression
            require_within(check.key, check.limit, measure.metric.bounds)
        change = self.baseline.change(name, measure)
        reason = measure.reason
        if check.regression and change is None and not self.updating and not reason:
            reason = (
                f"{self.baseline.path.name} has no entry for it. Run `{self.update_command}` and "
                "commit that file"
            )

        def within(limit: float) -> bool:
            if not check.regression:
                return holds(measure, check.operator, limit)
            if self.updating or reason or change is None or change.worsening is None:
                return self.updating and not reason
            return change.worsening <= as_typed(limit, change.worsening)

        # Of several waivers, a current one wins over one that has expired.
        waivers = [waiver for waiver in self.waivers if waiver.names(name, check)]
        waiver = min(waivers, key=lambda one: (one.expired, one.attributes is None), default=None)
        status: Literal["passed", "failed", "waived"] = "failed"
        if waiver is None or not waiver.expired:
            if within(check.limit):
                status = "passed"
            elif waiver and within(waiver.ceiling) and not _is_past(measure, check, waiver.ceiling):
                status = "waived"
        moves_baseline = self.updating and (change is None or change.value != measure.figure)
        return Verdict(
            name,
            measure,
            check.operator,
            check.limit,
            status,
            reason,
            change,
            check.regression,
            waiver,
            accepted=check.regression and moves_baseline and status == "passed",
        )

    def witness(
        self, measure: "AuditedMeasure", name: str, operator: str, limit: float, passed: bool
    ) -> Verdict:
        """The verdict of a comparison that a test made itself, which no waiver can change."""
        status: Literal["passed", "failed"] = "passed" if passed else "failed"
        change = self.baseline.change(name, measure)
        return Verdict(name, measure, operator, limit, status, measure.reason, change)


def _is_past(measure: "AuditedMeasure", check: Check, ceiling: float) -> bool:
    """Whether the value itself is past a ceiling, which "proven-unfair" would overlook."""
    value = measure.exact
    if check.regression or value is None:
        return False
    return not OPERATORS[check.operator](value, as_typed(ceiling, value))
