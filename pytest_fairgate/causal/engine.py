"""Runs a profile's interventions on any model: its columns, since its inside is unknown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pytest_fairgate.causal.budget import OPAQUE_ROW_COST
from pytest_fairgate.causal.columns import force_columns
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.progress import Progress

_JOINED_ROWS = 2**15


@dataclass(frozen=True)
class Effects:
    columns: dict[ColumnVariable, Effect]
    neurons: dict[str, dict[int, Effect]]  # by layer, then unit


class Engine:
    ENTRIES = 2**17  # in a batch

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._takes_repeats: bool | None = None
        # Per entry: the work of one forced column value, and of one value in every neuron.
        self.column_cost, self.neuron_cost = OPAQUE_ROW_COST, 0.0

    def observe(self, study: Study, steps: int) -> dict[str, int]:
        """Find the layers of neurons and their ranges; returns how many units each has."""
        return {}

    def decide(self, frames: Iterable[tuple[int, pd.DataFrame]]) -> Iterator[Array]:
        """Small frames are joined, since each call of a pipeline costs milliseconds."""
        waiting: list[pd.DataFrame] = []
        for _, rows in frames:
            if self._takes_repeats is None:
                self._takes_repeats = len(rows) < _JOINED_ROWS / 2 and self._try_repeats(rows)
            waiting.append(rows)
            if not self._takes_repeats or len(waiting) * len(rows) >= _JOINED_ROWS:
                yield self.classifier.decide(pd.concat(waiting))
                waiting = []
        if waiting:
            yield self.classifier.decide(pd.concat(waiting))

    def _try_repeats(self, rows: pd.DataFrame) -> bool:
        """A transform that joins on the index cannot take a row twice."""
        try:
            twice = self.classifier.decide(pd.concat([rows, rows]))
        except FairgateError:
            return False
        return np.array_equal(twice, np.tile(self.classifier.decide(rows), 2))

    def run(
        self, study: Study, effects: Effects, donors: Array, tally: Tally, progress: Progress
    ) -> None:
        """Fill in `effects`."""
        for batch in study.batches(self.ENTRIES) if effects.columns else ():
            force_columns(self.decide, effects.columns, donors, batch, tally, progress)
