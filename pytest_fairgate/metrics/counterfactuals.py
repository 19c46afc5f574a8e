"""Which rows' decisions change when only their protected attributes do."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import (
    changing_sets,
    counterfactuals,
    per_row,
)
from pytest_fairgate.data.swapped import Swapped
from pytest_fairgate.errors import listing
from pytest_fairgate.metrics.counting.flips import flipped
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.pairs import pairs_among
from pytest_fairgate.metrics.repeats import Changes, changes
from pytest_fairgate.metrics.switching import Switching
from pytest_fairgate.models.checks.consistency import RANDOM
from pytest_fairgate.models.checks.metered import answers_otherwise, decided_in_each
from pytest_fairgate.models.checks.probe import differing
from pytest_fairgate.models.nested import same_inputs
from pytest_fairgate.progress import Progress

_CURE = (
    "If the model reads it under another name, derive that column in transform, or declare the "
    "columns with Protected(..., one_hot=[...])"
)
_FOR_RANDOM = "Make it repeat itself, or wrap it in a Service with repeats"
_ROWS_ASKED_AGAIN = 32
_LEAST_SHARE_TESTED, _ENOUGH_TESTED = 0.05, 30  # either will do


class Counterfactuals(Switching):
    """Tries each counterfactual once, however many gates need it."""

    def __init__(self, outcomes: Outcomes) -> None:
        super().__init__(outcomes.dataset, outcomes.classifier)
        self._outcomes = outcomes
        self._changed: dict[frozenset[Attribute], Array] = {}
        self._in_repeats: dict[tuple[Attribute, ...], Changes] = {}

    def changed(self, attributes: Sequence[Attribute]) -> Array:
        """Whether each row's decision changes under some counterfactual of `attributes`."""
        return self._changed_in(self.sets(attributes))

    def in_repeats(self, attributes: Sequence[Attribute]) -> Changes:
        """In place of `changed`, for a model that is asked about each input several times."""
        if (key := tuple(attributes)) not in self._in_repeats:
            self._in_repeats[key] = self._try_in_repeats(self.sets(attributes))
        return self._in_repeats[key]

    def _try_in_repeats(self, sets: Sequence[Sequence[Attribute]]) -> Changes:
        parts = []
        self.reserve(sets)
        decide = partial(decided_in_each, self._classifier)
        for span, rows in self._dataset.table.chunks(self._classifier.features):
            batches = (one for changing in sets for one in counterfactuals(changing, rows, span))
            parts.append(changes(decide(rows), ((at, decide(other)) for at, other in batches)))
        return Changes(*np.concatenate(parts, axis=1))

    def pairs(
        self, attributes: Sequence[Attribute], counted: Array, most: int | None
    ) -> pd.DataFrame:
        """The first rows that are `changed` and `counted`, as `pairs_among` lays them out."""
        wanted, sets = self.changed(attributes) & counted, self.sets(attributes)
        if most is not None:
            wanted[np.flatnonzero(wanted)[most:]] = False
        parts = []
        for span, rows in self._dataset.table.chunks(self._classifier.features):
            at = span.start + np.flatnonzero(wanted[span])
            parts.append(self._pairs_of(sets, rows[wanted[span]], at))
        return pd.concat([part for part in parts if len(part)] or parts[:1])

    def _pairs_of(
        self, sets: Sequence[Sequence[Attribute]], rows: pd.DataFrame, at: Array
    ) -> pd.DataFrame:
        own, decide = self._outcomes.decisions[at], self._classifier.decide
        return pairs_among(self._outcomes, sets, rows, at, own, lambda other, _: decide(other))

    def changed_under(self, switched: Sequence[Attribute]) -> Array:
        """As `changed`, for exactly the values that the attributes from `switched` offer."""
        per_row(switched)
        return self._changed_in(list(changing_sets(switched)))

    def why_unmeasurable(self, attributes: Sequence[Attribute]) -> str | None:
        """Why the share of changed rows would prove nothing, if it would not."""
        if reason := self.why_untestable(attributes):
            return reason
        if self._outcomes.is_repeated:
            changed = self.in_repeats(attributes).seen.any()
        else:
            changed = self.changed(attributes).any()
        if changed or self._outcomes.consistency.is_random:  # which only a flip may have shown
            return self.why_untestable(attributes)
        switched = self.switched(attributes)
        return self.why_unseen(
            attributes,
            lambda: any(self._reaches(self._scores, _same_outputs, one) for one in switched),
        ) or self._why_too_few(attributes)

    def _why_too_few(self, attributes: Sequence[Attribute]) -> str | None:
        untested = self.untested(attributes)
        tested = int((~untested).sum())
        if tested >= min(_ENOUGH_TESTED, _LEAST_SHARE_TESTED * len(untested)):
            return None
        return (
            f"a word was swapped in only {tested:,} of {len(untested):,} rows, which is too few "
            "to show that it changes nothing. List more of the words that the texts use in swap"
        )

    def why_untestable(self, attributes: Sequence[Attribute]) -> str | None:
        """Why it is no use to try any counterfactual, if it is not."""
        names = listing(attribute.name for attribute in attributes)
        if self._classifier.recorded:
            return "the audit has recorded decisions, and no model to ask about other rows"
        if all(len(set(attribute.target_groups)) < 2 for attribute in attributes):
            return f"{names} has only one group, so there is no other value to try"
        if copies := self._stale_copies(attributes):
            by_words = any(isinstance(one, Swapped) for one in attributes)
            cure = "Give it lists in swap too, or leave it out of features" if by_words else _CURE
            return f"{listing(copies)} restates {names} and would not change with it. {cure}"
        if self._outcomes.consistency.is_random:
            return f"{RANDOM}, so a changed decision proves nothing. {_FOR_RANDOM}"
        return None

    def why_unseen(
        self, attributes: Sequence[Attribute], moves_an_output: Callable[[], bool]
    ) -> str | None:
        """Where no counterfactual changed a decision: why the model may never have seen one."""
        names = listing(attribute.name for attribute in attributes)
        switched = self.switched(attributes)
        if not any(self._reaches(self._classifier.encode, same_inputs, one) for one in switched):
            return (
                f"changing {names} never changes the model's input. {_CURE}. If the model is not "
                "meant to read it, leave it out of max_cds and gate a group metric"
            )
        if self._classifier.guessed and not moves_an_output():
            return (
                f"changing {names} never changes the model's output, and nothing says that the "
                f"model is given it. {_CURE}. If it is given the column and ignores it, confirm "
                "that by listing the model's columns in features"
            )
        if self._outcomes.answers_by_id():
            return (
                "the model's outputs follow the rows' ids or index, whatever else the rows hold, "
                "so it never sees a changed value. Turn off any cache of its answers"
            )
        return None

    def _changed_in(self, sets: list[tuple[Attribute, ...]]) -> Array:
        new = [some for some in sets if frozenset(some) not in self._changed]
        if new:
            self.reserve(new)
        work = sum(np.prod([len(one.targets) for one in some]) for some in new)
        progress = Progress("trying counterfactuals", float(work) * len(self._dataset))
        changed = np.zeros(len(self._dataset), dtype=bool)
        for some in sets:
            if some in new:
                self._changed[frozenset(some)] = self._try(some, progress)
            changed |= self._changed[frozenset(some)]
        return changed

    def _try(self, changing: Sequence[Attribute], progress: Progress) -> Array:
        if not self._outcomes.consistency.is_random:
            self._outcomes.require_independent_rows()
        chunks = self._dataset.table.chunks(self._classifier.features)
        return np.concatenate([self._try_chunk(changing, *chunk, progress) for chunk in chunks])

    def _try_chunk(
        self, changing: Sequence[Attribute], span: slice, rows: pd.DataFrame, progress: Progress
    ) -> Array:
        own, differs = self._outcomes.decisions[span], self._outcomes.task.differs
        asked_again = False

        def decided() -> Iterator[tuple[Array, Array]]:
            nonlocal asked_again
            for owners, altered in counterfactuals(changing, rows, span):
                decisions = self._classifier.decide(altered)
                yield owners, self._classifier.require_valid(decisions, "counterfactual row")
                progress.advance(len(owners))
                flips = np.flatnonzero(differs(decisions, own[owners]))[:_ROWS_ASKED_AGAIN]
                if len(flips) and not asked_again:  # they may be the few for which it draws lots
                    asked_again = True
                    for frame in (altered.iloc[flips], rows.iloc[owners[flips]]):
                        self._outcomes.consistency.confirm_repeatable(frame)
                        self._outcomes.consistency.is_random |= answers_otherwise(
                            self._classifier, frame
                        )

        return flipped(own, decided(), differs)

    def _scores(self, rows: pd.DataFrame) -> Array:
        return self._classifier.outputs(rows, self._classifier.model.scores)

    def _reaches(
        self,
        stage: Callable[[pd.DataFrame], Any],
        same: Callable[[Any, Any], bool],
        attribute: Attribute,
    ) -> bool:
        """Whether any counterfactual of `attribute` changes what `stage` makes of the rows."""
        return any(
            not same(stage(rows.iloc[owners]), stage(altered))
            for span, rows in self._dataset.table.chunks(self._classifier.features)
            for owners, altered in counterfactuals([attribute], rows, span)
        )


def _same_outputs(first: Array, second: Array) -> bool:
    return not differing(first, second, slack=0).any()
