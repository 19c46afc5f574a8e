"""Large trees, as a forest has them: each row walks only the paths that it can take.

Forcing a column matters to a tree only from the first test on that column in a row's own path.
From there the row walks on once for all runs, which part company only at further such tests.
"""

from collections.abc import Sequence

import numpy as np

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.margins.sums import Inputs, Runs
from pytest_fairgate.causal.trees.tree import Tree, rounding
from pytest_fairgate.data.columns import Array

_STEPS = 2**24  # of all rows' own paths in a batch
_WALKS = 2**15  # that start together, and so stay in the processor's cache
_VALUES = 2**22  # of one column's units, for some entries under every run
_STRIDE = 3  # steps between looks at which walks have ended


class DeepTrees:
    """All trees in one set of arrays. A leaf is its own child, so that a walk can overshoot."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        sizes = [len(tree.left) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        self.margin_of = np.array([tree.margin for tree in trees])
        left, right, unit, self.threshold, missing_right, self.values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("left", "right", "unit", "threshold", "missing_right", "values")
        )
        self.is_leaf, nodes = left < 0, np.arange(len(left))
        self.unit = np.where(self.is_leaf, 0, unit).astype(np.intp)
        self.missing_right = missing_right.astype(bool)
        children = np.column_stack([left, right]) + np.repeat(self.roots, sizes)[:, None]
        self.children = np.where(self.is_leaf[:, None], nodes[:, None], children)
        self.parent = np.full(len(left), -1)
        levels = [self.roots[~self.is_leaf[self.roots]]]
        while len(levels[-1]):
            below = self.children[levels[-1]]
            self.parent[below] = levels[-1][:, None]
            levels.append(below[~self.is_leaf[below]])
        self.lowest, self.highest = self.values.copy(), self.values.copy()  # leaf, under each node
        for level in reversed(levels):
            check_time()
            self.lowest[level] = self.lowest[self.children[level]].min(axis=1)
            self.highest[level] = self.highest[self.children[level]].max(axis=1)
        self.rounding = rounding(trees, np.float64)
        depth = min(len(levels), 2 * np.log2(np.mean(sizes) + 1))
        self.most_entries = int(_STEPS / (len(trees) * depth)) + 1
        self.cost = 100.0 * len(trees)
        self._firsts: Array | None = None

    def over(self, units: Array, owners: Array, precise: bool) -> "DeepPass":
        if self._firsts is None:
            self._firsts = self._first_tests(np.where(self.is_leaf, -1, owners[self.unit]))
        return DeepPass(self, units, owners, self._firsts)

    def _first_tests(self, columns: Array) -> Array:
        """The column that each node tests, or −1 if a node above it has done so."""
        firsts = columns.astype(np.int16 if columns.max() < 2**15 else np.int32)
        nodes = above = np.flatnonzero(columns >= 0)
        while len(nodes):
            check_time()
            above = self.parent[above]
            repeats = (above >= 0) & (columns[above] == columns[nodes])
            firsts[nodes[repeats]] = -1
            going = (above >= 0) & ~repeats
            nodes, above = nodes[going], above[going]
        return firsts


class DeepPass:
    """A *walk* is one entry in one tree, numbered tree by tree."""

    def __init__(self, model: DeepTrees, units: Array, owners: Array, firsts: Array) -> None:
        self._model, self._owners, self.rounding = model, owners, model.rounding
        self._size, self._width = units.shape
        self._units = np.ascontiguousarray(units).ravel()
        self._has_missing = bool(np.isnan(self._units).any())
        count, children = len(model.roots) * self._size, model.children.ravel()
        self._own = np.empty(count)  # each walk's leaf value
        passed = []
        for start in range(0, count, _WALKS):
            check_time()
            walks = np.arange(start, min(count, start + _WALKS), dtype=np.int32)
            nodes, rows = model.roots[walks // self._size], walks % self._size * self._width
            while len(walks):
                ended = model.is_leaf[nodes]
                if ended.any():
                    self._own[walks[ended]] = model.values[nodes[ended]]
                    walks, nodes, rows = (one[~ended] for one in (walks, nodes, rows))
                passed.append((walks, nodes.astype(np.int32)))
                nodes = self._step(nodes, rows, children)
        walks, nodes = (np.concatenate(part) for part in zip(*passed, strict=True))
        columns = firsts[nodes]
        order = np.argsort(columns, kind="stable")
        self._walks, self._nodes, self._columns = walks[order], nodes[order], columns[order]
        self._margins = 1 + int(model.margin_of.max())
        of_margin = model.margin_of == np.arange(self._margins)[:, None]
        self.margins = of_margin @ self._own.reshape(-1, self._size)

    def moves(self, inputs: Inputs, runs: Runs) -> tuple[Array, Array]:
        model, size = self._model, self._size
        column = self._columns.dtype.type(
            self._owners[inputs.units[0]] if len(inputs.units) else -2
        )
        span = slice(*(self._columns.searchsorted(column, side) for side in ("left", "right")))
        walks, nodes = self._walks[span].astype(np.intp), self._nodes[span].astype(np.intp)
        trees, own = walks // size, self._own[walks]
        rows, margins = walks - trees * size, model.margin_of[trees]
        down, up = (
            np.bincount(margins * size + rows, end[nodes] - own, self._margins * size)
            for end in (model.lowest, model.highest)
        )
        entries = runs.unsettled(down.reshape(-1, size), up.reshape(-1, size))
        picks = runs.picks(entries)
        moves = np.zeros((self._margins, len(picks), len(entries)))
        slots = np.full(self._width, -1)
        slots[inputs.units] = np.arange(len(inputs.units))
        stops = model.is_leaf | (slots[model.unit] >= 0)
        children = np.where(stops[:, None], np.arange(len(stops))[:, None], model.children).ravel()
        step = _VALUES // (64 * max(1, len(inputs.units))) + 1
        for start in range(0, len(entries) if len(walks) else 0, step):
            some = slice(start, start + step)
            places = np.full(size, -1)
            places[entries[some]] = np.arange(len(entries[some]))
            chosen = np.flatnonzero(places[rows] >= 0)
            for first in range(0, len(picks), 64):
                values = inputs.table.T[:, picks[first : first + 64, some].T]
                for at in range(0, len(chosen), _WALKS):
                    check_time()
                    part = chosen[at : at + _WALKS]
                    ends, leaves, masks = self._fork(
                        nodes[part], rows[part], places[rows[part]], values, slots, children, stops
                    )
                    part = part[ends]
                    targets = margins[part] * values.shape[1] + places[rows[part]]
                    into = moves[:, first : first + 64, some]
                    into += _summed(model.values[leaves] - own[part], targets, masks, into.shape)
        return entries, moves

    def _fork(
        self,
        nodes: Array,
        rows: Array,
        places: Array,
        values: Array,
        slots: Array,
        children: Array,
        stops: Array,
    ) -> tuple[Array, Array, Array]:
        """For each leaf that is reached: by which walk, the leaf, and a bit for each run there.

        `values` is shaped (the column's units, places, runs), and `slots` finds a unit in it.
        """
        model, found = self._model, []
        walks, rows = np.arange(len(nodes)), rows * self._width
        masks = np.full(len(nodes), 2 ** values.shape[2] - 1, dtype=np.uint64)
        flat, has_missing = values.reshape(-1, values.shape[2]), np.isnan(values).any()
        while len(walks):
            forced = flat.take(slots[model.unit[nodes]] * values.shape[1] + places[walks], axis=0)
            right = np.zeros((len(walks), 64), dtype=bool)
            np.greater(forced, model.threshold[nodes, None], out=right[:, : flat.shape[1]])
            if has_missing:
                right[:, : flat.shape[1]] |= np.isnan(forced) & model.missing_right[nodes, None]
            bits = np.packbits(right.ravel(), bitorder="little").view("<u8")
            masks = np.column_stack([masks & ~bits, masks & bits]).ravel()
            taken = np.flatnonzero(masks)
            nodes = model.children.take(nodes, axis=0).ravel()[taken]
            walks, masks = walks[taken >> 1], masks[taken]
            self._descend(nodes, rows[walks], children, stops)
            ended = model.is_leaf[nodes]
            done, going = np.flatnonzero(ended), np.flatnonzero(~ended)
            found.append((walks[done], nodes[done], masks[done]))
            walks, nodes, masks = walks[going], nodes[going], masks[going]
        ends, leaves, masks = (np.concatenate(part) for part in zip(*found, strict=True))
        return ends, leaves, masks

    def _descend(self, nodes: Array, rows: Array, children: Array, stops: Array) -> None:
        """Move `nodes` down the rows' own ways until each is at one of `stops`."""
        going = np.flatnonzero(~stops[nodes])
        while len(going):
            reached, some = nodes[going], rows[going]
            for _ in range(_STRIDE):
                reached = self._step(reached, some, children)
            nodes[going] = reached
            going = going[np.flatnonzero(~stops[reached])]

    def _step(self, nodes: Array, rows: Array, children: Array) -> Array:
        model = self._model
        values = self._units.take(rows + model.unit.take(nodes))
        right = values > model.threshold.take(nodes)
        if self._has_missing:
            right |= np.isnan(values) & model.missing_right.take(nodes)
        reached: Array = children.take(2 * nodes + right)
        return reached


def _summed(amounts: Array, targets: Array, masks: Array, shape: tuple[int, ...]) -> Array:
    """(margins, runs, entries): each amount, added at its margin and entry in its mask's runs."""
    margins, runs, entries = shape
    kept = np.flatnonzero(amounts)
    as_bytes = masks[kept].astype("<u8").view(np.uint8).reshape(-1, 8)
    bits = np.unpackbits(as_bytes, axis=1, count=runs, bitorder="little")
    adding = (amounts[kept], targets[kept], np.arange(len(kept) + 1))
    from scipy import sparse  # slow to load, and most gates need no profile

    sums: Array = sparse.csc_array(adding, (margins * entries, len(kept))) @ bits
    return sums.reshape(margins, entries, runs).swapaxes(1, 2)
