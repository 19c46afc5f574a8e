"""Rows from the best score to the worst, within each query. Tied rows form one block."""

from functools import cached_property

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.cuts import Cut

_NOISE = 1e-13  # of a running sum of weights, relative to their total
_PLACES_ADDED_UP = 2**22  # further down, an integral gives the same sums


class Ordering:
    """Nothing here depends on the order of the rows, since a block's rows are all treated alike.

    Args:
        merit: Each row's score, turned so that higher is better for the person.
        weights: What each row adds to a share of all rows.
        counts: How many places each row takes.

    Attributes:
        order: The rows' positions: query by query, and the best first.
        blocks: The block of each row of `order`, from 0 up.
    """

    def __init__(
        self, merit: Array, queries: Array | None, weights: Array | None, counts: Array | None
    ) -> None:
        self._weights, self._counts = weights, counts
        self.order = np.argsort(merit)[::-1].copy()
        new_query = np.zeros(len(merit), dtype=bool)
        if queries is not None:
            self.order = self.order[np.argsort(queries[self.order], kind="stable")]
            new_query[1:] = np.diff(queries[self.order]) != 0
        new_query[0] = True
        ranked = merit[self.order]
        new_block = new_query | np.append(True, ranked[1:] != ranked[:-1])
        self.blocks = np.cumsum(new_block, dtype=np.int32) - 1
        self._starts = np.flatnonzero(new_block)
        self._firsts = np.flatnonzero(new_query[self._starts])  # each query's first block

    def shares(self, cut: Cut) -> Array:
        """How much of the favourable decision each row gets; booleans if none gets a part."""
        shares = self._block_shares(cut)
        is_whole = cut.kind == "above-median" or not (shares % 1).any()
        return self._per_row(shares == 1 if is_whole else shares)

    def cut_points(self, cut: Cut, merit: Array) -> Array:
        """For each row, where its query is cut: at the score of a tie, or between two scores."""
        shares, levels = self._block_shares(cut), merit[self.order[self._starts]]
        at_cut = (shares % 1 > 0) & ((self._places > 1) | (cut.kind == "above-median"))
        inside = (shares >= 0.5) & ~at_cut
        # A row that gets part of a place is rounded in or out, unless that leaves a side empty.
        some_in, some_out = (np.logical_or.reduceat(one, self._firsts) for one in (inside, ~inside))
        at_cut |= (shares % 1 > 0) & self._spread(~(some_in & some_out))
        inside &= ~at_cut
        worst_in = np.minimum.reduceat(np.where(inside, levels, np.inf), self._firsts)
        best_out = np.maximum.reduceat(np.where(inside, -np.inf, levels), self._firsts)
        is_tied = np.logical_or.reduceat(at_cut, self._firsts)
        return self._per_row(self._spread(np.where(is_tied, best_out, (worst_in + best_out) / 2)))

    def _block_shares(self, cut: Cut) -> Array:
        sizes = self._places if cut.kind == "top" else self._masses
        totals = self._spread(np.add.reduceat(sizes, self._firsts))
        left = (cut.value if cut.kind == "top" else cut.value * totals) - self._before(sizes)
        noise = _NOISE * sizes.sum()
        whole = left >= sizes - noise
        shares: Array = np.divide(left, sizes, out=whole * 1.0, where=~whole & (left > noise))
        return shares

    @cached_property
    def exposure(self) -> Array:
        """Each row's mean of 1 / log2(1 + rank) over the places of its block."""
        sizes = np.maximum(self._places, 1).astype(np.int64)
        before = self._before(self._places).astype(np.int64)
        each = 1 / np.log2(2 + before)
        tied = np.flatnonzero(sizes > 1)
        if len(tied):
            start, end = _exposure_of_first(np.stack([before[tied], (before + sizes)[tied]]))
            each[tied] = (end - start) / sizes[tied]
        return self._per_row(each)

    @cached_property
    def share_alike(self) -> float:
        """The share of rows that have the commonest score of their query."""
        return float(np.maximum.reduceat(self._masses, self._firsts).sum() / self._masses.sum())

    @cached_property
    def _masses(self) -> Array:
        return self._sums(self._weights)

    @cached_property
    def _places(self) -> Array:
        if self._weights is None:
            return self._masses
        return self._sums((self._weights > 0) * (1.0 if self._counts is None else self._counts))

    def _sums(self, per_row: Array | None) -> Array:
        if per_row is None:
            return np.diff(self._starts, append=len(self.order)).astype(float)
        return np.add.reduceat(per_row[self.order], self._starts)

    def _before(self, sizes: Array) -> Array:
        """For each block, the size of the better ones in its query."""
        before: Array = np.cumsum(sizes) - sizes
        before -= self._spread(before[self._firsts])
        return before

    def _spread(self, per_query: Array) -> Array:
        return np.repeat(per_query, np.diff(self._firsts, append=len(self._starts)))

    def _per_row(self, per_block: Array) -> Array:
        values = np.empty(len(self.order), dtype=per_block.dtype)
        values[self.order] = per_block[self.blocks]
        return values


def _exposure_of_first(places: Array) -> Array:
    """The total exposure of the first so many places."""
    most = min(int(places.max()), _PLACES_ADDED_UP)
    sums: Array = np.append(0, np.cumsum(1 / np.log2(np.arange(2, most + 2))))
    sums = sums[np.minimum(places, most)]
    if (beyond := places > most).any():
        from scipy.special import expi

        sums[beyond] += np.log(2) * (expi(np.log(places[beyond] + 1.5)) - expi(np.log(most + 1.5)))
    return sums
