"""Spending a search's calls: on a map of the model, on steps, and on trimming what they find."""

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.search.asking import Answers, Asker
from pytest_fairgate.metrics.search.effects import Effects
from pytest_fairgate.metrics.search.space import NONE, Space
from pytest_fairgate.metrics.search.walk import Walk

_CALLS_PER_ROW = 10  # with fewer, it does better to start from only some of the rows
_MAP_SHARE = 0.02  # of the calls
_MOST_PASSES = 40
_MOST_STEPS = 150  # from one row
_MOST_STEPS_ONCE_FOUND = 30
_ENOUGH = 0.75  # of the rows; the rest would cost the most, and show nothing new
_PLENTY = 10_000
_LATE = 0.45  # of the calls; with plenty of finds, the last ones are not worth their time
_ROWS_PER_STEP = 16_384


class Engine:
    """Finds at most one input for each real row.

    No batch holds two inputs from one row, so a transform that joins on the index keeps working.
    """

    def __init__(
        self, space: Space, asker: Asker, groups: Array, most_changes: int, seed: int
    ) -> None:
        """`groups` has each real row's group, or −1 for one that is not to be searched from."""
        self._space, self._asker, self._groups = space, asker, groups
        self._chance = np.random.default_rng(seed)
        self._changes = np.full((len(space), min(most_changes, len(space.free))), NONE)
        self._open, self._untrimmed, self._is_found = np.zeros((3, len(space)), dtype=bool)
        self._reserved = 0  # to trim the finds, and for the caller to confirm them
        self._late = asker.left * _LATE
        self._smallest_step = 1 + asker.left // (4_000 * self._input_cost)
        self.decisions = np.zeros(len(space), dtype=int)  # of the finds

    def run(self) -> tuple[Array, Array]:
        """The real rows from which something was found, and the changes to each."""
        asker = self._asker
        rows = self._chance.permutation(np.flatnonzero(self._groups >= 0))
        rows = np.sort(rows[: asker.left // (_CALLS_PER_ROW + 2 * asker.test_cost)])
        walk, self._open[rows] = self._start(rows), True
        while self._round(walk, enough=max(_ENOUGH * len(rows), _PLENTY)):
            # Few large batches are several times as fast as many small ones.
            if self._untrimmed.sum() > self._open.sum() / 2:
                self._keep()
        self._keep()
        rows = np.flatnonzero(self._is_found)
        return rows, self._changes[rows]

    def _round(self, walk: Walk, enough: float) -> bool:
        """One step from each row that has no find, the likeliest first. Says whether to go on."""
        found = self._is_found.sum()
        most_steps = _MOST_STEPS_ONCE_FOUND if found else _MOST_STEPS
        rows = np.flatnonzero(self._open & (walk.steps < most_steps))
        is_late = found >= _PLENTY and self._spare < self._late
        if not len(rows) or found >= enough or is_late:
            return False
        rows = rows[np.argsort(walk.distances(rows))]
        while len(rows):
            size = min(_ROWS_PER_STEP, self._spare // (4 * self._input_cost))
            if size < self._smallest_step:
                return False
            self._step(walk, np.sort(rows[:size]))
            rows = rows[size:]
        return True

    @property
    def _spare(self) -> int:
        return self._asker.left - self._reserved

    @property
    def _input_cost(self) -> int:
        return self._asker.answer_cost + self._asker.test_cost

    def _real_rows(self, rows: Array) -> pd.DataFrame:
        return self._space.frame(rows, np.full((len(rows), 0), NONE))

    def _start(self, rows: Array) -> Walk:
        space, asker = self._space, self._asker
        calls = max(int(asker.left * _MAP_SHARE), min(asker.left // 8, 2_000))
        self._real = Answers(np.zeros(len(space), dtype=int), np.zeros(len(space)))
        own = asker.answers(self._real_rows(rows))
        self._real.decisions[rows], self._real.margins[rows] = own
        margins = self._real.margins.copy()
        # The map matters most near the cut.
        distances = np.abs(own.margins) * self._chance.random(len(rows))
        near = rows[np.argsort(distances, kind="stable")[: max(len(rows) // 2, 200)]]
        effects = self._map(self._chance.permutation(near), calls)
        reach = np.zeros((2, len(space)))
        if asker.has_scores:
            reach = self._reach(self._chance.permutation(near)[: 1 + calls // 8 // asker.test_cost])
        else:
            totals = effects.of[space.own].sum(axis=1)
            cut = np.quantile(totals[rows], np.mean(own.margins < 0))
            margins *= np.maximum(margins * (totals - cut), effects.spans.mean() / 4)
        return Walk(space, effects, margins, reach, self._changes.shape[1], self._chance)

    def _map(self, rows: Array, calls: int) -> Effects:
        space, tried = self._space, []
        passes = min(-(-calls // len(rows)), _MOST_PASSES)
        rows = rows[: calls // passes]
        shares = np.minimum(space.sizes, 30) / np.minimum(space.sizes, 30).sum()
        for _ in range(passes):
            columns = self._chance.choice(len(space.free), len(rows), p=shares)
            values = space.at_random(columns, self._chance)
            margins = self._asker.steering(space.frame(rows, values[:, None])).margins
            tried.append((space.own[rows, columns], values, margins - self._real.margins[rows]))
        return Effects(space, *map(np.concatenate, zip(*tried, strict=True)))

    def _reach(self, rows: Array) -> Array:
        """How far counterfactuals usually move the margin in each row's group, down and up."""
        tested = self._asker.test(self._real_rows(rows), rows, _among(self._real, rows))
        reach = np.zeros((2, len(self._space)))
        size, groups = self._groups.max() + 1, self._groups[rows]
        for side, moves in zip(reach, (tested.lowest, tested.highest), strict=True):
            totals = np.bincount(groups, moves, size) + moves.mean()
            side[:] = (totals / (np.bincount(groups, minlength=size) + 1))[self._groups]
        return reach

    def _step(self, walk: Walk, rows: Array) -> None:
        asker = self._asker
        step = walk.propose(rows, map_has_worked=bool((self._is_found | self._untrimmed).any()))
        frame = self._space.frame(rows, step.changes)
        own = asker.steering(frame)
        worth = walk.is_promising(step, own.margins) | (not asker.has_scores)
        walk.learn(step, own.margins if asker.has_scores else walk.guessed_margins(step, own[1]))
        if not worth.any():
            return
        frame, rows, changes = frame[worth], rows[worth], step.changes[worth]
        own = asker.answers(frame, _among(own, worth))
        tested = asker.test(frame, rows, own)
        if asker.has_scores:
            walk.learn_reach(rows, tested)
        hit = tested.discriminated
        rows = rows[hit]
        self.decisions[rows], self._changes[rows] = own.decisions[hit], changes[hit]
        self._open[rows], self._untrimmed[rows] = False, True
        self._reserved += int((changes[hit] != NONE).sum() + len(rows)) * self._input_cost
        walk.give_up(rows)

    def _keep(self) -> None:
        """Keep those discriminated inputs that are new once they are trimmed."""
        space, asker = self._space, self._asker
        self._reserved = int(self._is_found.sum()) * asker.counterfactuals
        rows = np.flatnonzero(self._untrimmed)[: self._spare // (2 * asker.test_cost)]
        self._untrimmed[:] = False
        if not len(rows):
            return
        real = asker.test(self._real_rows(rows), rows, _among(self._real, rows))
        rows = rows[real.cleared]  # the others need no change at all
        changes = self._changes[rows]
        self._reserved += len(rows) * asker.counterfactuals
        kept = self._trim(rows, changes) & ~space.is_real(rows, changes)
        self._changes[rows], self._is_found[rows], self._open[rows] = changes, kept, ~kept

    def _trim(self, rows: Array, changes: Array) -> Array:
        """Undo each of `changes` that is not needed. Says for which inputs that is complete."""
        sure, unproven = np.ones(len(rows), dtype=bool), changes != NONE
        while True:
            several = (changes != NONE).sum(axis=1) > 1
            at = np.flatnonzero(sure & several & unproven.any(axis=1))
            at, unpaid = np.split(at, [max(0, self._spare) // self._input_cost])
            sure[unpaid] = False
            if not len(at):
                return sure
            slots, fewer = unproven[at].argmax(axis=1), changes[at]
            fewer[np.arange(len(at)), slots] = NONE
            frame = self._space.frame(rows[at], fewer)
            own = self._asker.answers(frame)
            tested = self._asker.test(frame, rows[at], own)
            still = tested.discriminated
            sure[at], unproven[at, slots] = still | tested.cleared, False
            changes[at[still]], unproven[at[still]] = fewer[still], fewer[still] != NONE
            self.decisions[rows[at[still]]] = own.decisions[still]


def _among(answers: Answers, chosen: Array) -> Answers:
    return Answers(answers.decisions[chosen], answers.margins[chosen])
