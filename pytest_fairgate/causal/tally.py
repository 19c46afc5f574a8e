"""From the decisions under an intervention to the metric, on the rows and on resamples of them.

Rows are dealt at random into blocks, and an intervention is kept only as the change in each
block's counts. A resample draws blocks, so hundreds of them cost one small matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pytest_fairgate.causal.row_batches import Scene
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counts import Cells
from pytest_fairgate.metrics.flips import flipped
from pytest_fairgate.metrics.formulas import unfairness
from pytest_fairgate.models.rule import INVALID

RESAMPLES = 200
MAX_BLOCKS = 128
_COUNTS_KEPT = 2**25


@dataclass
class Effect:
    """What each of a variable's forced values does to the counts; filled in scene by scene."""

    changes: Array  # shaped (values, cells × blocks)
    invalid: Array  # per value, whether it left some row without a decision

    @property
    def happened(self) -> bool:
        return bool(self.changes.any() or self.invalid.any())


class Tally:
    def __init__(
        self,
        cells: Cells,
        hit: Array,
        is_favorable: Callable[[Array], Array],
        dealt: Array,
        interventions: int,
    ) -> None:
        """`hit` is each row's untouched outcome; `dealt` lists the rows to count, shuffled."""
        self._cells, self._is_favorable = cells, is_favorable
        self._size = cells.shape[0] * cells.shape[1]
        affordable = max(8, _COUNTS_KEPT // (self._size * max(1, interventions)))
        self._blocks = min(MAX_BLOCKS, len(dealt), affordable)
        self._slot = np.full(len(hit), -1, dtype=np.int32)
        self._slot[dealt] = cells.codes[dealt] * self._blocks + np.arange(len(dealt)) % self._blocks
        chances = np.full(self._blocks, 1 / self._blocks)
        drawn = np.random.default_rng(0).multinomial(self._blocks, chances, RESAMPLES)
        self._draws = np.vstack([np.ones(self._blocks), drawn]).T  # the first is the data itself
        weights = np.ones(len(dealt)) if cells.weights is None else cells.weights[dealt]
        self._hits, totals = (
            np.bincount(self._slot[dealt], part, minlength=self._size * self._blocks)
            for part in (weights * hit[dealt], weights)
        )
        self._totals = self._resampled(totals[None])
        self.baseline = self._metric(self._hits[None])[0]

    def new_effect(self, values: int) -> Effect:
        return Effect(np.zeros((values, len(self._hits))), np.zeros(values, dtype=bool))

    def add(
        self,
        effect: Effect,
        scene: Scene,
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
        if self._cells.metric.name == "cds":
            rows, was, now = _discriminated(scene, before, after, entries)
        else:
            rows, was, now = entries, self._is_favorable(before[entries]), self._is_favorable(after)
        positions = scene.positions[rows]
        order = np.argsort(self._slot[positions])
        slots = self._slot[positions[order]]
        change = (now.view(np.int8) - was.view(np.int8)).take(order, axis=1)
        if self._cells.weights is not None:
            change = change * self._cells.weights[positions[order]]
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        effect.changes[:, slots[starts]] += np.add.reduceat(change, starts, axis=1, dtype=float)

    def metric_by_value(self, effect: Effect) -> Array:
        """The metric under each forced value, shaped (values, 1 + resamples); NaN if undefined."""
        values = self._metric(self._hits + effect.changes)
        values[effect.invalid] = np.nan
        return values

    def _metric(self, hits: Array) -> Array:
        return unfairness(self._cells.metric, self._resampled(hits), self._totals)

    def _resampled(self, counts: Array) -> Array:
        """(values, cells × blocks) to (values, 1 + resamples, strata, groups)."""
        # Groups stay outermost in memory, where NumPy reduces over them many times as fast.
        by_cell = counts.reshape(len(counts), self._size, self._blocks).transpose(1, 0, 2)
        drawn: Array = by_cell @ self._draws
        return drawn.reshape(*self._cells.shape, len(counts), RESAMPLES + 1).transpose(2, 3, 0, 1)


def _discriminated(
    scene: Scene, before: Array, after: Array, entries: Array
) -> tuple[Array, Array, Array]:
    """The rows touched, and whether a counterfactual changed their decision before and after."""
    touched = np.zeros(len(scene.positions), dtype=bool)
    touched[scene.owner[entries]] = True
    rows = np.flatnonzero(touched)
    family = scene.entries[:, rows]
    column = np.full(len(before), -1)
    column[entries] = np.arange(len(entries))
    was = before[family]
    now = np.where(column[family] >= 0, after.take(column[family], axis=1), was)
    return rows, _flipped(was), _flipped(now.swapaxes(0, 1))


def _flipped(by_frame: Array) -> Array:
    return flipped(by_frame[0], ((slice(None), altered) for altered in by_frame[1:]))
