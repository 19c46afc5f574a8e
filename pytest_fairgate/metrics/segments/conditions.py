"""The conditions that may describe a segment. They follow from the features, never the decisions.

Each names a value that many rows share, or a round number, and so says nothing of one person.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, distinct, is_numeric
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_BANDS = 20  # into which a number with more values than that is cut
CATEGORIES_AT_ONCE = 100
_EPOCH = pd.Timestamp(0)


class Feature(NamedTuple):
    """A column whose rows are sorted into bins, so that each condition is a set of bins."""

    bins: Array  # per row
    members: Array  # shaped (conditions, bins)
    words: list[str]  # per condition
    has_more: bool = False  # categories, rarer than these, that could describe a segment

    def rows_meeting(self, condition: int) -> Array:
        return np.asarray(self.members[condition][self.bins])


def feature_of(name: Any, column: Column, people: Array | None, skip: int = 0) -> Feature:
    """The conditions on one column, leaving out its `skip` commonest categories.

    `people` says how many each row stands for.
    """
    column, show = _time_in_days(column)
    has_more = False
    codes, values = distinct(column)
    sizes = np.bincount(codes + 1, people, len(values) + 1)
    absent, sizes = sizes[0], sizes[1:]
    common = np.flatnonzero(sizes >= FEWEST_ROWS_TO_NAME)
    sets: dict[str, Array] = {}
    if len(values) > 2 and is_numeric(values):
        # As printed, so that a float32 0.1 is not above a cut at 0.1.
        narrow = values.dtype.kind == "f" and values.to_numpy().itemsize < 8
        numbers = (values.to_numpy().astype(str) if narrow else values.to_numpy()).astype(float)
        if len(values) > _BANDS:
            cuts, common = _round_cuts(numbers, sizes), common[:0]
        else:
            cuts = numbers[common]
        for cut in cuts[cuts < numbers[-1]]:
            sets[f"{name} ≤ {show(cut)}"] = numbers <= cut
            sets[f"{name} > {show(cut)}"] = numbers > cut
        # A number with few values may be the code of a category.
        sets = {f"{name} is {show(numbers[at])}": numbers == numbers[at] for at in common} | sets
    else:
        ranked = common[np.argsort(-sizes[common], kind="stable")]
        common = np.sort(ranked[skip : skip + CATEGORIES_AT_ONCE])
        has_more = len(ranked) > skip + CATEGORIES_AT_ONCE
        places = np.arange(len(values))
        show = str if show is _as_number else show
        sets |= {f"{name} is {show(values.iloc[at])}": places == at for at in common}
        if len(ranked) <= _BANDS:
            sets |= {f"{name} is not {show(values.iloc[at])}": places != at for at in common}
    sets = {words: np.append(among, False) for words, among in sets.items()}
    if absent >= FEWEST_ROWS_TO_NAME and not skip:
        sets[f"{name} is missing"] = np.arange(len(values) + 1) == len(values)
        sets[f"{name} is not missing"] = ~sets[f"{name} is missing"]
    return _binned(codes, sets, np.append(sizes, absent) > 0)._replace(has_more=has_more)


def _time_in_days(column: Column) -> tuple[Column, Callable[[Any], str]]:
    """Dates and durations as numbers, and how to write one of the column's numbers."""
    kind = pd.api.types.infer_dtype(column)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if kind in ("date", "datetime"):
        ordinals = column.astype(object).map(lambda day: day.toordinal(), na_action="ignore")
        return pd.to_numeric(ordinals.where(column.notna())) - _EPOCH.toordinal(), _as_date
    if column.dtype.kind == "M":
        return (column.dt.tz_localize(None) - _EPOCH).dt.days, _as_date
    if kind in ("timedelta", "timedelta64"):
        days = pd.to_timedelta(column).dt.total_seconds() / 86_400
        return days, lambda number: f"{_as_number(number)} days"
    return column, _as_number


def _binned(codes: Array, sets: dict[str, Array], present: Array) -> Feature:
    """Less the conditions that hold for all rows, for none, or for those of an earlier one."""
    firsts = {present.tobytes(): "", np.zeros_like(present).tobytes(): ""}
    for words, among in sets.items():
        firsts.setdefault((among & present).tobytes(), words)
    kept = list(filter(None, firsts.values()))
    bins = np.zeros(len(present), dtype=np.intp)
    for words in kept:
        bins = 2 * bins + sets[words]
        bins = pd.factorize(bins)[0] if bins.max() > 2**60 else bins
    bins = pd.factorize(bins)[0]
    members = np.zeros((len(kept), bins.max() + 1), dtype=bool)
    for among, words in zip(members, kept, strict=True):
        among[bins[sets[words]]] = True
    return Feature(bins.astype(np.int32)[codes], members, kept)


def _round_cuts(numbers: Array, sizes: Array) -> Array:
    """The roundest number in each of some even stretches of the rising `numbers`."""
    reached = np.cumsum(sizes)
    bands = int(min(_BANDS, reached[-1] // FEWEST_ROWS_TO_NAME))
    if bands < 2:
        return numbers[:0]
    ends = np.searchsorted(reached, (np.arange(bands) + 0.5) * reached[-1] / bands)
    edges = numbers[ends]
    cuts = [_roundest(low, high) for low, high in pairwise(edges)]
    if cuts[-1] == numbers[-1] and min(sizes[-1], reached[-2]) >= FEWEST_ROWS_TO_NAME:
        # The top value fills whole stretches, and a cut at it would set no row apart.
        cuts.append(_roundest(np.nextafter(numbers[-2], np.inf), numbers[-1]))
    return np.unique([cut for cut in cuts if math.isfinite(cut)])


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    if low == high or not math.isfinite(high - low):
        return low if low == high else math.nan
    for digits in range(-math.floor(math.log10(max(abs(low), abs(high)))) - 1, 300):
        for step in (10, 5):
            size = step * 10.0 ** -(digits + 1)
            cut = round(math.ceil(low / size) * size, digits + 1)
            if low <= cut < high:
                return cut + 0.0
    return math.nan


def _as_number(number: float) -> str:
    return f"{number:,.15g}" if abs(number) >= 10_000 else f"{number:.15g}"


def _as_date(days: float) -> str:
    return str(np.datetime64(math.floor(days), "D"))
