"""The one step that makes a model's input agree with its training, or refuses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from pytest_fairgate.data.columns import is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.categories import CategoryCheck
from pytest_fairgate.models.checks.probe import Probe, Sources
from pytest_fairgate.models.checks.spelling import require_known_spelling, tidying_undone
from pytest_fairgate.models.checks.watching import Reading
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.conforming import Arranged, Typed
from pytest_fairgate.models.names import match_names


class Agreement:
    """Raises unless the rows can be given to the model as it was trained to take them.

    Attributes:
        classifier: The given one, with whatever steps bring that about.
        sample: The few rows on which that was tried.
        notes: What was changed or guessed, and what the model has not seen.
    """

    def __init__(self, classifier: Classifier, dataset: Dataset) -> None:
        self.notes: list[str] = []
        self._categories = categories = CategoryCheck(dataset, self.notes)
        probe = Probe.of(classifier, dataset)
        probe = probe.with_steps(before=_arranged(probe.readings, probe.rows))
        probe = probe.with_steps(before=categories.respelling(probe))
        if classifier.transforms:
            probe = probe.with_steps(after=_arranged(probe.readings, probe.transformed))
        probe = probe.with_steps(after=_typed(probe))
        # A step that refused its input may have hidden the encoders behind it.
        probe = probe.with_steps(before=categories.respelling(probe))
        stated = categories.stated_features(probe)
        probe = probe.with_steps(before=tidying_undone(probe, dataset, stated, self.notes))
        categories.check_features(probe)
        if probe.outputs is not None:  # else the model's own error is about to be shown
            for one in probe.readings:
                _require_order(one, probe)
                _require_types(one)
            require_known_spelling(probe, dataset, stated)
        self.notes += _guessed_order(probe)
        self._probe, self.classifier, self.sample = probe, probe.classifier, probe.rows

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around each run on the audit's rows, for categories that exist only inside the model."""
        if not self._categories.has_derived_columns:
            yield
            return
        with self._probe.watch.readings() as readings:
            yield
        self._categories.count_derived(readings)

    def finish(self) -> None:
        """Call once all rows have run."""
        self._categories.check_derived()


def _arranged(readings: list[Reading], table: pd.DataFrame | None) -> list[Arranged]:
    """Where `table` reaches a reader as it is, the names and the order that this reader states."""
    for one in readings if table is not None else ():
        columns, names = list(one.table.columns), one.stated.names
        if names and table is not None and columns == list(table.columns) != names:
            found = match_names(names, columns)
            rest = [column for column in columns if column not in found.values()]
            renamed = {column: name for name, column in found.items()}
            if len(renamed) == len(names) and (not rest or list(found) != list(found.values())):
                return [Arranged(renamed | dict(zip(rest, rest, strict=True)))]
            return []
        if names and table is not None and columns == list(table.columns):
            return []  # the outermost reader has its way, and arranges things for those inside
    return []


def _typed(probe: Probe) -> list[Typed]:
    """The types that readers want, for the columns that reach them from the last transform."""
    table = probe.transformed
    if table is None:
        return []
    categories: dict[Any, list[Any]] = {}
    numbers = []
    sources = None
    for one in probe.readings:
        for column, known in _mistyped(one):
            sources = sources or Sources(table)
            name = sources.find(one.table[column])
            if name is not None and known is not None:
                categories.setdefault(name, known)
            elif name is not None and column in one.stated.numbers:
                numbers.append(name)
    return [Typed(categories, numbers)] if categories or numbers else []


def _mistyped(one: Reading) -> Iterator[tuple[Any, list[Any] | None]]:
    """Each column whose type could be misread, with the categories that it should have."""
    for name, stated in one.stated.categories.items():
        dtype = one.table[name].dtype
        has = dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else None
        if stated.typed and (has is None or (has and stated.known not in (None, has))):
            yield name, stated.known
    for name in one.stated.numbers:
        dtype = one.table[name].dtype
        if isinstance(dtype, pd.CategoricalDtype) and is_numeric(pd.Series(dtype.categories)):
            yield name, None


def _require_types(one: Reading) -> None:
    for name, _ in _mistyped(one):
        is_category = isinstance(one.table[name].dtype, pd.CategoricalDtype)
        if name in one.stated.numbers:
            raise FairgateError(
                f"The model was trained with {name!r} as numbers, and would read its categories "
                "by their codes. Give it the column as numbers."
            )
        if not is_category:
            raise FairgateError(
                f"The model was trained with {name!r} as a category, and would take its values "
                "for codes. Give the column pandas' category type, with the categories that it "
                "had in training."
            )


def _require_order(one: Reading, probe: Probe) -> None:
    names, given = one.stated.names, list(one.table.columns)
    if not names or not one.stated.by_position or len(names) != len(given):
        return
    if isinstance(one.table.columns, pd.RangeIndex):
        # An array has no names, but a column that is still a feature can be told by its values.
        expected = match_names(names, probe.rows.columns)
        for at, name in enumerate(names):
            source = (
                probe.source_of(one.table[at].rename(expected[name])) if name in expected else None
            )
            given[at] = source if source in expected.values() else name
    if list(match_names(names, given).values()) != given:
        raise FairgateError(
            f"The model was trained on the columns {listing(names, most=30)}, and takes them by "
            f"position, but it is given {listing(given, most=30)}. Make features, or the "
            "transform, give those columns in that order."
        )


def _guessed_order(probe: Probe) -> list[str]:
    features = probe.classifier.features
    if not probe.classifier.guessed or len(features) < 2:
        return []
    for one in probe.readings:
        unnamed = one.stated.by_position and not one.stated.names
        if unnamed and one.table.shape == probe.rows.shape:
            ends = [probe.source_of(one.table.iloc[:, at].rename(features[at])) for at in (0, -1)]
            if ends == [features[0], features[-1]]:
                return [
                    "the model has no column names, so their order was guessed from the table: "
                    f"{listing(features, most=30)}. List them in features, as in its training"
                ]
    return []
