"""Which columns a counterfactual sets, and to what. None of this asks the model anything."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MOST_VALUES, Attribute, IndexLevel, offering
from pytest_fairgate.data.columns import Array, distinct_with_missing, with_values
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.counterfactuals import (
    changing_sets,
    counterfactuals,
    most_values,
)
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.swapped import Swapped, columns_set_by
from pytest_fairgate.data.ties import giveaways, tied_features
from pytest_fairgate.errors import counted
from pytest_fairgate.models.checks.probe import differing, try_on
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import same_inputs

_MOST_VALUES_TRIED = 16
_ROWS_TO_TELL = 200  # of fewer, a column may move none by chance


class Switching:
    def __init__(self, dataset: Dataset, classifier: Classifier) -> None:
        self._dataset, self._classifier = dataset, classifier
        self._offers: dict[tuple[Attribute, int], Attribute] = {}
        self._tied: dict[Attribute, list[str]] = {}
        self._untested: dict[tuple[Attribute, ...], Array] = {}

    def switched(
        self, attributes: Sequence[Attribute], values: int | None = None
    ) -> list[Attribute]:
        """Those of `attributes` that reach the model, each with its copies.

        One with cuts offers up to `values` values; by default, as many as a profile tries.
        """
        features = set(self._classifier.features)
        return [
            one
            for one in (self._offer(attribute, values) for attribute in attributes)
            if any(name in features or isinstance(name, IndexLevel) for name in columns_set_by(one))
        ]

    def sets(self, attributes: Sequence[Attribute]) -> list[tuple[Attribute, ...]]:
        """The attributes that CDS changes together, the smallest sets first."""
        # Alone, an attribute offers all that it can, even if it must offer less in company.
        alone = [(one,) for one in self.switched(attributes, MOST_VALUES)]
        together = self.switched(attributes, self._most_values(attributes))
        return [*alone, *(some for some in changing_sets(together) if some[1:])]

    def reserve(self, sets: Sequence[Sequence[Attribute]], more: int = 0) -> None:
        """Raise if the rows, their counterfactuals and `more` calls would pass `max_calls`."""

        def frames() -> Iterator[pd.DataFrame]:
            for span, rows in self._dataset.table.chunks(self._classifier.features):
                yield rows
                for changing in sets:
                    yield from (altered for _, altered in counterfactuals(changing, rows, span))

        if meter := self._classifier.model.meter:
            meter.reserve(map(self._classifier.encode, frames()), more)

    def untested(self, attributes: Sequence[Attribute]) -> Array:
        """Whether no counterfactual alters each row, as where it has no word to swap."""
        if not any(isinstance(one, Swapped) for one in attributes):
            return np.zeros(len(self._dataset), dtype=bool)
        if (key := tuple(attributes)) not in self._untested:
            features = self._classifier.features
            self._untested[key] = self._unaltered(self.switched(attributes), features)
        return self._untested[key]

    def _unaltered(self, switched: Sequence[Attribute], features: list[str]) -> Array:
        by_words = [one for one in switched if isinstance(one, Swapped)]
        same = np.full(len(self._dataset), 0 < len(by_words) == len(switched))
        for span, rows in self._dataset.table.chunks(features) if same.any() else ():
            for one in by_words:
                names = [name for name in columns_set_by(one) if name in rows]
                for owners, altered in counterfactuals([one], rows[names], span):
                    cells = (x.astype(str).to_numpy(na_value="") for x in (rows[names], altered))
                    same[span.start + owners] &= (next(cells)[owners] == next(cells)).all(axis=1)
        return same

    def notes(self, attributes: Sequence[Attribute]) -> list[str]:
        """What was not changed, and what was changed besides."""
        tried = {one.name: one for one in self.switched(attributes, self._most_values(attributes))}
        notes = []
        for attribute in attributes:
            name, one = attribute.name, tried.get(attribute.name)
            if one is None:
                notes.append(f"{name} is not a feature")
                continue
            if copies := [c for c in one.targets.columns if c not in attribute.targets.columns]:
                notes.append(f"{', '.join(map(str, copies))} restates {name}, and changed with it")
            telling = giveaways(one, self._dataset, self._left_by(one))
            notes += [
                f"{column} gives {name} away, and did not change with it" for column in telling
            ]
            notes += self._wordless(one) + self._mixed(one)
            if one.observed is not None and len(one.targets) < len(one.observed.values):
                counts = f"{len(one.targets):,} of the {len(one.observed.values):,}"
                notes.append(f"{counts} observed values of {name} were tried")
        return notes

    def _wordless(self, attribute: Attribute) -> list[str]:
        """Rows that count as tested because a column changes, although their words do not."""
        features = self._classifier.features
        texts = attribute.swappers if isinstance(attribute, Swapped) else ()
        read = [name for name in texts if name in features]
        if not read or not any(name in features for name in attribute.targets.columns):
            return []
        rows = int(self._unaltered([attribute], read).sum())
        note = f"in {counted(rows, 'row')} with no word to swap, only {attribute.name} changed"
        return [note] if rows else []

    def _mixed(self, attribute: Attribute) -> list[str]:
        """Rows with words that are not swapped, because they are not of the row's own group."""
        if not isinstance(attribute, Swapped):
            return []
        chunks = self._dataset.table.chunks(self._classifier.features)
        mixed = sum(int(attribute.has_others_words(rows, span).sum()) for span, rows in chunks)
        note = (
            f"in {counted(mixed, 'row')}, words of another {attribute.name} than the row's own "
            "were not swapped, so their effect is untested"
        )
        return [note] if mixed else []

    def _offer(self, attribute: Attribute, values: int | None) -> Attribute:
        offer = attribute if values is None else offering(attribute, values)
        key = attribute, len(offer.targets)
        if key not in self._offers:
            has_column = len(offer.targets.columns) > 0
            copied = has_column and with_copies(offer, self._dataset, self._left_by(offer))
            self._offers[key] = copied or offer
        return self._offers[key]

    def _left_by(self, attribute: Attribute) -> list[str]:
        """The features that the attribute's counterfactuals do not change."""
        moving = columns_set_by(attribute)
        return [name for name in self._classifier.features if name not in moving]

    def _most_values(self, attributes: Sequence[Attribute]) -> int:
        read = {one.name for one in self.switched(attributes)}
        return most_values([one for one in attributes if one.name in read])

    def _stale_copies(self, attributes: Sequence[Attribute]) -> list[str]:
        """Features such as `sex_Male` through which the model would still see the old value."""
        moving = {column for one in self.switched(attributes) for column in columns_set_by(one)}
        return [
            feature
            for attribute in attributes
            for feature in self._tied_to(attribute)
            if feature not in moving
        ]

    def _tied_to(self, attribute: Attribute) -> list[str]:
        if attribute not in self._tied:
            still = self._left_by(self._offer(attribute, None))
            if len(attribute.targets.columns):
                tied = tied_features(attribute, self._dataset, still)
            else:  # a column that tells the group of the words would contradict the new ones
                tied = giveaways(attribute, self._dataset, still)
            self._tied[attribute] = list(filter(self._is_used, tied))
        return self._tied[attribute]

    def _is_used(self, feature: str) -> bool:
        """A copy does no harm if the transform drops it, or derives it afresh."""
        _, rows = next(self._dataset.table.chunks(self._classifier.features))
        values = distinct_with_missing(self._dataset.table.read([feature])[feature])[1]
        encode = self._classifier.innermost_input
        inputs = encode(rows)
        tried = at_random(len(values), _MOST_VALUES_TRIED)
        others = (values.iloc[np.full(len(rows), at)] for at in tried)
        if all(same_inputs(inputs, encode(with_values(rows, {feature: one}))) for one in others):
            return False
        # Code that is handed the whole table need not read all of it.
        classifier = self._classifier
        if not classifier.guessed or classifier.model.meter or len(rows) < _ROWS_TO_TELL:
            return True
        dealt = with_values(rows, {feature: rows[feature].iloc[at_random(len(rows), len(rows))]})
        own, other = (try_on(classifier, one) for one in (rows, dealt))
        return own is None or other is None or bool(differing(own, other, slack=0).any())
