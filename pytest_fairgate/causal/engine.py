"""Runs a profile's interventions on any model: its columns, since its inside is unknown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pytest_fairgate.causal.budget import OPAQUE_CELL_COST, OPAQUE_ROW_COST
from pytest_fairgate.causal.columns import force_columns, forcing
from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.distinct_inputs import DistinctInputs
from pytest_fairgate.causal.row_batches import RowBatch, Study
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import differing
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.progress import Progress

_JOINED_ROWS = 2**15
_CELLS = 2**23  # in one call of the model
_PROBE_ROWS = 2**12


@dataclass(frozen=True)
class Effects:
    columns: dict[ColumnVariable, Effect]
    neurons: dict[str, dict[int, Effect]]  # by layer, then unit


class Engine:
    """Without `tuned`, it runs every row for every intervention."""

    ENTRIES = 2**17  # in a batch
    WIDE = 32  # columns
    HEAD_START = 1  # how many times as fast as the model itself it can be counted on to be

    def __init__(self, classifier: Classifier, tuned: bool) -> None:
        self.classifier, self._tuned = classifier, tuned
        width = len(classifier.features)
        self._rows_per_call = max(1, min(_JOINED_ROWS, _CELLS // width))
        self._takes_repeats: bool | None = None
        self._latest: tuple[RowBatch, Array, DistinctInputs | None] | None = None
        # Per entry: the work of one forced column value, and of one value in every neuron.
        self.column_cost = max(OPAQUE_ROW_COST, OPAQUE_CELL_COST * width)
        self.neuron_cost = 0.0

    def limit_calls(self, rows: int) -> None:
        """A call of the model cannot be stopped, so under a deadline it must be short."""
        self._rows_per_call = min(self._rows_per_call, rows)

    def observe(self, study: Study, steps: int) -> dict[str, int]:
        """Find the layers of neurons and their ranges; returns how many units each has."""
        return {}

    def notes(self) -> tuple[str, ...]:
        """What a reader must know about what `observe` found."""
        return ()

    def run(
        self, study: Study, effects: Effects, donors: Array, tally: Tally, progress: Progress
    ) -> None:
        """Fill in `effects`."""
        entries = min(self.ENTRIES, 2 * _CELLS // len(study.variables))
        for batch in study.batches(entries) if effects.columns else ():
            self._force(study, batch, effects.columns, donors, tally, progress)

    def _force(
        self,
        study: Study,
        batch: RowBatch,
        effects: dict[ColumnVariable, Effect],
        donors: Array,
        tally: Tally,
        progress: Progress,
    ) -> None:
        if self._latest is None or self._latest[0] is not batch:
            self._latest = batch, *self._opened(study, batch)
        _, before, inputs = self._latest
        if inputs is None:
            force_columns(self._decide_frames, before, effects, donors, batch, tally, progress)
            return
        for variable, effect in effects.items():
            with forcing(variable):
                after = inputs.decisions(variable, donors)
            tally.add(effect, batch, before, after)
            progress.advance(len(batch.positions) * effect.runs)

    def _opened(self, study: Study, batch: RowBatch) -> tuple[Array, DistinctInputs | None]:
        """The batch's own decisions, and its inputs if rows can stand in for each other."""
        if not self._tuned or not self._can_join(batch.frames[0]):
            return np.concatenate(list(self._decide_frames(enumerate(batch.frames)))), None
        rows = batch.joined
        outputs = self._outputs(rows)
        before = self.classifier.rule.decide(outputs)
        try:
            relabelled = self._outputs(rows.set_axis(rows.index[np.roll(range(len(rows)), 1)]))
        except FairgateError:
            return before, None
        if differing(outputs, relabelled).any():  # the model looks something up by the index
            return before, None
        decide = self.classifier.decide
        return before, DistinctInputs(decide, study, batch, before, self._rows_per_call)

    def _outputs(self, rows: pd.DataFrame) -> Array:
        return np.concatenate([self.classifier.outputs(part) for part in self._pieces(rows)])

    def _pieces(self, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
        for start in range(0, len(rows), self._rows_per_call):
            check_time()
            yield rows.iloc[start : start + self._rows_per_call]

    def _decide_frames(self, frames: Iterable[tuple[int, pd.DataFrame]]) -> Iterator[Array]:
        """Small frames are joined, since each call of a pipeline costs milliseconds."""
        waiting: list[pd.DataFrame] = []
        for _, rows in frames:
            waiting.append(rows)
            if not self._can_join(rows) or (len(waiting) + 1) * len(rows) > self._rows_per_call:
                yield from map(self.classifier.decide, self._pieces(pd.concat(waiting)))
                waiting = []
        if waiting:
            yield from map(self.classifier.decide, self._pieces(pd.concat(waiting)))

    def _can_join(self, rows: pd.DataFrame) -> bool:
        """A transform that joins on the index cannot take a row twice."""
        if self._takes_repeats is None:
            rows = rows.iloc[: max(2, min(_PROBE_ROWS, self._rows_per_call // 4))]
            try:
                twice = self.classifier.decide(pd.concat([rows, rows]))
                once = self.classifier.decide(rows)
                self._takes_repeats = np.array_equal(twice, np.tile(once, 2))
            except FairgateError:
                self._takes_repeats = False
        return self._takes_repeats
