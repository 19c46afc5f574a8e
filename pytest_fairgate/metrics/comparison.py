"""The exact comparison of a measure with a limit."""

import math
import operator
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, Protocol

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.metric import Metric

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Compared(Protocol):
    """What a comparison reads of a measure."""

    @property
    def metric(self) -> Metric: ...
    @property
    def exact(self) -> Fraction | None: ...
    @property
    def interval(self) -> tuple[float, float]: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def decide(self) -> str: ...


def require_within(name: str, limit: Any, bounds: tuple[float, float]) -> None:
    """Raise unless `limit` is a number within `bounds`. Outside them, it would check nothing."""
    least, most = bounds
    is_number = isinstance(limit, Real | Decimal) and not isinstance(limit, bool)
    if is_number and math.isfinite(limit) and least <= float(limit) <= most:
        return
    if math.isinf(most):
        raise FairgateError(f"{name} must be a number from {least:g} up, not {limit!r}.")
    percent = float(limit) if is_number and 1 < float(limit) <= 100 else 10
    raise FairgateError(
        f"{name} must be a number from {least:g} to {most:g}, such as {percent / 100:g} for "
        f"{percent:g}%, not {limit!r}."
    )


def as_float(limit: Any) -> float:
    """Any kind of finite number as the float that prints the same: float32's 0.1 gives 0.1."""
    return float(Fraction(str(limit)))


def as_typed(limit: Any, value: Fraction) -> Fraction | float:
    """`limit` as the decimal that the user typed, not the float nearest to it."""
    if not math.isfinite(limit):
        return float(limit)
    # A limit such as 2/3 was computed, not typed, and stands for whatever rounds to it.
    if isinstance(limit, float) and float(value) == limit and float(f"{limit:.15g}") != limit:
        return value
    return Fraction(str(limit))


def is_gate(measure: Compared, symbol: str) -> bool:
    """Whether `measure <symbol> limit` is true of good models and false of bad ones."""
    return symbol.startswith(">") == measure.metric.higher_is_better


def deciding_value(measure: Compared) -> Fraction | None:
    """What is held against a limit: the value, or the end of the interval that `decide` names."""
    if measure.exact is None or measure.decide == "estimate":
        return measure.exact
    low, high = measure.interval
    worst, best = (low, high) if measure.metric.higher_is_better else (high, low)
    end = worst if measure.decide == "proven-fair" else best
    return measure.exact if end == float(measure.exact) else Fraction(end)


def badness(measure: Compared) -> tuple[bool, Fraction]:
    """Orders one metric's measures, so that if the highest passes a limit they all do."""
    value = deciding_value(measure) or Fraction(0)
    return measure.reason is not None, -value if measure.metric.higher_is_better else value


def holds(measure: Compared, symbol: str, limit: Any) -> bool:
    """Whether `measure <symbol> limit`. Nothing holds of a value that cannot be measured."""
    value = deciding_value(measure)
    if value is None or (measure.reason and is_gate(measure, symbol)):
        return False
    return bool(OPERATORS[symbol](value, as_typed(limit, value)))
