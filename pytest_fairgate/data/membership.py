"""Groups whose membership is a probability, as when race is inferred from name and address."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MAX_GROUPS, MISSING, Attribute
from pytest_fairgate.data.columns import Array, as_numbers
from pytest_fairgate.data.groups import Grouping, LeftOut, intersect
from pytest_fairgate.errors import FairgateError, counted, listing

_ROUNDING = 0.03  # probabilities are often stored to two places


def read_membership(name: str, columns: Mapping[Hashable, str], rows: pd.DataFrame) -> Attribute:
    """An attribute whose `codes` are each row's likeliest group. No counterfactual can set it."""
    block = rows[list(columns.values())]
    chances = np.column_stack([as_numbers(column) for _, column in block.items()])
    absent = block.isna().to_numpy().any(axis=1)
    proper = ((chances >= 0) & (chances <= 1)).all(axis=1)
    broken = ~absent & ~(proper & (np.abs(chances.sum(axis=1) - 1) <= _ROUNDING))
    if broken.any():
        raise FairgateError(
            f"The probabilities of {name!r} must be numbers from 0 to 1 that add up to 1 in each "
            f"row. That fails in {counted(int(broken.sum()), 'row')}, first in row "
            f"{broken.argmax() + 1:,}. List a column for every group, and divide percentages by "
            "100."
        )
    chances[absent] = 0
    codes = np.where(absent, -1, chances.argmax(axis=1)).astype(np.int32)
    positions = np.arange(len(columns))
    targets = pd.DataFrame({name: list(columns)})
    return Attribute(name, codes, list(columns), targets, positions, membership=chances)


@dataclass(frozen=True, kw_only=True)
class SoftGrouping(Grouping):
    """Every row that counts has the code 0, and belongs to each group with some probability.

    Attributes:
        membership: Shaped (rows, groups). After the columns for `names` come those of the groups
            that are left out, which a fit still needs.
    """

    membership: Array

    def take(self, rows: Array) -> "SoftGrouping":
        return replace(self, **self._of_rows(rows), membership=self.membership[rows])

    def sizes(self) -> Array:
        """How many people each group is expected to have."""
        people = (self.codes >= 0) * (1.0 if self.counts is None else self.counts)
        expected: Array = (people @ self.membership)[: len(self.names)].round(6)
        return expected

    def without_small(self, least: int, why: str) -> Grouping:
        sizes, nobody = self.sizes(), np.empty(0, dtype=int)
        small = [
            LeftOut(f"{self.text_of(group)} is {why}", nobody, round(sizes[group]))
            for group in np.flatnonzero((sizes > 0) & (sizes < least)).tolist()
        ]
        return replace(self, left_out=(*self.left_out, *small))._only(sizes >= least)

    def _only(self, kept: Array) -> "SoftGrouping":
        order = np.r_[np.argsort(~kept, kind="stable"), len(kept) : self.membership.shape[1]]
        names = [name for name, keep in zip(self.names, kept, strict=True) if keep]
        codes = self.codes if names else np.full_like(self.codes, -1)
        return replace(self, codes=codes, names=names, membership=self.membership[:, order])


def intersect_softly(attributes: Sequence[Attribute], rows: int) -> SoftGrouping:
    """As `intersect`, where one of `attributes` is given as probabilities."""
    soft, *more = (one for one in attributes if one.membership is not None)
    if more:
        raise FairgateError(
            f"{listing(one.name for one in (soft, *more))} are each given as probabilities, which "
            "do not say how likely their intersections are. Measure one of them at a time."
        )
    assert soft.membership is not None
    known = intersect([one for one in attributes if one is not soft], rows)
    chances, groups = np.column_stack([soft.membership, soft.codes < 0]), [*soft.groups, MISSING]
    if len(known.names) * len(groups) > MAX_GROUPS:
        raise FairgateError(
            f"With probabilities, the limit is {MAX_GROUPS:,} groups. Name fewer attributes."
        )
    membership = np.zeros((rows, len(known.names), len(groups)))
    membership[np.arange(rows), known.codes] = chances
    names: list[Hashable] = groups
    if len(attributes) > 1:
        at = list(attributes).index(soft)
        keys = [name if isinstance(name, tuple) else (name,) for name in known.names]
        names = [(*key[:at], group, *key[at:]) for key in keys for group in groups]
    codes = np.zeros(rows, dtype=np.int32)
    titles = tuple(one.name for one in attributes)
    return SoftGrouping(titles, codes, names, membership=membership.reshape(rows, -1))
