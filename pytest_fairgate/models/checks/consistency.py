"""The check that each answer belongs to its row, and to that row alone.

Answers that come back in another order, or that depend on the rest of the batch, are unrelated to
the groups, and so show no gap. Asking again about a few rows, shuffled, exposes both.
"""

from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import differing, has_default_index, sample_of
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import conflicting_inputs, take_rows
from pytest_fairgate.models.randomness import seeded

RANDOM = "the model is random: it answers the same rows differently each time"
_SAMPLE_ROWS = 96
_ALIKE_ROWS = 20
_ROWS_FOR_DRAWS = 128
_MOST_DRAWS = 16
_MAY_DIFFER = 0.02  # the share of rows that rounding may tip over the cut
_SHUFFLED = (
    "A row is treated differently when the rows are shuffled or batched in another way, so the "
    "answers cannot be trusted to belong to their rows. Either the model or the transform changes "
    "the order of the rows (merge, sort, groupby), or it learns from each batch (get_dummies, "
    "category codes, the batch's mean). Keep the rows' order or their index, and fit encoders "
    "once, beforehand. If the model draws lots, give it no fixed random_state: the audit seeds it."
)
_DEALT = (
    "The model gives the same answers in another order each time, so they do not belong to their "
    "rows. The usual cause is a DataLoader with shuffle=True, or sample. Keep the rows' order."
)
_ALONE = (
    "A row is treated differently alone than among other rows, so the result would depend on "
    "how rows are batched. The usual cause is a transform that learns from each batch "
    "(get_dummies, category codes, the batch's mean). Fit encoders once, beforehand."
)


class _Refused(FairgateError):
    """The model failed on some of the rows that it had answered among all the others."""


