"""Comparing the values that a model is given with the categories that it knows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import plain_spelling
from pytest_fairgate.data.columns import Column, distinct
from pytest_fairgate.data.copies import fixed_by
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.tables.tidying import MISSING_TO_PANDAS
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.models.adapters.base import Categories
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.checks.watching import Reading
from pytest_fairgate.models.conforming import Respelt
from pytest_fairgate.models.names import mean_the_same
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

MOST_UNSEEN = 0.05  # the share of a column's rows from which unseen categories are refused
_MANY_CATEGORIES = 100  # of so many, as of postcodes, any new rows have some that are unseen


class CategoryCheck:
    """A feature that reaches an encoder as it is can be respelt; a derived column only checked."""

    def __init__(self, dataset: Dataset, notes: list[str]) -> None:
        self._dataset, self._notes = dataset, notes
        self._protected = {one.name for one in dataset.protected if one.cuts is None}
        self._counts: dict[str, Counter[Any]] = {}
        self._respelt: set[str] = set()
        self._derived: dict[tuple[int, Any], tuple[Any, Categories, Counter[Any]]] = {}

    @property
    def has_derived_columns(self) -> bool:
        return bool(self._derived)

    def stated_features(self, probe: Probe) -> set[str]:
        """The features whose categories some reader states."""
        return {feature for feature, *_ in probe.statements if feature is not None}

    def respelling(self, probe: Probe) -> list[Respelt]:
        """Turns values that differ from a known one only in padding, case or type into that one."""
        known: dict[str, list[Any]] = defaultdict(list)
        for feature, _, _, stated in probe.statements:
            if feature is not None and feature not in self._respelt:
                known[feature] += stated.known or []
        spellings = {name: self._twins(name, values) for name, values in known.items() if values}
        spellings = {name: twins for name, twins in spellings.items() if twins}
        if spellings:
            self._respelt.update(spellings)
            self._notes.append(
                f"the values of {listing(spellings)} were given to the model as they were spelt "
                "in its training"
            )
        return [Respelt(spellings)] if spellings else []

    def check_features(self, probe: Probe) -> None:
        """Raise if features hold too much that is unseen, and note which columns are derived."""
        for feature, column, key, stated in probe.statements:
            if stated.known is None:
                continue
            if feature is None or _is_converted(
                column, probe.respelt(probe.rows[[feature]])[feature]
            ):
                self._derived[key] = self._name_of(column, probe), stated, Counter()
            else:
                self._require_words_kept(feature, probe, stated.known)
                self._judge(feature, self._as_given(probe, feature), stated)

    def count_derived(self, readings: list[Reading], *, all_of_them: bool) -> None:
        """With `all_of_them`, also the columns that the few rows of the probe never reached."""
        for one in readings:
            for column, stated in one.stated.categories.items():
                key = id(one.reader.original), column
                if all_of_them and stated.known is not None:
                    self._derived.setdefault(key, (column, stated, Counter()))
                if key in self._derived:
                    self._derived[key][2].update(_value_counts(one.table[column]))

    def check_derived(self) -> None:
        for name, stated, counts in self._derived.values():
            self._judge(name, counts, stated)

    def _require_words_kept(self, feature: str, probe: Probe, known: list[Any]) -> None:
        """pandas reads a category such as "None" as a missing value."""
        counts = self._values(feature)
        words = [one for one in known if one in MISSING_TO_PANDAS and one not in counts]
        given = [column for source, column, *_ in probe.statements if source == feature]
        lost = [word for word in words if not any(column.isin([word]).any() for column in given)]
        if lost and counts[None] >= MOST_UNSEEN * counts.total():
            raise FairgateError(
                f"{feature!r} is missing in {counted(counts[None], 'row')}, and never holds "
                f"{listing(lost)}, which the model knows as a category. It would be blind to that, "
                "and could look fairer than it is. Read the file with keep_default_na=False, or "
                "give its path."
            )

    def _name_of(self, derived: Column, probe: Probe) -> Any:
        """The protected column that `derived` only recodes, if any; else its own name."""
        for name in self._protected.intersection(probe.rows.columns):
            if len(derived) == len(probe.rows):
                keys, codes = distinct(probe.rows[name])[0], distinct(derived)[0]
                if fixed_by(keys, codes) is not None:
                    return name
        return derived.name

    def _values(self, feature: str) -> Counter[Any]:
        if feature not in self._counts:
            self._counts[feature] = Counter()
            for _, rows in self._dataset.table.chunks([feature]):
                self._counts[feature].update(_value_counts(rows[feature]))
        return self._counts[feature]

    def _as_given(self, probe: Probe, feature: str) -> Counter[Any]:
        counts, given = self._values(feature), Counter[Any]()
        spelt = probe.respelt(pd.Series(list(counts), dtype=object).to_frame(feature))[feature]
        for value, count in zip(spelt.tolist(), counts.values(), strict=True):
            given[None if pd.isna(value) else value] += count
        return given

    def _twins(self, feature: str, known: list[Any]) -> dict[Any, Any]:
        exact, alike = set(known), defaultdict(set)
        for value in exact:
            # A column of codes with a gap in it becomes "1.0" when it is turned into text.
            for spelt in {plain_spelling(value), plain_spelling(value).removesuffix(".0")}:
                alike[spelt].add(value)
        tidyings = self._dataset.table.tidyings
        written = {one.kind: one.as_written for one in tidyings if one.column == feature}
        twins: dict[Any, Any] = {}
        for value in self._values(feature).keys() - exact - {None}:
            if value in written.get("missing", ()):
                twins[value] = np.nan
            elif (code := written.get("text", {}).get(value)) and code in exact:
                twins[value] = code
            elif len(alike[plain_spelling(value)]) == 1:
                (twins[value],) = alike[plain_spelling(value)]
        return twins

    def _judge(self, column: Any, counts: Mapping[Any, int], stated: Categories) -> None:
        known = stated.known or []
        unseen = _unseen(counts, known)
        on_purpose = stated.chosen and counts.keys() >= set(known)
        if on_purpose and column in self._protected:  # one group may be the one with no column
            twins = (mean_the_same(value, one) for value in unseen for one in known)
            on_purpose = len(unseen) == 1 and not any(twins)
        if not unseen or on_purpose:
            return
        name = repr(column) if isinstance(column, str) else f"Column {column} of an encoder's input"
        rows = sum(unseen.values())
        total, protected = sum(counts.values()), column in self._protected
        share, most = rows / total, max(unseen.values())
        # A group that is left out, or that the model was too coarse to keep, is no misspelling.
        # Where rows stand for counts of people, few of them may be a large group.
        is_large = most >= self._dataset.min_group_size or self._dataset.counts is not None
        matters = protected and is_large and not stated.only_common
        long_tail = len(known) >= _MANY_CATEGORIES and most < MOST_UNSEEN * total and share < 0.5
        if not matters and (share < MOST_UNSEEN or long_tail):
            note = f"{name} has values that the model has not seen in {counted(rows, 'row')}"
            self._notes += [] if note in self._notes else [note]
            return
        named = [value for value in unseen if protected or unseen[value] >= FEWEST_ROWS_TO_NAME]
        knows = f": it knows {listing(known)}" if named and 0 < len(known) <= 30 else ""
        raise FairgateError(
            f"{name} holds {listing(named) or 'values'} in {counted(rows, 'row')} ({share:.1%}), "
            f"which the model was not trained on{knows}. It would be blind to them, and could "
            "look fairer than it is. Spell them as in training, or train it on those values."
        )


def _is_converted(column: Column, feature: Column) -> bool:
    """Whether `column` has the values of `feature` in another type, such as '1.0' for 1."""
    pairs = zip(column.tolist(), feature.tolist(), feature.notna(), strict=True)
    return any(present and given != own for given, own, present in pairs)


def _value_counts(column: Column) -> dict[Any, int]:
    """Missing values are counted under None."""
    counts = column.value_counts()
    found = dict(zip(counts.index.tolist(), counts.tolist(), strict=True))
    found[None] = len(column) - int(counts.sum())
    return {value: count for value, count in found.items() if count}


def _unseen(counts: Mapping[Any, int], known: list[Any]) -> dict[Any, int]:
    seen = {None, *known}
    return {value: count for value, count in counts.items() if value not in seen}
