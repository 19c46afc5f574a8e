"""How far some decisions are from one limit, with a margin for sampling error."""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.estimates import Estimates, quotient
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.mitigation.aiming.aim import KEPT_RATE, Aim, Goal
from pytest_fairgate.mitigation.aiming.bounds import BOUNDS, Bounds
from pytest_fairgate.mitigation.training_rows import TrainingRows

# In standard errors of the difference between the tuning rows' value and the audit's.
MARGIN = 1.6  # what a method aims for
LEAST_MARGIN = 1.1  # what a winner must have, where the limit leaves no room for more
_NEAR = 0.5  # as near as is worth coming to equal rates, or to today's value
_PROOF = 1.96  # in the audit's own standard errors, where its whole interval must be within
_EXACT = 1e-4


@dataclass(frozen=True)
class Reading:
    """One gauge under one set of decisions. `targets` and `errors` have a value for each bound."""

    rates: Array
    gap: float  # the metric, turned so that higher is worse
    bounds: Bounds
    targets: Array
    errors: Array
    is_sure: bool = True  # whether it is likely to hold on other rows

    @property
    def shortfall(self) -> float:
        """In standard errors, how far the worst bound is past its target; below 0 if none is."""
        past = self.bounds.values(self.rates) - self.targets
        return float((past / np.maximum(self.errors, _EXACT)).max(initial=-np.inf))


class Gauge:
    """One goal on the tuning rows, in one stratum and at the cut-off with the number `cut`.

    `today` is what is true of the rows under the untouched model.
    """

    def __init__(
        self,
        goal: Goal,
        tuning: TrainingRows,
        aim: Aim,
        today: Facts | None,
        stratum: str | None = None,
        cut: int = 0,
    ) -> None:
        self.goal, self.stratum, self.cut, self._must_prove = goal, stratum, cut, aim.must_prove
        self.cells = cells = tuning.cells_for(goal.metric, goal.attributes, stratum)
        self._audit_share = aim.audit_rows / len(cells.codes)
        self._today = self._rates(today)[0].ravel() if goal.met_today and today else None

    def read(self, facts: Facts) -> Reading:
        metric = self.goal.metric
        rates, sizes, gap = self._rates(facts)
        bounds = BOUNDS[type(metric.contrast)](
            self.goal.limit, rates, self.cells.contrast.reference
        )
        counted = np.nan_to_num(sizes)
        means = quotient((np.nan_to_num(rates) * counted).sum(axis=1), counted.sum(axis=1))
        even = np.broadcast_to(means[:, None], rates.shape).ravel()
        # Halfway to the mean, or a small group with no hit would seem to be known exactly.
        shrunk = (rates.ravel() + even) / 2
        own = bounds.errors(shrunk * (1 - shrunk) / sizes.ravel())
        errors = own * np.sqrt(1 + 1 / self._audit_share)
        most = bounds.most - self._must_prove * _PROOF * own / np.sqrt(self._audit_share)
        best = bounds.values(even) + _NEAR * errors if metric.compares_groups else 0
        targets = np.maximum(most - MARGIN * errors, best)
        if self._today is not None:
            targets = np.fmax(targets, bounds.values(self._today) + _NEAR * errors)
        has_room = bounds.values(rates.ravel()) <= most - LEAST_MARGIN * errors
        is_sure = self.goal.met_today or bool(has_room.all())
        return Reading(rates.ravel(), gap, bounds, targets, errors, is_sure)

    def _rates(self, facts: Facts) -> tuple[Array, Array, float]:
        cells, hit = self.cells.select(facts)
        hits, totals = cells.count(hit, cells.weights), cells.count(weights=cells.weights)
        # Refusing a whole group would take it out of a rate that only favoured rows count for.
        emptied = cells.metric.decided_among and (totals == 0)[self.cells.rows > 0].any()
        value = cells.contrast.value(Estimates.of_sums(hits, totals))
        gap = 1 if emptied else np.nan_to_num(cells.metric.unfairness(value), nan=1)
        return quotient(hits, totals), cells.effective_sizes(), float(gap)


class RateGauge(Gauge):
    """Holds the favourable rate of all rows near today's."""

    def __init__(self, tuning: TrainingRows, aim: Aim, today: Facts) -> None:
        super().__init__(Goal(METRICS["gds"], (), 1, met_today=True), tuning, aim, today)
        self._favored = today.favored

    def read(self, facts: Facts) -> Reading:
        assert self._today is not None
        [[rate]], [[size]], _ = self._rates(facts)
        # Both rates are of the same rows, so only those whose decision changes add any error.
        changed = np.average(facts.favored != self._favored, weights=self.cells.weights)
        error = np.sqrt(changed / size * (1 + 1 / self._audit_share))
        room = max(KEPT_RATE - MARGIN * error, KEPT_RATE / 4)
        # The rate less nothing, and nothing less the rate.
        bounds = Bounds(np.array([0, 1]), np.array([1, 0]), (1, -1), KEPT_RATE)
        targets = np.array([room + self._today[0], room - self._today[0]])
        # A search aims some way inside each target, and must find room between the two.
        unit = np.clip(error, room, room / _NEAR)
        return Reading(np.array([rate, 0]), 0, bounds, targets, np.full(2, unit))
