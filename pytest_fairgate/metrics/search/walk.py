"""Steering each real row towards the model's cut, one change at a time.

An input is discriminated where its margin is smaller than the attribute's effect on it. Each step
makes the change that the map of effects expects to land there, and learns from where it did land.
"""

from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.search.asking import Tested
from pytest_fairgate.metrics.search.effects import Effects
from pytest_fairgate.metrics.search.space import NONE, Space

_FEATURES_DRAWN = 4  # for each step, besides those that are changed already
_PATIENCE = 2  # steps in a row that get no closer, before a walk starts again
_STEPS_BEFORE_ROAMING = 12
_SLACK = 0.15  # of the attribute's effect
_LAST_RESORT, _NEVER = 1e20, 1e30


class Step(NamedTuple):
    """An input to try for each of some real rows."""

    rows: Array
    changes: Array
    expected: Array  # how far the map says that the margin moves
    roaming: Array  # the changes are random, to find what the map does not show


class Walk:
    """Where each real row has got to. All arrays have a place for each."""

    def __init__(
        self,
        space: Space,
        effects: Effects,
        margins: Array,
        reach: Array,
        most_changes: int,
        chance: np.random.Generator,
    ) -> None:
        """`reach` guesses how far down and up each row's counterfactuals move its margin."""
        self._space, self._effects, self._chance = space, effects, chance
        self._first, self._margins = margins, margins.copy()
        self._usual, self._lowest, self._highest = reach, reach[0].copy(), reach[1].copy()
        self._changes = np.full((len(space), most_changes), NONE)
        self._gains = np.ones(len(space))  # the real effect of the last change over the map's
        self._misses, self.steps = np.zeros((2, len(space)), dtype=int)
        # Strong features are drawn most, but a fine adjustment needs a weak one.
        self._lots = np.searchsorted(
            np.cumsum(effects.spans**0.5), np.linspace(0, (effects.spans**0.5).sum(), 4_098)[1:-1]
        )

    def distances(self, rows: Array) -> Array:
        """How far each margin is from where a counterfactual is likeliest to flip it."""
        return np.abs(self._off(rows, self._margins[rows]))

    def propose(self, rows: Array, *, map_has_worked: bool) -> Step:
        stuck = self._misses[rows] >= _PATIENCE
        self._start_again(rows[stuck])
        self.steps[rows] += 1
        changes, expected = self._steered(rows)
        roaming = stuck & (self.steps[rows] > _STEPS_BEFORE_ROAMING)
        if not map_has_worked:
            roaming |= (self.steps[rows] > 2) & (self._chance.random(len(rows)) < 0.5)
        changes[roaming] = self._random(rows[roaming])
        return Step(rows, changes, expected, roaming)

    def is_promising(self, step: Step, margins: Array) -> Array:
        """Whether each input is worth the calls that its counterfactuals take."""
        width = self._highest[step.rows] - self._lowest[step.rows]
        near = np.abs(self._off(step.rows, margins)) <= (0.5 + _SLACK) * width
        return np.asarray(step.roaming | near)

    def learn(self, step: Step, margins: Array) -> None:
        """Keep each change that came closer."""
        rows = step.rows
        telling = ~step.roaming & (step.expected != 0)
        gains = (margins - self._margins[rows]) / np.where(telling, step.expected, 1)
        self._gains[rows] = np.where(telling & (gains > 0), np.clip(gains, 0.3, 3), 1)
        closer = step.roaming | (np.abs(self._off(rows, margins)) < self.distances(rows))
        self._changes[rows[closer]] = step.changes[closer]
        self._margins[rows[closer]] = margins[closer]
        self._misses[rows] = np.where(closer, 0, self._misses[rows] + 1)

    def guessed_margins(self, step: Step, sides: Array) -> Array:
        """For a model with no scores. Crossing the cut halves the distance, as in a bisection."""
        before = self._margins[step.rows]
        expected = before + step.expected
        crossed = sides * before < 0
        least = np.where(crossed, np.abs(step.expected) / 2, np.abs(before) * 0.7)
        least = np.where(step.roaming, self._effects.spans.mean(), least)
        return np.asarray(sides * np.maximum(sides * expected, least))

    def learn_reach(self, rows: Array, tested: Tested) -> None:
        self._lowest[rows], self._highest[rows] = tested.lowest, tested.highest

    def give_up(self, rows: Array) -> None:
        """Have these rows start again."""
        self._misses[rows] = _PATIENCE

    def _off(self, rows: Array, margins: Array) -> Array:
        return np.asarray(margins + (self._lowest[rows] + self._highest[rows]) / 2)

    def _start_again(self, rows: Array) -> None:
        self._changes[rows], self._margins[rows] = NONE, self._first[rows]
        self._lowest[rows], self._highest[rows] = self._usual[0][rows], self._usual[1][rows]
        self._gains[rows], self._misses[rows] = 1, 0

    def _steered(self, rows: Array) -> tuple[Array, Array]:
        space, effects, changes = self._space, self._effects, self._changes[rows].T
        shape = len(changes) + _FEATURES_DRAWN, len(rows)
        columns = self._lots[self._chance.integers(len(self._lots), size=shape)]
        changed = space.column_of[changes]
        columns[: len(changes)] = np.where(changes == NONE, columns[: len(changes)], changed)
        present = real = space.own[rows, columns]
        for column, value in zip(changed, changes, strict=True):
            present = np.where(columns == column, value, present)
        wanted = -self._off(rows, self._margins[rows]) / self._gains[rows]
        values = effects.nearest(columns, effects.of[present] + wanted)
        moves = effects.of[values] - effects.of[present]
        width = self._highest[rows] - self._lowest[rows]
        # Each further feature costs calls later, to show that it is needed.
        is_new, is_full = present == real, (changes != NONE).all(axis=0)
        misses = np.abs(moves - wanted) + is_new * np.where(is_full, _NEVER, _SLACK * width)
        misses += (values == present) * _LAST_RESORT
        misses *= 1 + self._misses[rows] * 3 * self._chance.random(shape)
        best = misses.argmin(axis=0), np.arange(len(rows))
        return space.with_change(rows, changes.T, values[best]), moves[best]

    def _random(self, rows: Array) -> Array:
        changes = np.full((len(rows), self._changes.shape[1]), NONE)
        counts = self._chance.integers(changes.shape[1], size=len(rows))
        counts = np.maximum(counts, self._chance.integers(changes.shape[1], size=len(rows)))
        for nth in range(changes.shape[1]):
            at = counts >= nth
            columns = self._chance.integers(len(self._space.free), size=at.sum())
            values = self._space.at_random(columns, self._chance)
            changes[at] = self._space.with_change(rows[at], changes[at], values)
        return changes
