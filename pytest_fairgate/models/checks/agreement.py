"""The one step that makes a model's input agree with its training, or refuses it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from pytest_fairgate.data.columns import is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.arrival import require_right_arrival
from pytest_fairgate.models.checks.blanks import require_known_blanks
from pytest_fairgate.models.checks.categories import CategoryCheck
from pytest_fairgate.models.checks.classes import require_inner_order
from pytest_fairgate.models.checks.dummies import require_dummies_set
from pytest_fairgate.models.checks.erasure import require_nothing_erased
from pytest_fairgate.models.checks.metered import before_a_pass, follow_signs, on_real_rows_only
from pytest_fairgate.models.checks.missing_values import require_missing_as_trained
from pytest_fairgate.models.checks.order import arranged, guessed_order, require_order
from pytest_fairgate.models.checks.other_codes import require_known_codes, require_known_spellings
from pytest_fairgate.models.checks.other_units import require_known_units
from pytest_fairgate.models.checks.own_words import require_own_words
from pytest_fairgate.models.checks.probe import Probe, Sources, differing
from pytest_fairgate.models.checks.resolution import require_known_resolution
from pytest_fairgate.models.checks.spelling import tidying_undone
from pytest_fairgate.models.checks.stand_ins import (
    constant_notes,
    require_no_fallback,
    require_nothing_withheld,
    require_own_names,
)
from pytest_fairgate.models.checks.unfilled import unfilled_notes
from pytest_fairgate.models.checks.watching import Reading
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.conforming import Typed

_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|key|no|number))$|[a-z]I[dD]$")


class Agreement:
    """Raises unless the rows can be given to the model as it was trained to take them.

    Attributes:
        classifier: The given one, with whatever steps bring that about.
        sample: The few rows on which that was tried.
        notes: What was changed or guessed, and what the model has not seen.
    """

    def __init__(self, classifier: Classifier, dataset: Dataset) -> None:
        self.notes: list[str] = []
        self._categories, self._dataset = CategoryCheck(dataset, self.notes), dataset
        with on_real_rows_only(classifier, dataset):
            probe = self._agreed(classifier, dataset)
        self._probe, self.classifier, self.sample = probe, probe.classifier, probe.rows

    def _agreed(self, classifier: Classifier, dataset: Dataset) -> Probe:
        categories = self._categories
        probe = Probe.of(classifier, dataset)
        probe = probe.with_steps(before=arranged(probe.readings, probe.rows))
        probe = probe.with_steps(before=categories.respelling(probe))
        if classifier.transforms:
            probe = probe.with_steps(after=arranged(probe.readings, probe.transformed))
        probe = probe.with_steps(after=_typed(probe))
        # A step that refused its input may have hidden the encoders behind it.
        probe = probe.with_steps(before=categories.respelling(probe))
        stated = categories.stated_features(probe)
        probe = probe.with_steps(before=tidying_undone(probe, dataset, stated, self.notes))
        categories.check_features(probe)
        if probe.outputs is not None:
            self._require_fit(probe.readings, probe)
            require_nothing_erased(probe, dataset)
            require_dummies_set(probe, dataset)
            require_no_fallback(probe)
            require_nothing_withheld(probe, dataset)
            require_inner_order(probe)
            require_known_codes(probe, dataset, stated)
            require_known_units(probe, dataset)
            require_known_resolution(probe)
            require_missing_as_trained(probe, dataset)
            require_known_blanks(probe, dataset)
            require_right_arrival(probe, dataset.attributes)
            require_known_spellings(probe, dataset.attributes)
            require_own_names(probe, dataset)
            require_own_words(probe, dataset, stated)
            self.notes += constant_notes(probe, dataset) + unfilled_notes(probe, dataset)
        self.notes += guessed_order(probe)
        return probe

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around each run on the audit's rows, for whatever a few of them could not show."""
        refused_few = self._probe.outputs is None
        if not refused_few and not self._categories.has_derived_columns:
            yield
            return
        with self._probe.watch.readings() as readings:
            yield
        self._categories.count_derived(readings, all_of_them=refused_few)
        self._require_fit(readings if refused_few else [], self._probe)

    def answers_by_id(self) -> bool:
        """Whether the model ignores all but the rows' ids, as a cache of its answers does."""
        with before_a_pass(self._probe, self._dataset, self.notes) as probe:
            rows, outputs = probe.rows, probe.outputs
            others = {name: rows[name].iloc[::-1] for name in rows if not _ID.search(str(name))}
            varies = outputs is not None and differing(outputs, outputs[::-1]).any()
            return bool(varies) and probe.same_for(others)

    def finish(self) -> None:
        """Call once all rows have run."""
        self._categories.check_derived()
        follow_signs(self._probe, self._dataset)

    def _require_fit(self, readings: list[Reading], probe: Probe) -> None:
        for one in readings:
            _require_types(one)
            if (note := require_order(one, probe)) and note not in self.notes:
                self.notes.append(note)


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
