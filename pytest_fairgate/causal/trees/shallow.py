"""Small trees, as boosting grows them: each node is worked out for all rows at once.

A tree cannot tell apart most values of a column, so it is run once for each way in which its own
tests on that column can come out. Only the nodes above those tests are worked out again.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.margins.sums import Inputs, Runs
from pytest_fairgate.causal.trees.tree import Test, Tree, rounding
from pytest_fairgate.data.columns import Array

_BYTES = 2**28  # for every node's leaves in a batch


class _Grown:
    """One tree, in the form that Python walks fastest. Leaves are known by their numbers."""

    def __init__(self, tree: Tree) -> None:
        check_time()
        self.margin, self.tests = tree.margin, tree.tests()
        self.values = tree.values
        self.number = number = np.min_scalar_type(len(tree.values) - 1).type
        self.left, self.right = tree.left.tolist(), tree.right.tolist()
        self.skips = None if tree.skips is None else list(map(number, tree.skips))
        nodes = range(len(self.left))
        self.numbers: list[Any] = [number(0 if self.skips else node) for node in nodes]
        self.parents = {side[node]: node for node in self.tests for side in (self.left, self.right)}
        self.upwards = [0] if 0 in self.tests else []
        for node in self.upwards:
            self.upwards += {self.left[node], self.right[node]} & self.tests.keys()
        self.upwards.reverse()

    def join(self, node: int, goes_right: Any, leaves: list[Any]) -> Any:
        """Each row's leaf from `node` on, given those from its children. Numbers wrap around."""
        left = leaves[self.left[node]]
        if self.skips:
            return left + goes_right * self.skips[node]
        if isinstance(goes_right, bool):
            return leaves[self.right[node]] if goes_right else left
        return left + goes_right * np.subtract(leaves[self.right[node]], left)

    def above(self, nodes: list[int]) -> list[int]:
        """These nodes and their ancestors, children first."""
        found = set()
        for node in nodes:
            while node >= 0 and node not in found:
                found.add(node)
                node = self.parents.get(node, -1)
        return [node for node in self.upwards if node in found]


class ShallowTrees:
    def __init__(self, trees: Sequence[Tree]) -> None:
        self.trees = list(map(_Grown, trees))
        self.rounding = rounding(trees, np.float32)
        self.by_unit: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for at, tree in enumerate(self.trees):
            check_time()
            for node, test in tree.tests.items():
                self.by_unit[test.unit].append((at, node))
        size = sum(len(tree.upwards) * tree.number().nbytes for tree in self.trees)
        most_tests = max(
            (len({self.trees[at].tests[node] for at, node in on}) for on in self.by_unit.values()),
            default=0,
        )
        margins = 1 + max(tree.margin for tree in trees)
        self.most_entries = _BYTES // (1 + size + 8 * margins * most_tests)
        self.cost = 10.0 * len(trees)

    def over(self, units: Array, owners: Array, precise: bool) -> "ShallowPass":
        return ShallowPass(self, units, np.float64 if precise else np.float32)


class ShallowPass:
    def __init__(self, model: ShallowTrees, units: Array, precision: type) -> None:
        self._model, self.rounding = model, model.rounding
        self._precision = precision
        self._values: list[Array] = [tree.values.astype(precision) for tree in model.trees]
        self.margins = np.zeros((1 + max(tree.margin for tree in model.trees), len(units)))
        self._right: dict[Test, Array] = {}
        for unit, on in model.by_unit.items():
            check_time()
            values = np.ascontiguousarray(units[:, unit], dtype=float)
            has_missing = bool(np.isnan(values).any())
            for test in {model.trees[at].tests[node] for at, node in on}:
                self._right[test] = test.goes_right(values, has_missing).view(np.uint8)
        self._leaves = []  # by tree, then node
        for tree in model.trees:
            check_time()
            leaves = list(tree.numbers)
            for node in tree.upwards:
                leaves[node] = tree.join(node, self._right[tree.tests[node]], leaves)
            self._leaves.append(leaves)
            self.margins[tree.margin] += tree.values.take(leaves[0])

    def moves(self, inputs: Inputs, runs: Runs) -> tuple[Array, Array]:
        nodes, tests = defaultdict(list), set()
        for unit in inputs.units.tolist():
            for at, node in self._model.by_unit.get(unit, ()):
                nodes[at].append(node)
                tests.add(self._model.trees[at].tests[node])
        kinds, outcomes = _kinds(inputs, tests)
        # First each kind's margins less those of the kind before it, then less those of the first.
        count, size = kinds.max() + 1, self.margins.shape[1]
        margins: Array = np.zeros((len(self.margins), count, size), dtype=self._precision)
        for at, some in nodes.items():
            check_time()
            self._add_steps(margins, at, some, outcomes)
        for kind in range(2, count):
            margins[:, kind] += margins[:, kind - 1]
        flat = margins.reshape(len(margins), -1)
        own = flat.take(kinds[runs.own] * size + np.arange(size), axis=1)
        entries = runs.unsettled(margins.min(axis=1) - own, margins.max(axis=1) - own)
        moves = flat.take((kinds * size).take(runs.picks(entries)) + entries, axis=1)
        moves -= own[:, None, entries]
        return entries, moves

    def _add_steps(
        self, margins: Array, at: int, nodes: list[int], outcomes: dict[Test, Array]
    ) -> None:
        tree, leaves = self._model.trees[at], list(self._leaves[at])
        ways = np.array([outcomes[tree.tests[node]] for node in nodes]).T
        steps = np.flatnonzero((ways[1:] != ways[:-1]).any(axis=1)) + 1
        changed, previous = tree.above(nodes), None
        scores: dict[tuple[bool, ...], Array] = {}
        for kind in (0, *steps) if len(steps) else ():
            way = tuple(ways[kind].tolist())
            if way not in scores:
                forced = dict(zip(nodes, way, strict=True))
                for node in changed:
                    goes_right = forced[node] if node in forced else self._right[tree.tests[node]]
                    leaves[node] = tree.join(node, goes_right, leaves)
                scores[way] = self._values[at].take(leaves[0], mode="wrap")
            if previous is not None:
                margins[tree.margin, kind] += scores[way] - previous
            previous = scores[way]


def _kinds(inputs: Inputs, tests: set[Test]) -> tuple[Array, dict[Test, Array]]:
    """Each value's kind, among those that `tests` tell apart; and each test's outcome by kind."""
    kinds = np.zeros(len(inputs.table), dtype=np.intp)
    firsts = kinds[:1]
    by_unit = defaultdict(list)
    for test in tests:
        by_unit[test.unit].append(test)
    columns = dict(zip(inputs.units.tolist(), inputs.table.T.astype(float), strict=True))
    for unit, own in by_unit.items():
        values: Array = columns[unit]
        if any(test.categories is not None for test in own):
            ranks: Array = np.unique(values, return_inverse=True)[1]
        else:
            ranks = np.sort([test.threshold for test in own]).searchsorted(values)
            ranks[np.isnan(values)] = len(own) + 1
        _, firsts, kinds = np.unique(
            kinds * (ranks.max() + 1) + ranks, return_index=True, return_inverse=True
        )
    return kinds, {test: test.goes_right(columns[test.unit][firsts]) for test in tests}
