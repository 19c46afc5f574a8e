"""From the decisions under each intervention on a variable to that variable's figures."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytest_fairgate.causal.block_counts import BlockCounts, Changes
from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.question import Question
from pytest_fairgate.causal.recording import Key, Moves, Plan, Recording
from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.flips import flipped
from pytest_fairgate.models.rule import INVALID

_ROUNDINGS = 4


@dataclass
class Effect:
    """What a variable's forced values, then its shuffles, do to the counts; filled in by batch."""

    key: Key
    runs: int
    rows_left: int
    changes: Changes | None = None  # None while no decision has changed


class Figures(NamedTuple):
    expectation: Array  # the AIE for the data itself, then for each resample
    fall: float  # of the metric, when the variable is shuffled
    undefined: int  # at how many forced values the metric is


class Tally:
    """Counts for one question. With `records`, it keeps what other questions would need."""

    def __init__(self, question: Question, plan: Plan, *, records: bool = False) -> None:
        self.plan, self._truth = plan, question.facts.truth
        self._flips = question.metric.needs_counterfactuals
        self.recording = Recording(plan) if records and not self._flips else None
        self.variables = dict.fromkeys(
            key for key in plan.forced if key.layer or key.name not in question.under_test
        )
        self.figures: dict[Key, Figures] = {}  # of the variables that are finished
        self.is_over_budget = False
        self.dealt = plan.sample.dealt(question.cells.codes)
        interventions = sum(map(plan.runs, self.variables))
        self._counts = BlockCounts(question, self.dealt, interventions)
        self.baseline = self._counts.baseline

    def new_effect(self, key: Key) -> Effect:
        return Effect(key, self.plan.runs(key), len(self.plan.sample.places))

    def add(
        self,
        effect: Effect,
        batch: RowBatch,
        before: Array,
        after: Array,
        entries: Array | None = None,
    ) -> None:
        """Count decisions `after` (runs × entries); those of unlisted entries stay `before`.

        Every batch of the plan's rows must be added once.
        """
        own = before if entries is None else before[entries]
        if before.dtype.kind == "f":  # numbers differ in their last digits from batch to batch
            noise = _ROUNDINGS * np.finfo(before.dtype).eps * np.abs(before).max()
            after = np.where(np.abs(after - own) <= noise, own, after)
        moved = np.flatnonzero((after != own).any(axis=0))
        after, entries = after.take(moved, axis=1), moved if entries is None else entries[moved]
        if len(moved) and self._flips:
            self._count_flips(effect, batch, before, after, entries)
        elif len(moved):
            moves = Moves(batch.places[entries], before[entries], after)
            self._count(effect, moves)
            if self.recording:
                self.recording.keep(effect.key, moves)
        effect.rows_left -= len(batch.positions)
        if not effect.rows_left:
            self._finish(effect)
        check_time()

    def replay(self, recording: Recording) -> None:
        """Count what another question's interventions did."""
        for key in recording.finished:
            effect = self.new_effect(key)
            for moves in recording.moves.get(key, ()):
                self._count(effect, moves)
            self._finish(effect)
            check_time()

    def _count(self, effect: Effect, moves: Moves) -> None:
        if effect.key in self.variables:
            kept = self._counts.by_slot(moves.places)
            places, after = moves.places[kept], moves.after.take(kept, axis=1)
            was, now = (Facts(self._truth, one, places) for one in (moves.before[kept], after))
            self._counts.add(self._changes(effect, after), places, was, now)

    def _count_flips(
        self, effect: Effect, batch: RowBatch, before: Array, after: Array, entries: Array
    ) -> None:
        touched = np.zeros(len(batch.positions), dtype=bool)
        touched[batch.owner[entries]] = True
        rows = np.flatnonzero(touched)
        rows = rows[self._counts.by_slot(batch.places[rows])]
        family, places = batch.entries[:, rows], batch.places[rows]
        column = np.full(len(before), -1)
        column[entries] = np.arange(len(entries))
        # Both have the frames along their first axis.
        old = before[family]
        new = np.where(column[family] >= 0, after.take(column[family], axis=1), old).swapaxes(0, 1)
        was, now = (Facts(self._truth, one[0], places, self._flipped(one)) for one in (old, new))
        self._counts.add(self._changes(effect, after), places, was, now)

    def _flipped(self, by_frame: Array) -> Array:
        others = ((slice(None), altered) for altered in by_frame[1:])
        return flipped(by_frame[0], others, self._truth.task.differs)

    def _changes(self, effect: Effect, after: Array) -> Changes:
        changes = effect.changes = effect.changes or self._counts.no_changes(effect.runs)
        invalid = np.isnan(after) if after.dtype.kind == "f" else after == INVALID
        changes.invalid[invalid.any(axis=1)] = True
        return changes

    def _finish(self, effect: Effect) -> None:
        """Reduce the counts to figures at once, since thousands of them would fill the memory."""
        if self.recording:
            self.recording.finished.append(effect.key)
        if effect.key not in self.variables:
            return
        if effect.changes is None:
            self.figures[effect.key] = Figures(self.baseline, 0.0, 0)
            return
        count = self.plan.forced[effect.key]
        forced = self._counts.metric(effect.changes, slice(count))
        shuffled = self._counts.metric(effect.changes, slice(count, None), resampled=False)
        self.figures[effect.key] = Figures(
            _mean_of_defined(forced),
            _mean_of_defined(self.baseline[0] - shuffled)[0],
            int(np.isnan(forced[:, 0]).sum()),
        )
        effect.changes = None


def _mean_of_defined(by_value: Array) -> Array:
    defined = ~np.isnan(by_value)
    count = defined.sum(axis=0)
    mean: Array = np.where(defined, by_value, 0).sum(axis=0) / np.where(count > 0, count, np.nan)
    return mean
