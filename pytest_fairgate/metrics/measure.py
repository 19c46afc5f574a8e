"""A measured value, with its interval and groups, that compares with numbers."""

import html
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, NoReturn

import pandas as pd

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.comparison import as_float, as_typed, holds, require_within
from pytest_fairgate.metrics.counting.breakdown import Breakdown, as_table
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.observers import announce
from pytest_fairgate.metrics.segments import listing
from pytest_fairgate.privacy import hiding_rows


@dataclass(frozen=True, eq=False, repr=False)
class Measure:
    """The result of a metric, as `Audit.spd` and its like give it. Its number is `value`.

    Compare it with a limit to make a gate: `assert measure <= 0.1`. The comparison is exact, and a
    measure with a `reason` passes no gate. It is a `FairgateError` to use a measure as true or
    false, or to compare it with a limit outside the metric's range, such as 10 for 10%.

    Attributes:
        metric: What was measured; its name is `metric.name`.
        attributes: The names of the protected attributes whose groups were compared.
        exact: The fraction that was counted; None if it cannot be measured.
        interval: The lower and upper end of the value's 95% interval.
        breakdown: The figures that `groups` shows as a table.
        reason: Why it fails every gate, such as a constant model; usually None.
        notes: What else to know when reading it, such as rows that were left out.
        decide: The audit's `decide`, which says whether the value or its interval meets a limit.
        favorable_rate: The share of all rows that get the favourable decision.
        parts: The figures that the overall score is made of.
        reference: The group that the others are compared with, if there is one.
        slice: The cut-off, class or stratum that decided, if several were measured.
        slices: The figure of each of those.
        segments: Those of the segment gap, worst first, which `groups` shows as a table.
        noise_floor: What was taken off the CDS of a `Service` with repeats, as due to chance.
        find_pairs: Gives the first so many `pairs`, or all. None where there can be none.

    Example:
        >>> rows = {"sex": list("FFFFMMMM"), "offer": [1, 0, 0, 0, 1, 1, 1, 0]}
        >>> audit = Audit.from_predictions(rows, prediction="offer", protected="sex", favorable=1)
        >>> gap = audit.spd("sex")
        >>> gap.groups["rate"].to_dict()
        {'F': 0.25, 'M': 0.75}
        >>> gap.value, gap <= 0.5, gap <= 0.1
        (0.5, True, False)
    """

    metric: Metric
    attributes: tuple[str, ...]
    exact: Fraction | None
    interval: tuple[float, float] = (math.nan, math.nan)
    breakdown: Breakdown = field(default_factory=dict)
    reason: str | None = None
    notes: tuple[str, ...] = ()
    decide: str = "estimate"
    favorable_rate: float = math.nan
    parts: dict[str, float] = field(default_factory=dict)
    reference: Hashable | None = None
    slice: str | None = None
    slices: dict[str, float] = field(default_factory=dict)
    segments: tuple[listing.ProvenSegment, ...] | None = None
    noise_floor: float | None = None
    find_pairs: Callable[[int | None], pd.DataFrame] | None = None

    __array_ufunc__ = None  # so that a NumPy number on the left defers to the comparisons here

    @property
    def value(self) -> float:
        """The metric's value, or NaN whenever it has a `reason`."""
        return math.nan if self.reason else self.figure

    @property
    def figure(self) -> float:
        """What was counted, even if `reason` says that it proves nothing. For showing only."""
        return math.nan if self.exact is None else float(self.exact)

    @property
    def groups(self) -> pd.DataFrame:
        """A row per group: its rate, that rate's interval, and `count` of its `rows`.

        With weights, `count` is the weighted share of `rows`, and `weight` their total weight.
        A selection rate has its `ratio` to that of the reference group, or else of the highest,
        and the two-sided `p_value` of Fisher's exact test against that group.

        The segment gap has a row per segment, worst first, with its conditions under `segment`.
        """
        if self.segments is not None:
            return listing.as_table(self.segments)
        return as_table(self.breakdown, self.attributes, self.reference)

    @property
    @hiding_rows
    def pairs(self) -> pd.DataFrame:
        """The rows that CDS counts as discriminated, each with the first change that flips it.

        Returns:
            Their features, `row` (the position in the table), `counterfactual` (in words),
            `counterfactual_<column>` (the value that it sets), `decision` and
            `counterfactual_decision`. It holds rows' values.

        Raises:
            FairgateError: The measure is not CDS, could not be measured, or is of a service with
                repeats.

        Example:
            >>> rows = {"male": [0, 0, 1, 1], "skill": [1, 2, 3, 4]}
            >>> audit = Audit(lambda x: x.skill + x.male > 2, rows, protected="male", favorable=1)
            >>> pairs = audit.cds("male").pairs
            >>> pairs[["skill", "counterfactual", "decision", "counterfactual_decision"]]
               skill counterfactual  decision  counterfactual_decision
            1      2    male: 0 → 1     False                     True
        """
        if self.find_pairs is not None:
            return self.find_pairs(None)
        why = self.reason if self.metric.needs_counterfactuals else "only CDS has them"
        why = why or "with repeats a row has no one decision. See its groups and its noise_floor"
        name = subject(self.metric.name, self.attributes)
        raise FairgateError(f"{name} has no pairs, because {why}.")

    def _compare(self, symbol: str, other: Any) -> bool:
        if isinstance(other, Measure):
            # Any answer would let `max(measures)` drop the one that must fail.
            for one in (self, other):
                if one.reason:
                    name = subject(one.metric.name, one.attributes)
                    raise FairgateError(f"{name} cannot be compared, because {one.reason}.")
            return holds(self, symbol, other.exact)
        if isinstance(other, bool) or not isinstance(other, Real | Decimal):
            raise FairgateError(f"A limit must be a number, not {other!r}.")
        result = holds(self, symbol, other)
        if math.isfinite(other):
            require_within(f"A limit on {self.metric.title}", other, self.metric.bounds)
            announce(self, symbol, as_float(other), result)
        return result

    def __lt__(self, other: Any) -> bool:
        return self._compare("<", other)

    def __le__(self, other: Any) -> bool:
        return self._compare("<=", other)

    def __gt__(self, other: Any) -> bool:
        return self._compare(">", other)

    def __ge__(self, other: Any) -> bool:
        return self._compare(">=", other)

    def __eq__(self, other: object) -> bool:
        if self.reason:  # `assert cds == 0` is a gate too
            return False
        if self.exact is not None and isinstance(other, Real | Decimal):
            return self.exact == as_typed(other, self.exact)
        return bool(self.value == (other.value if isinstance(other, Measure) else other))

    def __hash__(self) -> int:
        return id(self) if self.reason else hash(self.value)  # each NaN has a hash of its own

    def __bool__(self) -> NoReturn:
        # `assert audit.spd("sex")` would otherwise pass for every model.
        raise FairgateError("A measure is not true or false. Compare it with a limit: `<= 0.1`.")

    def __float__(self) -> float:
        return self.value

    def __round__(self, digits: int | None = None) -> float:
        return round(self.value, digits or 0)

    def __abs__(self) -> "Measure | float":
        return -self.value if self.value < 0 else self  # only the overall score is signed

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else repr(self)

    def __repr__(self) -> str:
        name = subject(self.metric.name, self.attributes)
        if self.exact is None:
            return f"<{name} cannot be measured: {self.reason}>"
        low, high = self.interval
        caveats = "".join(f"; {text}" for text in (self.reason, *self.notes) if text)
        return f"<{name} is {self.figure:.4g} (95% interval {low:.3f} to {high:.3f}){caveats}>"

    def _repr_html_(self) -> str:
        table = self.groups.to_html(float_format="{:.3f}".format, max_rows=60)
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{table}"
