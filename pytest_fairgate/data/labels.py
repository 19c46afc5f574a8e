"""The true outcomes of a table's rows, or of a part of them. They are read only when needed."""

from functools import cached_property
from typing import Any

import numpy as np

from pytest_fairgate.data.columns import Array, Column, as_numbers, distinct
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.data.tables import Table
from pytest_fairgate.errors import FairgateError, counted


class Labelled:
    """The side of a `Dataset` that is about its label.

    Attributes:
        positions: For a part of the rows, where they are in the table.
    """

    table: Table
    label: str | None
    missing: str
    positions: Array | None = None
    _whole: "Labelled | None" = None

    def take(self, per_row: Array) -> Array:
        """What is given for each row of the table, for the rows of this part."""
        return per_row if self.positions is None else per_row[self.positions]

    @cached_property
    def labels(self) -> tuple[Array, list[Any]]:
        """Each row's position among the distinct labels (−1 if missing), and those labels."""
        if self._whole is not None:
            return self.take(self._whole.labels[0]), self._whole.labels[1]
        codes, values = distinct(self._label_column())
        return codes, values.tolist()

    @cached_property
    def label_numbers(self) -> Array:
        """A regression's labels; NaN where one is missing."""
        if self._whole is not None:
            return self.take(self._whole.label_numbers)
        numbers = as_numbers(self._label_column())
        if (bad := ~np.isfinite(numbers) & ~self.unlabelled).any():
            raise FairgateError(
                f"In a regression the label {self.label!r} must hold numbers, and it does not in "
                f"{counted(int(bad.sum()), 'row')}, first in row {bad.argmax() + 1:,}."
            )
        return numbers

    @cached_property
    def unlabelled(self) -> Array:
        """Whether each row's label is missing."""
        if self._whole is not None:
            return self.take(self._whole.unlabelled)
        return self._label_column().isna().to_numpy()

    def with_labels(self, grouping: Grouping) -> Grouping:
        """`grouping` for a metric that needs every row's label."""
        unlabelled = self.unlabelled & (grouping.codes >= 0)
        if unlabelled.any() and self.missing != "drop":
            raise FairgateError(
                f"The label {self.label!r} is missing in {counted(int(unlabelled.sum()), 'row')}. "
                "Fill it in, or pass missing='drop' to leave them out of the metrics that need it."
                + " If a word such as None or NA is a class, list it in classes."
                * self.table.from_text
            )
        return grouping.without(unlabelled, f"{self.label} is missing")

    def _column(self, name: str) -> Column:
        return self.table.read([name])[name]

    def _label_column(self) -> Column:
        if self.label is None:
            raise FairgateError(
                "This needs the true outcomes, and the audit has no label. Name their column, "
                "as in label='income'."
            )
        return self._column(self.label)
