"""What is true of rows under some decisions: the model's own, an intervention's or a method's."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.task import Classification


class Truth(Protocol):
    """What decisions are held against. The labels are read only if a metric needs them."""

    @property
    def task(self) -> Classification: ...

    def is_favorable(self, decisions: Array) -> Array: ...

    @property
    def favorable_labels(self) -> Array: ...

    @property
    def label_classes(self) -> Array: ...


@dataclass(frozen=True)
class Facts:
    """The last axis of `decisions` runs over `rows`, which are positions in the table."""

    truth: Truth
    decisions: Array
    rows: Array | slice = field(default_factory=lambda: slice(None))
    flips: Array | None = None  # given only where counterfactuals were decided
    # In place of `decisions`: how much of the favourable decision each row gets, from 0 to 1.
    shares: Array | None = None
    repeats: Array | None = None  # the decisions behind `shares`, if they come from repeats

    @property
    def favored(self) -> Array:
        return self.truth.is_favorable(self.decisions) if self.shares is None else self.shares

    @property
    def deserving(self) -> Array:
        return self.truth.favorable_labels[self.rows]

    @property
    def right(self) -> Array:
        if self.repeats is not None:
            return share_of(self.repeats == self.truth.label_classes[self.rows])
        if self.shares is not None:
            return np.where(self.deserving, self.shares, _rest(self.shares))
        right: Array = self.decisions == self.truth.label_classes[self.rows]
        return right

    @property
    def wrong(self) -> Array:
        return _rest(self.right)

    @property
    def flipped(self) -> Array:
        assert self.flips is not None
        return self.flips


def share_of(repeats: Array) -> Array:
    """For each row, the share of the repeats in which it is true; booleans if they all agree."""
    return np.asarray(repeats[0] if (repeats == repeats[0]).all() else repeats.mean(axis=0))


def _rest(shares: Array) -> Array:
    return ~shares if shares.dtype == bool else 1 - shares
