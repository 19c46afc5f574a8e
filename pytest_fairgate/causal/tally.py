"""From the decisions under an intervention to the metric, on the rows and on resamples of them.

Rows are dealt at random into blocks, and an intervention is kept only as the change in each
block's counts. A resample draws blocks, so hundreds of them cost one small matrix product.
"""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.flips import flipped
from pytest_fairgate.metrics.counting.formulas import unfairness
from pytest_fairgate.models.rule import INVALID

RESAMPLES = 200
MAX_BLOCKS = 128
_COUNTS_KEPT = 2**25
_ROUNDING = 1e-9  # the share of a sum of weights that may remain once all of them are taken away


@dataclass
class Effect:
    """What each of a variable's forced values does to the counts; filled in batch by batch."""

    changes: Array  # shaped (sums, values, cells × blocks); the sums are those of `Tally._counted`
    invalid: Array  # per value, whether it left some row without a decision

    @property
    def happened(self) -> bool:
        return bool(self.changes.any() or self.invalid.any())


class Tally:
    def __init__(self, cells: Cells, facts: Facts, dealt: Array, interventions: int) -> None:
        """`facts` are those of the untouched model; `dealt` lists the rows to count, shuffled."""
        self._cells, self._truth = cells, facts.truth
        self._hit, self._among = cells.metric.rates[0].hit, cells.metric.decided_among
        self._size = cells.shape[0] * cells.shape[1]
        counted = self._counted(facts)
        affordable = max(8, _COUNTS_KEPT // (len(counted) * self._size * max(1, interventions)))
        self._blocks = min(MAX_BLOCKS, len(dealt), affordable)
        self._slot = np.full(len(cells.codes), -1, dtype=np.int32)
        self._slot[dealt] = cells.codes[dealt] * self._blocks + np.arange(len(dealt)) % self._blocks
        chances = np.full(self._blocks, 1 / self._blocks)
        drawn = np.random.default_rng(0).multinomial(self._blocks, chances, RESAMPLES)
        self._draws = np.vstack([np.ones(self._blocks), drawn]).T  # the first is the data itself
        weights = np.ones(len(dealt)) if cells.weights is None else cells.weights[dealt]
        *sums, totals = (
            np.bincount(self._slot[dealt], part, minlength=self._size * self._blocks)[None]
            for part in (*(weights * one[dealt] for one in counted), weights)
        )
        self._sums, self._totals = np.array(sums), self._resampled(totals)
        self.baseline = self._metric(self._sums)[0]

    def new_effect(self, values: int) -> Effect:
        sums, _, slots = self._sums.shape
        return Effect(np.zeros((sums, values, slots)), np.zeros(values, dtype=bool))

    def add(
        self,
        effect: Effect,
        batch: RowBatch,
        before: Array,
        after: Array,
        entries: Array | None = None,
    ) -> None:
        """Count decisions `after` (values × entries); those of unlisted entries stay `before`."""
        moved = np.flatnonzero(
            (after != (before if entries is None else before[entries])).any(axis=0)
        )
        if not len(moved):
            return
        after, entries = after.take(moved, axis=1), moved if entries is None else entries[moved]
        effect.invalid |= (after == INVALID).any(axis=1)
        if self._cells.metric.needs_counterfactuals:
            rows, *families = _families(batch, before, after, entries)
            positions = batch.positions[rows]
            was, now = (
                Facts(self._truth, one[0], positions, self._flipped(one)) for one in families
            )
        else:
            positions = batch.positions[entries]
            was, now = (Facts(self._truth, one, positions) for one in (before[entries], after))
        order = np.argsort(self._slot[positions])
        slots = self._slot[positions[order]]
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        for changes, old, new in zip(
            effect.changes, self._counted(was), self._counted(now), strict=True
        ):
            change = (new.view(np.int8) - old.view(np.int8)).take(order, axis=1)
            if self._cells.weights is not None:
                change = change * self._cells.weights[positions[order]]
            changes[:, slots[starts]] += np.add.reduceat(change, starts, axis=1, dtype=float)

    def _flipped(self, by_frame: Array) -> Array:
        others = ((slice(None), altered) for altered in by_frame[1:])
        return flipped(by_frame[0], others, self._truth.task.differs)

    def metric_by_value(self, effect: Effect) -> Array:
        """The metric under each forced value, shaped (values, 1 + resamples); NaN if undefined."""
        values = self._metric(self._sums + effect.changes)
        values[effect.invalid] = np.nan
        return values

    def _counted(self, facts: Facts) -> list[Array]:
        """Which rows add to each sum that a decision can move: the hits, and perhaps the total."""
        hit = self._hit.holds(facts)
        if self._among is None:
            return [hit]
        among = self._among.holds(facts)
        return [hit & among, among]

    def _metric(self, sums: Array) -> Array:
        metric, hits = self._cells.metric, self._resampled(sums[0])
        if self._among is None:
            return unfairness(metric, hits, self._totals)
        totals = self._resampled(sums[1])
        totals[totals <= _ROUNDING * self._totals] = 0
        values = unfairness(metric, hits, totals)
        # As in a gate, every group needs a rate on the rows themselves, if not in each resample.
        values[(totals[:, 0] == 0).any(axis=(1, 2))] = np.nan
        return values

    def _resampled(self, counts: Array) -> Array:
        """(values, cells × blocks) to (values, 1 + resamples, strata, groups)."""
        # Groups stay outermost in memory, where NumPy reduces over them many times as fast.
        by_cell = counts.reshape(len(counts), self._size, self._blocks).transpose(1, 0, 2)
        drawn: Array = by_cell @ self._draws
        return drawn.reshape(*self._cells.shape, len(counts), RESAMPLES + 1).transpose(2, 3, 0, 1)


def _families(
    batch: RowBatch, before: Array, after: Array, entries: Array
) -> tuple[Array, Array, Array]:
    """The rows touched, and their decisions in each frame (the first axis), before and after."""
    touched = np.zeros(len(batch.positions), dtype=bool)
    touched[batch.owner[entries]] = True
    rows = np.flatnonzero(touched)
    family = batch.entries[:, rows]
    column = np.full(len(before), -1)
    column[entries] = np.arange(len(entries))
    was = before[family]
    now = np.where(column[family] >= 0, after.take(column[family], axis=1), was)
    return rows, was, now.swapaxes(0, 1)
