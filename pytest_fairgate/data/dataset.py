"""A table together with the roles of its columns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute, read_attribute
from pytest_fairgate.data.columns import Array, distinct
from pytest_fairgate.data.groups import Grouping, intersect
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.tables import Table, open_table
from pytest_fairgate.data.tables.base import MemoryTable
from pytest_fairgate.data.tables.outcomes import with_outcomes
from pytest_fairgate.errors import FairgateError, counted, require_known, unknown


class Dataset:
    """Rows with their protected attributes, labels and weights, and the rules for leaving out.

    Args:
        other_columns: Further columns that the audit names, such as its features.
        prediction: The column of recorded decisions. Like the label it holds outcomes, so a word
            such as NA in a text file is a missing value there.
        named_classes: The classes that the user has named, which are never taken for missing.
    """

    table: Table
    protected: list[Protected]
    attributes: dict[str, Attribute]
    label: str | None
    weight: str | None
    weights: Array | None
    missing: str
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
        min_group_size: int = 0,
        other_columns: Sequence[str] = (),
        prediction: str | None = None,
        named_classes: Sequence[Any] = (),
    ) -> None:
        roles: list[str] = [column for attribute in protected for column in attribute.columns]
        roles += [column for column in (label, weight, prediction) if column is not None]
        named = [*roles, *other_columns]
        self.table = open_table(source, named)
        self.require_columns(named)
        self._require_single_values(roles)
        for column in {label, prediction}:
            if column is not None:
                self.table = with_outcomes(self.table, column, named_classes)
        self._named_columns, self._named_classes = named, named_classes
        self.protected = list(protected)
        self.label, self.weight = label, weight
        self.missing, self.min_group_size = missing, min_group_size
        self.attributes = {
            attribute.name: read_attribute(attribute, self.table.read(attribute.columns))
            for attribute in protected
        }
        self.weights = None if weight is None else self._read_weights(weight)

    def __len__(self) -> int:
        return len(self.table)

    def with_rows(self, source: Any) -> "Dataset":
        """Other rows, such as training data, with the same roles."""
        return Dataset(
            open_table(source, self._named_columns),
            self.protected,
            label=self.label,
            weight=self.weight,
            missing=self.missing,
            min_group_size=self.min_group_size,
            named_classes=self._named_classes,
        )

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
        grouping = intersect(attributes, len(self))
        if self.missing == "drop":
            for attribute in attributes:
                grouping = grouping.without(attribute.codes < 0, f"{attribute.name} is missing")
        if self.min_group_size and not keep_small:
            grouping = grouping.without_small(self.min_group_size)
        return grouping.compact()

    @cached_property
    def labels(self) -> tuple[Array, list[Any]]:
        """Each row's position among the distinct labels (−1 if missing), and those labels."""
        if self.label is None:
            raise FairgateError(
                "This needs the true outcomes, and the audit has no label. Name their column, "
                "as in label='income'."
            )
        codes, values = distinct(self.table.read([self.label])[self.label])
        return codes, values.tolist()

    def with_labels(self, grouping: Grouping) -> Grouping:
        """`grouping` for a metric that needs every row's label."""
        unlabelled = (self.labels[0] < 0) & (grouping.codes >= 0)
        if unlabelled.any() and self.missing != "drop":
            raise FairgateError(
                f"The label {self.label!r} is missing in {counted(int(unlabelled.sum()), 'row')}. "
                "Fill it in, or pass missing='drop' to leave them out of the metrics that need it."
                + " If a word such as None or NA is a class, list it in classes."
                * self.table.from_text
            )
        return grouping.without(unlabelled, f"{self.label} is missing")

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

    def _read_weights(self, name: str) -> Array:
        numbers = pd.to_numeric(self.table.read([name])[name], errors="coerce")
        weights: Array = numbers.to_numpy(dtype=float, na_value=np.nan)
        bad = ~np.isfinite(weights) | (weights < 0)
        if bad.any():
            raise FairgateError(
                f"The weight {name!r} is missing, negative or not a number in "
                f"{counted(int(bad.sum()), 'row')}. Give every row a weight of 0 or more."
            )
        if not weights.any():
            raise FairgateError(f"The weight {name!r} is 0 in every row; nothing can be measured.")
        return weights