class Consistency:
    """Checks each chunk of rows after the model has answered it."""

    def __init__(self, classifier: Classifier, dataset: Dataset) -> None:
        self._classifier, self._dataset = classifier, dataset
        self.is_random = False
        self._follows_seed = True
        self._slack = 0.0
        self._witnesses: list[tuple[pd.DataFrame, Any, Array]] = []

    @property
    def notes(self) -> list[str]:
        draw = "one seeded draw" if self._follows_seed else "one draw, which no seed can repeat"
        return [f"{RANDOM}, and this value comes from {draw}"] if self.is_random else []

    def check(self, span: slice, rows: pd.DataFrame, inputs: Any, outputs: Array) -> None:
        """Raise unless a shuffled sample of `rows` gets the same `outputs` again."""
        if outputs.dtype.kind == "f":
            # Loose, because half precision and quantised layers round differently in each batch.
            self._slack = 0.02 * float(np.ptp(outputs)) + 1e-5 * float(np.abs(outputs).max())
        decisions = self._classifier.rule.decide(outputs)
        sizes = pd.Series(decisions).value_counts()
        # The commonest decision and the rarest, which a random sample might miss.
        ends = (np.flatnonzero(decisions == decision) for decision in sizes.index[[0, -1]])
        alike = [one[at_random(len(one), _ALIKE_ROWS, seed=1)] for one in ends]
        chosen = np.union1d(alike[-1], at_random(len(rows), _SAMPLE_ROWS - _ALIKE_ROWS, seed=2))
        chosen = sample_of(self._dataset, span, rows, chosen)
        chosen = chosen[at_random(len(chosen), len(chosen))]
        if span.start == 0:
            self._keep_witnesses(span, rows, inputs, outputs)
        try:
            self._compare_in_any_index(rows, outputs, chosen, alike)
        except _Refused:  # it may need rows of some kind that the sample lacks
            self._compare_in_any_index(rows, outputs, at_random(len(rows), len(rows)), alike)

    def confirm_repeatable(self, rows: pd.DataFrame) -> None:
        """Look for randomness in `rows` in particular, since a model may draw for only a few."""
        self.is_random = self.is_random or self._varies(self._run(rows, 1), self._run(rows, 2))

    def require_same_alone(self) -> None:
        """Call before comparing outputs from batches that hold different values."""
        if self.is_random:
            raise FairgateError(f"This needs a model that repeats itself, and {RANDOM}.")
        classifier = self._classifier
        while self._witnesses:
            row, inputs, outputs = self._witnesses[-1]
            try:
                alone = classifier.encode(row)
                changed = bool(classifier.transforms) and conflicting_inputs(alone, inputs)
                changed |= bool(differing(classifier.run(alone, 1), outputs, self._slack).any())
            except FairgateError as error:
                raise _explained(_ALONE, "On a single row", error) from error.__cause__
            if changed:
                raise FairgateError(_ALONE)
            self._witnesses.pop()

    def _compare_in_any_index(
        self, rows: pd.DataFrame, outputs: Array, chosen: Array, alike: list[Array]
    ) -> None:
        try:
            self._compare(rows, outputs, chosen, alike, renumbered=False)
        except FairgateError as error:
            if isinstance(error.__cause__, OSError) or not has_default_index(rows):
                raise
            # Code that counts on the labels 0, 1, 2 is right about a table that has them.
            self._compare(rows, outputs, chosen, alike, renumbered=True)

    def _compare(
        self,
        rows: pd.DataFrame,
        outputs: Array,
        chosen: Array,
        alike: list[Array],
        *,
        renumbered: bool,
    ) -> None:
        def run(positions: Array, seed: int) -> Array:
            some = rows.iloc[positions]
            return self._run(some.reset_index(drop=True) if renumbered else some, seed)

        try:
            again = run(chosen, 1)
            wrong = self._mismatches(again, outputs[chosen])
            # A mismatch may be a rare draw, so then it is worth asking more often.
            repeats = (run(chosen, seed) for seed in range(2, 5 if wrong.any() else 3))
            self.is_random = self.is_random or any(self._varies(again, one) for one in repeats)
        except FairgateError as error:
            raise _explained(_SHUFFLED, "On a shuffled sample", error) from error.__cause__
        if self.is_random:
            self._follows_seed &= not self._varies(again, run(chosen, 1))
            # Not the same sample, since rows that were chosen for their decision are lucky ones.
            some = at_random(len(rows), _ROWS_FOR_DRAWS, seed=3)
            draws = [run(some, seed) for seed in (1, 2, 3)]
            self._require_related(outputs[some], draws)
            self._require_not_dealt(draws, (run(some, seed) for seed in range(4, _MOST_DRAWS)))
            return
        if wrong.sum() > int(_MAY_DIFFER * len(wrong)):
            raise FairgateError(_SHUFFLED)
        for some in alike:  # rows that had one decision shift whatever is learnt from the batch
            try:
                wrong = self._mismatches(run(some, 1), outputs[some])
            except FairgateError:
                continue  # it refuses a batch that lacks a category, which is no silent fault
            if wrong.sum() > len(wrong) // 10:
                raise FairgateError(_SHUFFLED)

    def _require_related(self, original: Array, draws: list[Array]) -> None:
        """A random model's first answers must be as near to new draws as those are together."""
        first, *later = map(self._classifier.rule.decide, (original, *draws))
        far = np.mean([first != one for one in later], axis=0)
        excess = far - np.mean([one != other for one, other in combinations(later, 2)], axis=0)
        if excess.mean() > 3.5 * max(excess.std(), 0.2) / np.sqrt(len(excess)):
            raise FairgateError(_SHUFFLED)

    def _require_not_dealt(self, draws: list[Array], more: Iterator[Array]) -> None:
        """Lots give other totals each time. The same answers in another order are a shuffle."""
        first, *later = map(self._classifier.rule.decide, draws)
        if any((first != one).any() for one in later):
            decided = chain(later, map(self._classifier.rule.decide, more))
            if all(np.array_equal(np.sort(first), np.sort(one)) for one in decided):
                raise FairgateError(_DEALT)

    def _run(self, rows: pd.DataFrame, seed: int) -> Array:
        with seeded(2**31 + seed):  # unlike the seed of any chunk
            return self._classifier.outputs(rows)

    def _mismatches(self, outputs: Array, before: Array) -> Array:
        wrong = differing(outputs, before, self._slack)
        decide = self._classifier.rule.decide
        return wrong if wrong.all() else wrong | (decide(outputs) != decide(before))

    def _varies(self, first: Array, second: Array) -> bool:
        return bool(differing(first, second, self._slack / 100).any())

    def _keep_witnesses(self, span: slice, rows: pd.DataFrame, inputs: Any, outputs: Array) -> None:
        """Rows from both ends of the table and of each attribute's groups."""
        places = {0, len(rows) - 1}
        for attribute in self._dataset.attributes.values():
            codes = (attribute.unpooled or attribute).codes[span]
            places |= {int(codes.argmin()), int(codes.argmax())}
        spans = [slice(place, place + 1) for place in sorted(places)]
        self._witnesses = [
            (rows.iloc[one], take_rows(inputs, one, len(rows)), outputs[one]) for one in spans
        ]


def _explained(problem: str, where: str, error: FairgateError) -> FairgateError:
    """A service that timed out has not treated any row differently."""
    if isinstance(error.__cause__, OSError):
        return FairgateError(str(error))
    return _Refused(f"{problem}\n{where}: {error}")
