"""Trying a model on a few rows, before it is trusted with them all."""

import copy
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, distinct, with_values
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.row_hash import hash_cells
from pytest_fairgate.data.sampling import at_random, category_codes, covering
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter, Categories, as_table
from pytest_fairgate.models.checks.watching import Reading, Watch, reading
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.conforming import Conforming, Respelt
from pytest_fairgate.models.mentions import texts_in
from pytest_fairgate.models.randomness import seeded
from pytest_fairgate.models.runner import Runner

PROBE_ROWS = 48


def sample_of(dataset: Dataset, span: slice, rows: pd.DataFrame, chosen: Array) -> Array:
    """`chosen` positions in a chunk, with a row of each group and category that they lack."""
    attributes = dataset.attributes.values()
    groups = [(attribute.unpooled or attribute).codes[span] for attribute in attributes]
    return covering(chosen, [*groups, *category_codes(rows)], 2 * PROBE_ROWS)


def has_default_index(rows: pd.DataFrame) -> bool:
    """Whether the rows are labelled 0, 1, 2 and so on, which some transforms count on."""
    return rows.index.equals(pd.RangeIndex(len(rows)))


def try_on(
    classifier: Classifier,
    rows: pd.DataFrame,
    show: Callable[[Any], None] | None = None,
    runner: Runner | None = None,
) -> Array | None:
    """The model's finest outputs for `rows`, or those of `runner`; None if it refuses them.

    `show` gets its input.
    """
    runner = runner or classifier.model.scores or classifier.runner
    try:
        with seeded(0), warnings.catch_warnings(action="ignore"):
            inputs = classifier.transformed(rows)
            if show is not None:
                show(inputs)
            outputs = classifier.call(classifier.prepared(inputs, rows, runner), len(rows), runner)
    except FairgateError as error:
        if isinstance(error.__cause__, OSError):  # a service that is down is asked only once
            raise
        return None
    return None if pd.isna(outputs).all() else outputs


def differing(first: Array, second: Array, slack: float = 1e-6) -> Array:
    """Whether each row's outputs differ by more than `slack`."""
    if first.shape != second.shape:
        return np.ones(len(first), dtype=bool)
    if first.dtype.kind == second.dtype.kind == "f":
        close = np.isclose(first, second, rtol=0, atol=slack, equal_nan=True)
        return np.asarray(~close.all(axis=1))
    one, other = (np.where(pd.isna(x), "", x.astype(object)) for x in (first, second))
    return np.asarray((one != other).any(axis=1))


