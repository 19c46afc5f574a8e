"""From margins to decisions, as far as the model's own decisions leave no doubt."""

from typing import Protocol

import numpy as np

from pytest_fairgate.causal.margins.encoding import MismatchError
from pytest_fairgate.data.columns import Array

DOUBTFUL = -2  # in place of a decision


class Cut(Protocol):
    """Arrays of margins have the margins along their first axis."""

    def decide(self, margins: Array) -> Array:
        """A decision for each, or `DOUBTFUL`."""

    def unsettled(self, lowest: Array, highest: Array, before: Array) -> Array:
        """Whether margins between these could give another decision than `before`."""

    def learn(self, margins: Array, decisions: Array) -> None:
        """Take in the model's own decisions. Raises `MismatchError` if they contradict."""


class Threshold:
    """For one margin. Where the model cuts it is learnt, so any link and any threshold will do."""

    def __init__(self, doubt: float) -> None:
        self._doubt = doubt
        # The highest margin that was given the first class, and the lowest given the second.
        self._low, self._high = -np.inf, np.inf

    def decide(self, margins: Array) -> Array:
        second = margins[0] >= self._high + self._doubt
        decisions: Array = second.astype(np.int16)
        decisions[~(second | (margins[0] <= self._low - self._doubt))] = DOUBTFUL
        return decisions

    def unsettled(self, lowest: Array, highest: Array, before: Array) -> Array:
        stays_second = lowest[0] >= self._high + self._doubt
        unsettled: Array = ~(stays_second | (highest[0] <= self._low - self._doubt))
        return unsettled

    def learn(self, margins: Array, decisions: Array) -> None:
        self._low = margins[0].max(where=decisions == 0, initial=self._low)
        self._high = margins[0].min(where=decisions == 1, initial=self._high)
        if not self._low < self._high + self._doubt or not np.isin(decisions, (0, 1)).all():
            raise MismatchError


class Highest:
    """For a margin for each class, of which the highest wins."""

    def __init__(self, doubt: float) -> None:
        self._doubt = doubt

    def decide(self, margins: Array) -> Array:
        decisions: Array = margins.argmax(axis=0).astype(np.int16)
        if self._doubt:  # else the sums are exact, and a tie goes to the first class
            rivals = (margins >= margins.max(axis=0) - self._doubt).sum(axis=0)
            decisions[rivals != 1] = DOUBTFUL
        return decisions

    def unsettled(self, lowest: Array, highest: Array, before: Array) -> Array:
        is_own = np.arange(len(lowest))[:, None] == before
        rival = np.where(is_own, -np.inf, highest).max(axis=0)
        unsettled: Array = ~(np.where(is_own, lowest, 0).sum(axis=0) > rival + self._doubt)
        return unsettled

    def learn(self, margins: Array, decisions: Array) -> None:
        ours = self.decide(margins)
        if ((ours != decisions) & (ours != DOUBTFUL)).any() or (decisions < 0).any():
            raise MismatchError


class Numbers:
    """For a regression whose numbers are its margins times `scale`."""

    def __init__(self, doubt: float, scale: float) -> None:
        self._doubt, self._scale = doubt, scale

    def decide(self, margins: Array) -> Array:
        numbers: Array = margins[0] * self._scale
        return numbers

    def unsettled(self, lowest: Array, highest: Array, before: Array) -> Array:
        unsettled: Array = lowest[0] != highest[0]
        return unsettled

    def learn(self, margins: Array, decisions: Array) -> None:
        if not (np.abs(decisions / self._scale - margins[0]) <= self._doubt).all():
            raise MismatchError
