"""A protected attribute read from a table: its groups, and the values a row can be given."""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, distinct
from pytest_fairgate.data.protected import Protected, as_list
from pytest_fairgate.errors import FairgateError, counted, listing, require_known

MAX_GROUPS = 1_000
MOST_VALUES = 128  # that an attribute with cuts offers to a gate's counterfactuals
VALUES_PER_BAND = 8  # that it offers to a profile's, and to tuning
MISSING = "(missing)"
NONE_HOT = "(none)"


@dataclass(frozen=True)
class IndexLevel:
    """In place of a column's name: a level of the table's index."""

    position: int

    def __str__(self) -> str:
        return "the index"


class Observed(NamedTuple):
    """All the distinct values of an attribute with cuts, rising, and the band of each."""

    values: Column
    bands: Array


@dataclass(frozen=True, eq=False)
class Attribute:
    """Which group each row is in, and which values stand for each group in a counterfactual."""

    name: str
    codes: Array  # per row, a position in `groups`; −1 where the value is missing
    groups: list[Hashable]
    targets: pd.DataFrame  # a row per value that a counterfactual may take
    target_groups: Array
    unpooled: "Attribute | None" = None
    observed: Observed | None = None
    reference: Hashable | None = None  # one of `groups`
    membership: Array | None = None  # per row and group, where that is only a probability

    def of_rows(self, positions: Array) -> "Attribute":
        """For counting some of the rows by themselves."""
        membership = None if self.membership is None else self.membership[positions]
        return replace(self, codes=self.codes[positions], membership=membership)


def read_attribute(protected: Protected, columns: pd.DataFrame) -> Attribute:
    """Group the rows of `columns`, which holds `protected.columns`."""
    if protected.one_hot is not None:
        attribute = _by_block(protected.name, columns)
    elif protected.cuts is not None:
        attribute = _by_band(protected.name, columns[protected.name], list(protected.cuts))
    else:
        attribute = _by_value(protected.name, columns[protected.name])
    if protected.privileged is None:
        return attribute
    return _pooled(attribute, as_list(protected.privileged))


def with_reference(attribute: Attribute, reference: Hashable | None) -> Attribute:
    """`attribute`, with the group that the others are compared with."""
    if reference is None:
        return attribute
    require_known(f"reference group of {attribute.name!r},", reference, attribute.groups)
    unpooled = attribute.unpooled
    if unpooled and reference in unpooled.groups:
        unpooled = replace(unpooled, reference=reference)
    return replace(attribute, reference=reference, unpooled=unpooled)


