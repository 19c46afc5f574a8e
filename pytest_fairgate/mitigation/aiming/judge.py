"""Weighing a method's settings on the tuning rows, and remembering each that was tried."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.flips import flipped
from pytest_fairgate.mitigation.aiming.aim import Aim, Goal
from pytest_fairgate.mitigation.aiming.bounds import BOUNDS
from pytest_fairgate.mitigation.aiming.gauge import Gauge, RateGauge, Reading
from pytest_fairgate.mitigation.aiming.point import TIGHT, Point, is_near_constant
from pytest_fairgate.mitigation.training_rows import TrainingRows
from pytest_fairgate.models.mitigated import Decider

T = TypeVar("T")


class Judge:
    """For one method. `untouched` gives the model's answers as if it had not seen the rows."""

    def __init__(self, tuning: TrainingRows, aim: Aim, untouched: Callable[[], Array]) -> None:
        self.tuning, self.aim, self._untouched = tuning, aim, untouched
        self.points: list[Point] = []
        self.chosen: Point | None = None

    @cached_property
    def gauges(self) -> list[Gauge]:
        """One for each goal in each stratum at each cut-off, and last any for the overall rate."""
        aim, tuning = self.aim, self.tuning
        parity = Goal(aim.metric, aim.attributes, float(aim.metric.higher_is_better))
        today = [tuning.facts(decisions) for decisions in self._today]
        found = [
            Gauge(goal, tuning, aim, None if goal.metric.needs_counterfactuals else facts, one, cut)
            for goal in filter(_can_gauge, aim.goals or [parity])
            for one in tuning.strata
            for cut, facts in enumerate(today)
        ]
        found = [one for one in found if (one.cells.codes >= 0).any() and one.cells.shape[1]]
        return [*found, RateGauge(tuning, aim, today[0])] if self._keeps_rate else found

    @property
    def _keeps_rate(self) -> bool:
        return self.aim.keep_rate and not self.aim.selects  # a selection keeps its own

    @cached_property
    def _counterfactuals(self) -> list[tuple[Goal, Array, pd.DataFrame]]:
        goals = dict.fromkeys(
            one.goal for one in self.gauges if one.goal.metric.needs_counterfactuals
        )
        return [
            (goal, *pair) for goal in goals for pair in self.tuning.counterfactuals(goal.attributes)
        ]

    @property
    def frames(self) -> list[pd.DataFrame]:
        """The rows whose decisions `weigh` needs: the tuning rows, and any counterfactuals."""
        return [self.tuning.rows, *(frame for *_, frame in self._counterfactuals)]

    @property
    def owners(self) -> list[Array]:
        """For each of `frames`, the tuning row that each of its rows stands for."""
        return [np.arange(len(self.tuning.rows)), *(one for _, one, _ in self._counterfactuals)]

    def weigh(self, answers: Sequence[Array]) -> Point:
        """Given a model's `TrainingRows.answers` for each of `frames`."""
        tuning, own = self.tuning, self.tuning.outcomes(answers[0])
        rate = float(np.average(tuning.favorable_classes[own[0]], weights=tuning.weights))
        is_constant = (
            np.ptp(answers[0]) == 0 if tuning.selects else is_near_constant(rate, self._rate_today)
        )
        if (own[0] < 0).any() or is_constant:
            return Point(math.nan, math.nan, math.inf, -math.inf, ())
        readings = self._read(own, answers[1:])
        gap = self._gap(readings) or 0
        cost = self._benefit_today - self._benefit(own)
        shortfall = max((one.shortfall for one in readings), default=0)
        if self.aim.goals:  # any setting that meets them comes before any that does not
            merit = 1 - cost if shortfall <= 0 else -shortfall
        else:
            merit = -gap - cost - (max(0, readings[-1].shortfall) if self._keeps_rate else 0)
        self.points.append(Point(gap, cost, shortfall, merit, readings))
        return self.points[-1]

    def narrow_to(self, chosen: Array) -> None:
        """Before anything is weighed: give up the other tuning rows to a method that needs them."""
        untouched = self._untouched
        self.tuning, self._untouched = self.tuning.part(chosen), lambda: untouched()[chosen]

    def weigh_decider(self, decider: Decider) -> Point:
        return self.weigh([self.tuning.answers(rows, decider) for rows in self.frames])

    def choose(self, candidates: Iterable[tuple[Point, T]]) -> T:
        """The first candidate with the highest merit, which is remembered as the method's."""
        found = list(candidates)
        point, best = max(found, key=lambda pair: pair[0].merit)
        if point.merit == -math.inf and len(found) > 1:
            raise FairgateError("Every setting gives nearly all training rows the same decision.")
        self.chosen = point
        return best

    def weakened(
        self, full: tuple[Point, T], at: Callable[[float], tuple[Point, T]], tries: int
    ) -> list[tuple[Point, T]]:
        """`full` and, if it has room to spare under the limits, settings from 0 to 1 of it."""
        found, low, high = [full], 0.0, 1.0
        for _ in range(tries if self.aim.goals and full[0].meets else 0):
            if -TIGHT <= found[-1][0].shortfall <= 0:
                break
            found.append(at(middle := (low + high) / 2))
            low, high = (low, middle) if found[-1][0].meets else (middle, high)
        return found

    def gain(self) -> float | None:
        """The chosen setting's fall in gap, less its cost; None if no gauge shows that gap."""
        if self.chosen is None or not self._leads:
            return None
        others = list(map(self.tuning.classifier.decide, self.frames[1:]))
        return (
            (self._gap(self._read(self._today, others)) or 0) - self.chosen.gap - self.chosen.cost
        )

    def frontier(self) -> list[tuple[float, float]]:
        """The gap and the cost of each setting that no other betters in both."""
        found: list[tuple[float, float]] = []
        for gap, cost in sorted((one.gap, one.cost) for one in self.points if self._leads):
            found += [(gap, cost)] if not found or cost < found[-1][1] else []
        return found

    def _read(self, own: Sequence[Array], others: Sequence[Array]) -> list[Reading]:
        """From the rows' `own` decisions at each cut-off, and those of the counterfactuals."""
        tuning, readings = self.tuning, []
        for gauge in self.gauges:
            batches = zip(self._counterfactuals, others, strict=True)
            its = ((owners, one) for (whose, owners, _), one in batches if whose == gauge.goal)
            flips = flipped(own[gauge.cut], its, tuning.classifier.task.differs)
            readings.append(gauge.read(tuning.facts(own[gauge.cut], flips)))
        return readings

    def _gap(self, readings: Sequence[Reading]) -> float | None:
        return max((readings[at].gap for at in self._leads), default=None)

    @cached_property
    def _today(self) -> list[Array]:
        return self.tuning.outcomes(self._untouched())

    @cached_property
    def _benefit_today(self) -> float:
        return self._benefit(self._today)

    @cached_property
    def _rate_today(self) -> float:
        return self.tuning.favorable_rate

    @cached_property
    def _leads(self) -> list[int]:
        """The positions of the gauges that show the aim's own gap."""
        return [at for at, gauge in enumerate(self.gauges) if self.aim.is_led_by(gauge.goal)]

    def _benefit(self, at_cuts: Sequence[Array]) -> float:
        tuning, decisions = self.tuning, np.array(at_cuts)
        if not self.aim.keep_rate:
            is_right = (decisions == tuning.labels).mean(axis=0)
            return float((is_right * tuning.weights).sum() / tuning.weights.sum())
        found = tuning.weights * tuning.positive
        return float((tuning.favorable_classes[decisions] @ found).mean() / max(found.sum(), 1e-12))


def _can_gauge(goal: Goal) -> bool:
    """The cheapest setting is the most accurate, and a CDS that passes is only confirmed."""
    metric = goal.metric
    is_needed = not (metric.needs_counterfactuals and goal.met_today)
    return metric.profiled and type(metric.contrast) in BOUNDS and is_needed
