"""Which rows' decisions change when only their protected attributes do."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, distinct, distinct_with_missing, with_values
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals, per_row
from pytest_fairgate.errors import listing
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.models.nested import same_inputs
from pytest_fairgate.progress import Progress

_CURE = (
    "If the model reads it under another name, derive that column in transform, or declare the "
    "columns with Protected(..., one_hot=[...])"
)


class Counterfactuals:
    """Tries each counterfactual once, however many gates need it."""

    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes = outcomes
        self._dataset, self._classifier = outcomes.dataset, outcomes.classifier
        self._changed: dict[frozenset[Attribute], Array] = {}

    def read_by_model(self, attributes: Sequence[Attribute]) -> list[Attribute]:
        """Those of `attributes` that are among the features."""
        features = set(self._classifier.features)
        return [one for one in attributes if features.intersection(one.targets.columns)]

    def changed(self, attributes: Sequence[Attribute]) -> Array:
        """Whether each row's decision changes under some counterfactual of `attributes`."""
        attributes = self.read_by_model(attributes)
        progress = Progress("trying counterfactuals", per_row(attributes) * len(self._dataset))
        changed = np.zeros(len(self._dataset), dtype=bool)
        for changing in changing_sets(attributes):
            key = frozenset(changing)
            if key not in self._changed:
                self._changed[key] = self._try(changing, progress)
            changed |= self._changed[key]
        return changed

    def why_unmeasurable(self, attributes: Sequence[Attribute]) -> str | None:
        """Why a CDS of 0 would prove nothing, if it would not."""
        names = listing(attribute.name for attribute in attributes)
        if self._classifier.recorded:
            return "the audit has recorded decisions, and no model to ask about other rows"
        if all(len(set(attribute.target_groups)) < 2 for attribute in attributes):
            return f"{names} has only one group, so there is no other value to try"
        if copies := self._stale_copies(attributes):
            return f"{listing(copies)} restates {names} and would not change with it. {_CURE}"
        read = self.read_by_model(attributes)
        if self.changed(attributes).any():
            return None
        if not any(self._reaches(self._classifier.encode, one) for one in read):
            return f"changing {names} never changes the model's input. {_CURE}"
        # A pipeline may rightly drop the attribute, but not while it keeps a copy by any name.
        inner = self._classifier.innermost_input
        if self._classifier.model.preprocessing and not any(
            self._reaches(inner, one) for one in read
        ):
            copies = self._stale_copies(attributes, by_name=False)
        return (
            f"the pipeline drops {names} and keeps its copy {listing(copies)}. {_CURE}"
            if copies
            else None
        )

    def _stale_copies(self, attributes: Sequence[Attribute], by_name: bool = True) -> list[str]:
        """Features such as `sex_Male` through which the model would still see the old value."""
        moving = {column for attribute in attributes for column in attribute.targets.columns}
        return [
            feature
            for attribute in attributes
            for feature in self._classifier.features
            if feature not in moving
            and (not by_name or _words(attribute.name) <= _words(feature))
            and self._restates(feature, attribute, by_name)
        ]

    def _restates(self, feature: str, attribute: Attribute, by_name: bool) -> bool:
        table = self._dataset.table
        own = list(attribute.targets.columns)
        columns = table.read([feature, *own])
        codes, values = distinct_with_missing(columns[feature])
        keys = [distinct(columns[name])[0] for name in own]
        # With a value of its own for every row, an attribute would seem to fix every feature.
        by_value = pd.Series(codes).groupby(keys)
        coincidence = not by_name and 2 * by_value.ngroups > len(codes)
        if len(values) < 2 or coincidence or by_value.nunique().max() > 1:
            return False
        # It does no harm if the transform drops it or derives it afresh.
        _, rows = next(table.chunks(self._classifier.features))
        encode = self._classifier.innermost_input
        inputs = encode(rows)
        others = (values.iloc[np.full(len(rows), at)] for at in range(len(values)))
        return any(
            not same_inputs(inputs, encode(with_values(rows, {feature: one}))) for one in others
        )

    def _try(self, changing: Sequence[Attribute], progress: Progress) -> Array:
        self._outcomes.require_independent_rows()
        changed = np.zeros(len(self._dataset), dtype=bool)
        for span, _, owners, altered in self._counterfactuals(changing):
            decisions = self._classifier.decide(altered)
            self._classifier.require_valid(decisions, "counterfactual row")
            changed[span][owners] |= decisions != self._outcomes.decisions[span][owners]
            progress.advance(len(owners))
        return changed

    def _reaches(self, encode: Callable[[pd.DataFrame], Any], attribute: Attribute) -> bool:
        return any(
            not same_inputs(encode(rows.iloc[owners]), encode(altered))
            for _, rows, owners, altered in self._counterfactuals([attribute])
        )

    def _counterfactuals(
        self, changing: Sequence[Attribute]
    ) -> Iterator[tuple[slice, pd.DataFrame, Array, pd.DataFrame]]:
        for span, rows in self._dataset.table.chunks(self._classifier.features):
            for owners, altered in counterfactuals(changing, rows, span):
                yield span, rows, owners, altered


def _words(name: str) -> set[str]:
    """'sex_Male', 'sexMale' and 'sex=Male' all give 'sex' and 'male'."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))
