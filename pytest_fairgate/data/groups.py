"""The groups that a metric compares: one attribute's, or the intersections of several."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MISSING, Attribute
from pytest_fairgate.data.columns import Array, rows_by_code
from pytest_fairgate.errors import FairgateError, counted, listing

MAX_INTERSECTIONS = 10_000


@dataclass(frozen=True)
class LeftOut:
    """Rows that the user asked to leave out of a metric."""

    why: str
    rows: Array  # their positions in the table
    people: int  # whom they stand for

    def __str__(self) -> str:
        return f"{counted(self.people, 'row')} left out: {self.why}"


@dataclass(frozen=True)
class Grouping:
    """Every row's group. No group is empty."""

    attributes: tuple[str, ...]
    codes: Array  # per row, a position in `names`; −1 for a row that is left out
    names: list[Hashable]
    left_out: tuple[LeftOut, ...] = ()
    counts: Array | None = None  # how many people each row stands for, unless that is one
    reference: Hashable | None = None  # the name of the group that the others are compared with

    def text_of(self, group: int) -> str:
        """The name of the group at this position, for people."""
        return group_text(self.names[group])

    def without(self, rows: Array, why: str) -> "Grouping":
        """Leave out the rows where the mask `rows` is true."""
        leaving = np.flatnonzero(rows & (self.codes >= 0))
        if not len(leaving):
            return self
        part = LeftOut(why, leaving, self.people(leaving))
        return replace(self, codes=np.where(rows, -1, self.codes), left_out=(*self.left_out, part))

    def without_small(self, least: int, why: str) -> "Grouping":
        """Leave out, each by name, the groups of fewer than `least` people."""
        sizes = self.sizes()
        small = [
            LeftOut(f"{self.text_of(group)} is {why}", rows, self.people(rows))
            for group, rows in enumerate(rows_by_code(self.codes, len(sizes)))
            if 0 < sizes[group] < least
        ]
        return replace(self, left_out=(*self.left_out, *small))._only(sizes >= least)

    def compact(self) -> "Grouping":
        """Forget the groups that have no row."""
        kept = self.sizes() > 0
        return self if kept.all() else self._only(kept)

    def take(self, rows: Array) -> "Grouping":
        """The same groups, some of which may then be empty, for the rows at these positions."""
        return replace(self, **self._of_rows(rows))

    def sizes(self) -> Array:
        """How many people each group has."""
        return np.bincount(self.codes + 1, self.counts, minlength=len(self.names) + 1)[1:]

    def people(self, rows: Array) -> int:
        """How many people the rows at these positions stand for."""
        return len(rows) if self.counts is None else int(self.counts[rows].sum())

    def _of_rows(self, rows: Array) -> dict[str, Any]:
        counts = None if self.counts is None else self.counts[rows]
        return {"codes": self.codes[rows], "counts": counts, "left_out": ()}

    def _only(self, kept: Array) -> "Grouping":
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
        names = [name for name, keep in zip(self.names, kept, strict=True) if keep]
        return replace(self, codes=renumbered[self.codes], names=names)


def group_text(name: Hashable) -> str:
    """A group's name for people: an intersection reads 'Female, Black'."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def intersect(attributes: Sequence[Attribute], rows: int) -> Grouping:
    """The non-empty intersections of `attributes`; of none, one group of all rows."""
    names = tuple(attribute.name for attribute in attributes)
    codes = np.zeros(rows, dtype=np.int32)
    keys: list[tuple[Hashable, ...]] = [()]
    for attribute in attributes:
        groups = [*attribute.groups, MISSING]
        # The remainder turns the code −1 of a missing value into the last group.
        found, pairs = pd.factorize(codes * len(groups) + attribute.codes % len(groups), sort=True)
        if len(pairs) > MAX_INTERSECTIONS:
            raise FairgateError(
                f"{listing(names)} form over {MAX_INTERSECTIONS:,} intersections, which is the "
                "limit. Name fewer attributes, or merge values with cuts or privileged."
            )
        codes = found.astype(np.int32)
        keys = [(*keys[pair // len(groups)], groups[pair % len(groups)]) for pair in pairs]
    return Grouping(names, codes, [key if len(key) > 1 else (*key, "all")[0] for key in keys])