class Probe:
    """One classifier on one sample of rows: its outputs, and what each reader inside was given."""

    def __init__(
        self, classifier: Classifier, rows: pd.DataFrame, watch: Watch, positions: Array
    ) -> None:
        self.classifier, self.rows, self.watch = classifier, rows, watch
        self.positions = positions  # of the rows in the table
        self._ignored: dict[str, bool] = {}
        self.transformed: pd.DataFrame | None = None  # what the model is handed, if it is a table
        with watch.readings() as readings:
            self.outputs = try_on(classifier, rows, self._keep_transformed)
        self.readings: list[Reading] = readings
        self.calls = watch.calls
        if self.transformed is not None:
            self.readings.append(reading(classifier.model, self.transformed))

    def _keep_transformed(self, inputs: Any) -> None:
        table = as_table(inputs)
        self.transformed = None if table is None else table.copy()  # a model may edit its input

    @classmethod
    def of(cls, classifier: Classifier, dataset: Dataset) -> "Probe":
        span, rows = next(dataset.table.chunks(classifier.features))
        positions = sample_of(dataset, span, rows, at_random(len(rows), PROBE_ROWS))
        sample = rows.iloc[positions]
        sample = sample.reset_index(drop=True) if has_default_index(rows) else sample
        return cls(classifier, sample, Watch(), positions)

    def with_steps(
        self, before: Sequence[Conforming] = (), after: Sequence[Conforming] = ()
    ) -> "Probe":
        """The same rows through more transforms; itself if there are none."""
        if not before and not after:
            return self
        return Probe(
            self.classifier.with_steps(before, after), self.rows, self.watch, self.positions
        )

    @property
    def names_out(self) -> list[Any] | None:
        """What the last transform says that the columns of its array are."""
        last: Any = self.classifier.transforms[-1] if self.classifier.transforms else None
        try:
            names = getattr(last, "__self__", last).get_feature_names_out()
        except (AttributeError, ValueError):
            return None
        return [name.rpartition("__")[2] for name in names]

    def respelt(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some raw columns, with their values as the model is given them."""
        for step in self.classifier.transforms:
            if isinstance(step, Respelt):
                own = {name: new for name, new in step.spellings.items() if name in rows}
                rows = Respelt(own).transform(rows)
        return rows

    def ignores(self, feature: str) -> bool:
        """Whether giving each row another of the feature's values moves no output."""
        if feature not in self._ignored:
            others = self.other_values(feature)
            self._ignored[feature] = others is not None and self.same_for({feature: others})
        return self._ignored[feature]

    def other_values(self, feature: str) -> "Column | None":
        """For each row, another of the feature's values; None if it has only one."""
        codes, values = distinct(self.rows[feature])
        if len(values) < 2:
            return None
        others: Column = values.iloc[(codes + (len(values) + 1) // 2) % len(values)]
        return others

    def same_for(self, columns: Mapping[Any, Column]) -> bool:
        """Whether the outputs stay as they are with these columns in place of the rows' own."""
        moved = self.outputs_with(columns)
        return (
            moved is not None
            and self.outputs is not None
            and not differing(self.outputs, moved).any()
        )

    def outputs_with(self, columns: Mapping[Any, Column], rows: int | None = None) -> Array | None:
        """As `try_on`, with these columns in place of those of the first `rows` rows."""
        return try_on(self.classifier, with_values(self.rows.iloc[:rows], columns))

    def outputs_beside(
        self, columns: Mapping[Any, Column], runner: Runner | None = None
    ) -> Array | None:
        """As `try_on`, with these columns as further features."""
        wider = copy.copy(self.classifier)
        wider.features = [*wider.features, *columns]
        return try_on(wider, with_values(self.rows, columns), runner=runner)

    def outputs_handed(self, columns: Mapping[Any, Column]) -> Array | None:
        """As `try_on`, with these columns in place of those that the transforms return."""
        edited = copy.copy(self.classifier)
        edited.transforms = [*edited.transforms, lambda table: with_values(table, columns)]
        return try_on(edited, self.rows)

    def moved_in(self, outputs: Array | None) -> bool:
        """Whether the model took some other input, and gave some row another answer."""
        if outputs is None or self.outputs is None:
            return False
        return bool(differing(self.outputs, outputs).any())

    def inner_scores_with(self, columns: Mapping[Any, Column]) -> Array | None:
        """As `outputs_with`, from the first fitted model inside that gives scores."""
        with self.watch.readings() as readings:
            self.outputs_with(columns)
        for one in readings:
            model, rows = one.reader, len(one.table)
            if not (one.is_fitted and isinstance(model, Adapter) and (scores := model.scores)):
                continue
            unnamed = isinstance(one.table.columns, pd.RangeIndex)
            with suppress(FairgateError), warnings.catch_warnings(action="ignore"):
                inputs = scores.prepare(one.table.to_numpy() if unnamed else one.table, rows)
                if scores.kind(inputs, rows) != "labels":
                    return self.classifier.call(inputs, rows, scores)
        return None

    def first(self, rows: int) -> "Probe":
        """The same probe, for trying other values on fewer rows. Its readings stay whole."""
        fewer = copy.copy(self)
        fewer._sources, fewer.rows = self._sources, self.rows.iloc[:rows]
        fewer.transformed = None if self.transformed is None else self.transformed.iloc[:rows]
        fewer.outputs = None if self.outputs is None else self.outputs[:rows]
        return fewer

    def is_fitted_on(self, feature: str) -> bool:
        """Whether the model was fitted, or hands the feature as it is to something that was."""
        fitted = [one for one in self.readings if one.is_fitted]
        if any(one.reader.original is self.classifier.model.original for one in fitted):
            return True
        return feature in self.passed_on

    @cached_property
    def passed_on(self) -> set[Any]:
        """The features that reach something fitted as they are."""
        fitted = (one for one in self.readings if one.is_fitted)
        return {self.source_of(column) for one in fitted for _, column in one.table.items()}

    @cached_property
    def whole_tables(self) -> list[tuple[Reading, pd.DataFrame]]:
        """What each reader got of all the rows, even in batches, and so in any order."""
        size = len(self.positions)
        whole = [(one, one.named_table) for one in self.readings if len(one.table) == size]
        batches: dict[int, list[Reading]] = defaultdict(list)
        for one in self.readings:
            if len(one.table) < size:
                batches[id(one.reader)].append(one)
        return whole + [
            (some[0], pd.concat([one.named_table for one in some], ignore_index=True))
            for some in batches.values()
            if sum(len(one.table) for one in some) == size
        ]

    @property
    def lacking(self) -> list[str]:
        """The names that some reader was trained on, and goes without."""
        stated = ((one.stated.names or [], table) for one, table in self.whole_tables)
        return [name for names, table in stated for name in names if name not in table]

    @cached_property
    def texts(self) -> set[str]:
        """Those that the model and its transforms hold."""
        model = self.classifier.model
        own = model.meter.function if model.meter else model.original
        return texts_in(own, *self.classifier.transforms)

    def source_of(self, column: Column) -> Any:
        """The feature whose values `column` holds, apart from missing ones; else None."""
        return self._sources.find(column)

    @cached_property
    def statements(self) -> list[tuple[Any, Column, tuple[int, Any], Categories]]:
        """Each stated column: the feature that it is, if any, its values, a key, its categories."""
        return [
            (
                self.source_of(one.table[name]),
                one.table[name],
                (id(one.reader.original), name),
                stated,
            )
            for one in self.readings
            for name, stated in one.stated.categories.items()
        ]

    @cached_property
    def _sources(self) -> "Sources":
        return Sources(self.respelt(self.rows))


class Sources:
    """Tells, by its values, which column of a table some other column is."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table
        self._hashes = np.array([hash_cells(column) for _, column in table.items()])
        self._missing = table.isna().to_numpy().T

    def find(self, column: Column) -> Any:
        if len(column) != len(self._table):
            return None
        same = ((self._hashes == hash_cells(column)) | self._missing).all(axis=1)
        found = self._table.columns[same & ~self._missing.all(axis=1)].tolist()
        return column.name if column.name in found else found[0] if len(found) == 1 else None
