"""The neutral form of a tree, whichever library grew it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.data.columns import Array


class Test(NamedTuple):
    """Sends a row right if its unit is over `threshold`; or, with `categories`, is among them."""

    unit: int
    threshold: float
    missing_right: bool
    categories: tuple[int, ...] | None = None
    inverted: bool = False  # the categories are those that go left

    def goes_right(self, values: Array, has_missing: bool = True) -> Array:
        right: Array
        if self.categories is not None:
            # A code that is forced to a fraction stands for the whole number in it.
            right = np.isin(np.trunc(values), self.categories) != self.inverted
            right[np.isnan(values)] = self.missing_right
        elif self.missing_right and has_missing:
            right = ~(values <= self.threshold)
        else:
            right = values > self.threshold
        return right


@dataclass(frozen=True)
class Tree:
    """Arrays have an entry for each node. The root is node 0, and a leaf's `left` is −1.

    A row scores the entry of `values` at its leaf's number, plus any `skips` of the nodes at which
    it went right. So a tree with one test for each level needs only one node for each.
    """

    margin: int  # which one it adds to
    left: Array
    right: Array
    unit: Array
    threshold: Array  # exact for values in double precision
    missing_right: Array
    values: Array
    categories: Mapping[int, Sequence[int]] = field(default_factory=dict)  # by node
    inverted: bool = False  # as in `Test`
    skips: Array | None = None  # with these, the only leaf has the number 0

    def __post_init__(self) -> None:
        check_time()  # for every reader, since thousands of trees take seconds

    def tests(self) -> dict[int, Test]:
        """By node."""
        parts = zip(
            *(one.tolist() for one in (self.unit, self.threshold, self.missing_right)), strict=True
        )
        return {
            node: Test(unit, 0, bool(missing), tuple(self.categories[node]), self.inverted)
            if node in self.categories
            else Test(unit, threshold, bool(missing))
            for node, (unit, threshold, missing) in enumerate(parts)
            if self.left[node] >= 0
        }


def rounding(trees: Sequence[Tree], precision: type) -> float:
    """A bound on what adding up leaves in that precision can lose; 0 for whole votes."""
    lost: float = 16 * float(np.finfo(precision).eps) * sum(np.abs(x.values).max() for x in trees)
    is_whole = all((tree.values == np.rint(tree.values)).all() for tree in trees)
    return 0 if is_whole and lost < 1 else lost
