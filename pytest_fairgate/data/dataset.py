"""A table together with the roles of its columns."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from pytest_fairgate.data.attributes import Attribute, read_attribute, with_reference
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import Grouping, intersect
from pytest_fairgate.data.labels import Labelled
from pytest_fairgate.data.membership import intersect_softly, read_membership
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.roles import read_counts, read_queries, read_weights
from pytest_fairgate.data.strata import Strata, read_strata
from pytest_fairgate.data.swapped import read_swapped
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.data.tables.base import MemoryTable
from pytest_fairgate.data.tables.outcomes import with_outcomes
from pytest_fairgate.errors import FairgateError, counted, require_known, unknown


class Dataset(Labelled):
    """Rows with their protected attributes, labels and weights, and the rules for leaving out.

    Args:
        other_columns: Further columns that the audit names, such as its features.
        prediction: The column of recorded decisions. Like the label it holds outcomes, so a word
            such as NA in a text file is a missing value there.
        named_classes: The classes that the user has named, which are never taken for missing.

    Attributes:
        weights: Each row's weight times its count; None if there is neither.
        counts: How many people each row stands for; None if that is one.
        min_group_size: In people, also where it was given as a share.
        strata: Those of `within` and of `adjust_for`, under the names of these options.
    """

    protected: list[Protected]
    attributes: dict[str, Attribute]
    weight: str | None
    weights: Array | None
    counts: Array | None
    queries: Array | None
    strata: dict[str, Strata]
    min_group_size: int
    _named_columns: Sequence[str]
    _named_classes: Sequence[Any]

    def __init__(
        self,
        source: Any,
        protected: Sequence[Protected],
        *,
        label: str | None = None,
        weight: str | None = None,
        missing: str = "group",
        min_group_size: float = 0,
        count: str | None = None,
        query: str | None = None,
        within: str | None = None,
        adjust_for: str | None = None,
        other_columns: Sequence[str] = (),
        prediction: str | None = None,
        named_classes: Sequence[Any] = (),
    ) -> None:
        roles: list[str] = [column for one in protected for column in one.required_columns]
        self._further = {"count": count, "query": query, "within": within, "adjust_for": adjust_for}
        roles += [
            one for one in (label, weight, prediction, *self._further.values()) if one is not None
        ]
        named = [*roles, *other_columns]
        self.table = open_table(source, named).answering_to(
            [*named, *(one.name for one in protected if one.swap)]
        )
        self.require_columns(named)
        self._require_single_values(roles)
        for column in {label, prediction}:
            if column is not None:
                self.table = with_outcomes(self.table, column, named_classes)
        self._named_columns, self._named_classes = named, named_classes
        self.protected = list(protected)
        self.label, self.weight, self.count, self.missing = label, weight, count, missing
        self.attributes = {one.name: self._attribute(one) for one in protected}
        self.counts = None if count is None else read_counts(self._column(count))
        self.weights = self.counts
        if weight is not None:
            self.weights = read_weights(self._column(weight), self.counts)
        self.queries = None if query is None else read_queries(self._column(query))
        self.strata = {
            option: read_strata(
                option,
                self._column(column),
                np.ones(len(self)) if self.counts is None else self.counts,
                drop_missing=missing == "drop",
            )
            for option, column in (("within", within), ("adjust_for", adjust_for))
            if column is not None
        }
        self._size_as_given = min_group_size
        scale = self.people if min_group_size < 1 else 1
        self.min_group_size = math.ceil(Fraction(str(min_group_size)) * scale)

    def __len__(self) -> int:
        return len(self.table if self.positions is None else self.positions)

    def with_rows(self, source: Any) -> "Dataset":
        """Other rows, such as training data, with the same roles."""
        return Dataset(
            open_table(source, self._named_columns),
            self.protected,
            label=self.label,
            weight=self.weight,
            missing=self.missing,
            min_group_size=self.min_group_size and self._size_as_given,
            named_classes=self._named_classes,
            count=self.count,
            query=self._further["query"],
            within=self._further["within"],
            adjust_for=self._further["adjust_for"],
        )

    def part(self, positions: Array) -> "Dataset":
        """Some of the rows, to be counted by themselves. `table` and `attributes` stay whole."""
        part = copy.copy(self)
        part.positions, part._whole = positions, self
        for name in ("weights", "counts", "queries"):
            setattr(part, name, None if (own := getattr(self, name)) is None else own[positions])
        part.strata = {
            option: replace(one, codes=one.codes[positions]) for option, one in self.strata.items()
        }
        for name in ("labels", "label_numbers", "unlabelled"):
            vars(part).pop(name, None)
        return part

    @property
    def people(self) -> int:
        """How many people the rows stand for."""
        return len(self) if self.counts is None else int(self.counts.sum())

    def require_columns(self, names: Sequence[str]) -> None:
        present = set(self.table.columns)
        for name in names:
            if isinstance(name, list | dict) or name not in present:
                raise unknown("column", name, self.table.columns)

    def select(self, names: Sequence[Any]) -> list[Attribute]:
        """The named protected attributes; all of them if none is named."""
        names = [name.name if isinstance(name, Protected) else name for name in names]
        for name in names:
            require_known("protected attribute", name, self.attributes)
        return [self.attributes[name] for name in dict.fromkeys(names or self.attributes)]

    def grouping(self, attributes: Sequence[Attribute], *, keep_small: bool = False) -> Grouping:
        """The groups of `attributes`, less what the user asked to leave out."""
        if self.positions is not None:
            attributes = [one.of_rows(self.positions) for one in attributes]
        is_soft = any(one.membership is not None for one in attributes)
        grouping = (intersect_softly if is_soft else intersect)(attributes, len(self))
        grouping = replace(grouping, counts=self.counts, reference=_reference_of(attributes))
        if self.counts is not None:
            grouping = replace(grouping, codes=np.where(self.counts > 0, grouping.codes, -1))
        if self.missing == "drop":
            holders: list[Attribute | Strata] = [*attributes, *self.strata.values()]
            for one in holders:
                grouping = grouping.without(one.codes < 0, f"{one.name} is missing")
        if self.min_group_size and not keep_small:
            grouping = grouping.without_small(self.min_group_size, self.too_small)
        return grouping.compact()

    @property
    def too_small(self) -> str:
        """Why a group of fewer people than `min_group_size` is left out."""
        as_rows = f", or {counted(self.min_group_size, 'row')}" if self._size_as_given < 1 else ""
        return f"under min_group_size={self._size_as_given}{as_rows}"

    def with_weight(self, per_row: Array) -> Array:
        """`per_row` for the rows that count, which those of weight 0 do not."""
        return per_row if self.weights is None else per_row[self.weights > 0]

    def _require_single_values(self, names: Sequence[str]) -> None:
        for name in names if isinstance(self.table, MemoryTable) else ():
            if isinstance(self.table.read([name])[name].iloc[0], np.ndarray | list):
                raise FairgateError(
                    f"{name!r} holds several values in each row, and must hold one. If the data "
                    "yields batches, give single rows; if the column is one-hot, give the value "
                    "that it stands for."
                )

    def _attribute(self, protected: Protected) -> Attribute:
        names = dict.fromkeys([*protected.required_columns, *protected.columns])
        columns = self.table.read([name for name in names if name in self.table.columns])
        attribute: Attribute
        if protected.swap is not None:
            attribute = read_swapped(protected, protected.swap, columns)
        elif protected.probabilities is None:
            attribute = read_attribute(protected, columns)
        else:
            attribute = read_membership(protected.name, protected.probabilities, columns)
        return with_reference(attribute, protected.reference)


def _reference_of(attributes: Sequence[Attribute]) -> Any:
    """The intersection of the attributes' reference groups, if each has one."""
    groups = tuple(one.reference for one in attributes)
    if not groups or None in groups:
        return None
    return groups if len(groups) > 1 else groups[0]