def _by_value(name: str, column: Column) -> Attribute:
    codes, values = distinct(column)
    if len(values) > MAX_GROUPS:
        raise FairgateError(
            f"{name!r} has {len(values):,} distinct values, and the limit is {MAX_GROUPS:,} "
            "groups. An identifier cannot be a protected attribute; if it is a number, give it "
            f"cuts, as in Protected({name!r}, cuts=[30])."
        )
    groups = [value.item() if isinstance(value, np.generic) else value for value in values]
    fractional = any(isinstance(value, float) and not value.is_integer() for value in groups)
    # A few fractions that many rows share are a scaled category, not a measurement.
    if fractional and len(groups) > min(10, max(2, len(column) // 4)):
        raise FairgateError(
            f"{name!r} is continuous. Say where its groups divide "
            f"with cuts, as in Protected({name!r}, cuts=[30])."
        )
    refuse_twins(name, groups)
    return Attribute(name, codes, groups, values.to_frame(name), np.arange(len(groups)))


def plain_spelling(value: object) -> str:
    """The same for values that differ only in case, spacing, a final dot, encoding or type."""
    whole = isinstance(value, float) and value.is_integer()
    text = f"{value:.0f}" if whole else unicodedata.normalize("NFKC", str(value))
    return " ".join(text.casefold().split()).removesuffix(".")


def refuse_twins(name: str, values: list[Hashable]) -> None:
    """Raise if two values are spellings of one."""
    spellings: dict[str, list[Hashable]] = {}
    for value in values:
        spellings.setdefault(plain_spelling(value), []).append(value)
    twins = [value for alike in spellings.values() if len(alike) > 1 for value in alike]
    if twins:
        raise FairgateError(
            f"{name!r} has values that look like one, spelt in different ways: {listing(twins)}. "
            "Spell each the same throughout."
        )


def _by_band(name: str, column: Column, cuts: list[float]) -> Attribute:
    codes, values = distinct(column)
    text = [at for at, value in enumerate(values) if not isinstance(value, Real)]
    if text:
        rows = np.flatnonzero(np.isin(codes, text))
        raise FairgateError(
            f"{name!r} has cuts, so it must hold numbers, but it has text in "
            f"{counted(len(rows), 'row')}, first in row {rows[0] + 1:,}. Correct those cells, or "
            "leave them empty."
        )
    # In the column's own precision, so that a float32 0.1 is not above a cut at 0.1.
    numbers = np.array(list(values.array), getattr(values.dtype, "numpy_dtype", None))
    edges = np.array(cuts, dtype=numbers.dtype if numbers.dtype.kind == "f" else float)
    band_of_value = np.searchsorted(edges, numbers)
    chosen = np.concatenate(
        [_evenly_ranked(np.flatnonzero(band_of_value == band)) for band in range(len(cuts) + 1)]
    )
    ends = [f"{cut:.12g}" for cut in cuts]
    names: list[Hashable] = [
        f"≤{ends[0]}",
        *(f">{low} to ≤{high}" for low, high in pairwise(ends)),
        f">{ends[-1]}",
    ]
    bands = np.append(band_of_value, -1).astype(np.int32)[codes]
    targets, observed = values.iloc[chosen].to_frame(name), Observed(values, band_of_value)
    return Attribute(name, bands, names, targets, band_of_value[chosen], observed=observed)


def offering(attribute: Attribute, most: int) -> Attribute:
    """An attribute with cuts, with up to `most` of its values as targets and one in each band."""
    if attribute.observed is None:
        return attribute
    values, bands = attribute.observed
    chosen = np.arange(len(values))
    if len(values) > most:
        # Both ends of each band, then values spaced evenly, which reach a thin tail, and then
        # values at even ranks, which follow the crowd.
        starts = np.flatnonzero(np.diff(bands, prepend=-1))
        numbers = values.to_numpy(dtype=float)
        finite = numbers[np.isfinite(numbers)]
        spaced = np.searchsorted(numbers, np.linspace(finite[0], finite[-1], most // 2))
        first = pd.unique(np.r_[starts, starts[1:] - 1, len(values) - 1, spaced])
        first = first[: max(most, len(starts))]
        chosen = np.union1d(first, _evenly_ranked(np.delete(chosen, first), most - len(first)))
    targets = values.iloc[chosen].to_frame(attribute.name)
    return replace(attribute, targets=targets, target_groups=bands[chosen])


def _evenly_ranked(positions: Array, most: int = VALUES_PER_BAND) -> Array:
    count = max(0, min(len(positions), most))
    chosen: Array = positions[np.linspace(0, len(positions) - 1, count).round().astype(int)]
    return chosen


def is_not_one_hot(block: pd.DataFrame) -> Array:
    """Whether each row has a value other than 0 or 1, or more than one 1."""
    ones = _holding(block, 1)
    is_allowed = ones | _holding(block, 0) | block.isna().to_numpy()
    return np.asarray(~is_allowed.all(axis=1) | (ones.sum(axis=1) > 1))


def _holding(block: pd.DataFrame, value: int) -> Array:
    return block.eq(value).fillna(False).to_numpy(dtype=bool)


def _by_block(name: str, block: pd.DataFrame) -> Attribute:
    absent, ones, broken = block.isna().to_numpy(), _holding(block, 1), is_not_one_hot(block)
    if broken.any():
        raise FairgateError(
            f"The one_hot columns of {name!r} must hold 0 or 1, with at most one 1 in a row; "
            f"that fails in {counted(int(broken.sum()), 'row')}. Give the unscaled columns, and "
            "scale them in transform."
        )
    without_one = np.where(absent.any(axis=1), -1, block.shape[1])
    codes = np.where(ones.any(axis=1), ones.argmax(axis=1), without_one).astype(np.int32)
    seen, first_rows = np.unique(codes, return_index=True)
    groups: list[Hashable] = [*block.columns, NONE_HOT]
    return Attribute(name, codes, groups, block.iloc[first_rows[seen >= 0]], seen[seen >= 0])


def _pooled(attribute: Attribute, privileged: list[Hashable]) -> Attribute:
    present = [attribute.groups[group] for group in np.unique(attribute.target_groups)]
    for value in privileged:
        require_known(f"privileged value of {attribute.name!r},", value, present)
    pool = np.array([group not in privileged for group in attribute.groups], dtype=np.int32)
    observed = attribute.observed
    inside = privileged[0] if len(privileged) == 1 else " or ".join(map(str, privileged))
    return replace(
        attribute,
        codes=np.append(pool, -1).astype(np.int32)[attribute.codes],
        groups=[inside, f"not {inside}" if len(privileged) == 1 else "all others"],
        target_groups=pool[attribute.target_groups],
        unpooled=attribute,
        observed=observed and Observed(observed.values, pool[observed.bands]),
    )
