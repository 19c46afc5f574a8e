"""A metric under an intervention, on the rows and on resamples of them.

Rows are dealt at random into blocks, and an intervention is kept only as the change in each
block's counts. A resample draws blocks, so hundreds of them cost one small matrix product.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pytest_fairgate.causal.question import Question
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.facts import Facts

RESAMPLES = 200
MAX_BLOCKS = 128
_COUNTS_KEPT = 2**25


class Changes(NamedTuple):
    sums: Array  # shaped (sums, runs, cells × blocks); the sums are those of `Summands`
    invalid: Array  # per run, whether it left some row without a decision


class BlockCounts:
    def __init__(self, question: Question, dealt: Array, interventions: int) -> None:
        """`dealt` lists the rows to count, shuffled."""
        self._cells = cells = question.cells
        self._metric = replace(cells.metric, contrast=cells.contrast)
        self._summands = question.summands
        self._size = cells.shape[0] * cells.shape[1]
        counted = self._summands.of(question.facts)
        affordable = max(8, _COUNTS_KEPT // (len(counted) * self._size * max(1, interventions)))
        self._blocks = min(MAX_BLOCKS, len(dealt), affordable)
        slots = self._size * self._blocks
        # NumPy sorts 16-bit numbers several times as fast as wider ones.
        self._slot = np.full(len(cells.codes), -1, dtype=np.int16 if slots < 2**15 else np.int32)
        self._slot[dealt] = cells.codes[dealt] * self._blocks + np.arange(len(dealt)) % self._blocks
        chances = np.full(self._blocks, 1 / self._blocks)
        drawn = np.random.default_rng(0).multinomial(self._blocks, chances, RESAMPLES)
        self._draws = np.vstack([np.ones(self._blocks), drawn]).T  # the first is the data itself
        weights = np.ones(len(dealt)) if cells.weights is None else cells.weights[dealt]
        *sums, totals = (
            np.bincount(self._slot[dealt], part, minlength=slots)[None]
            for part in (*(weights * one[dealt] for one in counted), weights)
        )
        self._sums, self._totals = np.array(sums), self._drawn(totals, self._draws)
        self.baseline = self.metric(self.no_changes(1), slice(1))[0]

    def no_changes(self, runs: int) -> Changes:
        sums, _, slots = self._sums.shape
        return Changes(np.zeros((sums, runs, slots)), np.zeros(runs, dtype=bool))

    def by_slot(self, places: Array) -> Array:
        """Which of these rows are counted, in the order that `add` needs."""
        slots: Array = self._slot[places]
        return np.argsort(slots, kind="stable")[np.count_nonzero(slots < 0) :]

    def add(self, changes: Changes, places: Array, was: Facts, now: Facts) -> None:
        """Count the rows at `places`, of which `now` holds under each run in place of `was`."""
        if not len(places):
            return
        slots, weights = self._slot[places], self._cells.weights
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        summands = map(self._summands.of, (was, now))
        for sums, old, new in zip(changes.sums, *summands, strict=True):
            if new.dtype == bool:
                old, new = old.view(np.int8), new.view(np.int8)
            change = new - old if weights is None else (new - old) * weights[places]
            change = change.astype(np.int32) if change.dtype == np.int8 else change
            sums[:, slots[starts]] += np.add.reduceat(change, starts, axis=1, dtype=change.dtype)

    def metric(self, changes: Changes, runs: slice, *, resampled: bool = True) -> Array:
        """The metric under these runs, shaped (runs, 1 + resamples); NaN if undefined."""
        draws = self._draws if resampled else self._draws[:, :1]
        sums = [self._drawn(one, draws) for one in self._sums + changes.sums[:, runs]]
        values = self._summands.unfairness(self._metric, sums, self._totals[:, : draws.shape[1]])
        values[changes.invalid[runs]] = np.nan
        return values

    def _drawn(self, counts: Array, draws: Array) -> Array:
        """(runs, cells × blocks) to (runs, draws, strata, groups)."""
        # Groups stay outermost in memory, where NumPy reduces over them many times as fast.
        by_cell = counts.reshape(len(counts), self._size, self._blocks).transpose(1, 0, 2)
        drawn: Array = by_cell.reshape(-1, self._blocks) @ draws
        return drawn.reshape(*self._cells.shape, len(counts), draws.shape[1]).transpose(2, 3, 0, 1)
