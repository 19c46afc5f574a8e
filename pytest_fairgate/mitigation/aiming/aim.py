"""What a trial is asked for: the limits to meet, and the rules for meeting them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.metrics.catalog import METRICS, subject
from pytest_fairgate.metrics.comparison import as_float, holds, require_within
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric

PROTECTED, RANDOM = ALLOWANCES = ("protected", "random")
KEPT_RATE = 0.02  # how far `keep_rate` lets the overall favourable rate move
MOST_CDS_RISE = 0.01

Limit = float | Mapping[tuple[str, ...], float] | None


def plain_subject(metric: Metric, attributes: tuple[str, ...]) -> str:
    """GDS of one attribute goes by its better known name."""
    is_spd = metric.is_like(METRICS["spd"]) and len(attributes) == 1
    return subject("spd" if is_spd else metric.name, attributes)


@dataclass(frozen=True)
class Goal:
    """One limit. If the model meets it today, a method need only keep to it."""

    metric: Metric
    attributes: tuple[str, ...]
    limit: float
    met_today: bool = False

    @property
    def key(self) -> tuple[str, ...]:
        return self.metric.name, *self.attributes

    def is_met_by(self, measure: Measure) -> bool:
        return holds(measure, ">=" if self.metric.higher_is_better else "<=", self.limit)

    def __str__(self) -> str:
        side = "at least" if self.metric.higher_is_better else "at most"
        return f"{plain_subject(self.metric, self.attributes)} of {side} {self.limit:g}"


@dataclass(frozen=True)
class Aim:
    """Of the audit's own rows it holds only how many there are, and which limits they meet.

    Attributes:
        metric, attributes: The gap that is reported, and that a method with one target aims at.
        goals: Empty with no limit on fairness. Then a method weighs that gap against accuracy.
        must_prove: Whether a limit is met only if the whole interval is within it.
        selects: The audit's ways to `select`, if it has any.
        conditions: Limits that no method aims at, but that a winner must meet.
    """

    metric: Metric
    attributes: tuple[str, ...]
    audit_rows: int
    goals: tuple[Goal, ...] = ()
    keep_rate: bool = False
    allow: frozenset[str] = frozenset()
    must_prove: bool = False
    selects: tuple[Cut, ...] = ()
    conditions: tuple[Goal, ...] = ()

    def is_led_by(self, goal: Goal) -> bool:
        """Whether `goal` is a limit on the gap that is reported."""
        return goal.metric.is_like(self.metric) and set(goal.attributes) == set(self.attributes)

    @property
    def limits(self) -> tuple[Goal, ...]:
        """All that a winner must meet."""
        return *self.goals, *self.conditions

    def with_conditions_apart(self) -> "Aim":
        """Limits of which none is on fairness give a method nothing to aim at."""
        if any(goal.metric.about_fairness for goal in self.goals):
            return self
        return replace(self, goals=(), conditions=self.limits)


def read_goals(
    limit: Limit, metric: Metric, attributes: tuple[str, ...], evaluation: Evaluation, decide: str
) -> tuple[Goal, ...]:
    """From one number for `metric`, or from a table of (metric, attribute, ...) to numbers."""
    if limit is None:
        return ()
    table = limit if isinstance(limit, Mapping) else {(metric.name, *attributes): limit}
    return tuple(_goal(as_list(key), number, evaluation, decide) for key, number in table.items())


def _goal(key: Sequence[Any], limit: Any, evaluation: Evaluation, decide: str) -> Goal:
    name, *names = key
    require_known("metric in limit,", name, METRICS)
    metric = METRICS[name]
    require_within(f"The limit on {metric.title}", limit, metric.bounds)
    chosen = evaluation.dataset.select(names) if metric.about_fairness else []
    goal = Goal(metric, tuple(one.name for one in chosen), as_float(limit))
    today = replace(evaluation.measure(metric, chosen), decide=decide)
    return replace(goal, met_today=goal.is_met_by(today))


def read_allowances(allow: Collection[str] | str | None) -> frozenset[str]:
    names = [] if allow is None else [allow] if isinstance(allow, str) else list(allow)
    for name in names:
        require_known("value of allow,", name, ALLOWANCES)
    return frozenset(names)


def read_keep_rate(keep_rate: Any, evaluation: Evaluation) -> bool:
    """Whoever sets the cut-off has chosen how many to favour, and not the highest accuracy."""
    if keep_rate not in (None, True, False):
        raise FairgateError(f"keep_rate must be True, False or None, not {keep_rate!r}.")
    return bool(evaluation.slicing.cuts) if keep_rate is None else bool(keep_rate)
