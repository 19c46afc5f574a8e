"""A metric under an intervention, on the rows and on resamples of them.

Rows are dealt at random into blocks, and an intervention is kept only as the change in each
block's counts. A resample draws blocks, so hundreds of them cost one small matrix product.
"""

from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.formulas import unfairness

RESAMPLES = 200
MAX_BLOCKS = 128
_COUNTS_KEPT = 2**25
_ROUNDING = 1e-9  # the share of a sum of weights that may remain once all of them are taken away


class Changes(NamedTuple):
    sums: Array  # shaped (sums, runs, cells × blocks); the sums are those of `_counted`
    invalid: Array  # per run, whether it left some row without a decision


class BlockCounts:
    def __init__(self, cells: Cells, facts: Facts, dealt: Array, interventions: int) -> None:
        """`facts` are those of the untouched model; `dealt` lists the rows to count, shuffled."""
        self._cells = cells
        self._hit, self._among = cells.metric.rates[0].hit, cells.metric.decided_among
        self._size = cells.shape[0] * cells.shape[1]
        counted = self._counted(facts)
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
        for sums, old, new in zip(
            changes.sums, self._counted(was), self._counted(now), strict=True
        ):
            change = new.view(np.int8) - old.view(np.int8)
            change = change.astype(np.int32) if weights is None else change * weights[places]
            sums[:, slots[starts]] += np.add.reduceat(change, starts, axis=1, dtype=change.dtype)

    def metric(self, changes: Changes, runs: slice, *, resampled: bool = True) -> Array:
        """The metric under these runs, shaped (runs, 1 + resamples); NaN if undefined."""
        draws = self._draws if resampled else self._draws[:, :1]
        sums, before = self._sums + changes.sums[:, runs], self._totals[:, : draws.shape[1]]
        metric, hits = self._cells.metric, self._drawn(sums[0], draws)
        if self._among is None:
            values = unfairness(metric, hits, before)
        else:
            totals = self._drawn(sums[1], draws)
            totals[totals <= _ROUNDING * before] = 0
            values = unfairness(metric, hits, totals)
            # As in a gate, every group needs a rate on the rows, if not in each resample.
            values[(totals[:, 0] == 0).any(axis=(1, 2))] = np.nan
        values[changes.invalid[runs]] = np.nan
        return values

    def _counted(self, facts: Facts) -> list[Array]:
        """Which rows add to each sum that a decision can move: the hits, and perhaps the total."""
        hit = self._hit.holds(facts)
        if self._among is None:
            return [hit]
        among = self._among.holds(facts)
        return [hit & among, among]

    def _drawn(self, counts: Array, draws: Array) -> Array:
        """(runs, cells × blocks) to (runs, draws, strata, groups)."""
        # Groups stay outermost in memory, where NumPy reduces over them many times as fast.
        by_cell = counts.reshape(len(counts), self._size, self._blocks).transpose(1, 0, 2)
        drawn: Array = by_cell.reshape(-1, self._blocks) @ draws
        return drawn.reshape(*self._cells.shape, len(counts), draws.shape[1]).transpose(2, 3, 0, 1)
