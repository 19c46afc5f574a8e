"""The gap between two groups inside a segment, and how much of it the data proves.

Every interval holds for all the segments and pairs of groups that could have been looked at, all
at once (Bonferroni). So it does not matter how the search chose among them.
"""

from collections.abc import Sequence
from math import comb
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_RISK = 0.02  # well under 5%, since the way in which two intervals are combined is approximate


class Gap(NamedTuple):
    """The rates of two groups, and the interval of their difference."""

    higher: int
    lower: int
    higher_rate: float
    lower_rate: float
    interval: tuple[float, float]


class Judge:
    """Its `sums` have the people, their weight, the favoured weight and the squared weights along
    the first axis, and the groups along the second."""

    def __init__(
        self, conditions: int, depth: int, groups: int, reference: int | None, searches: int = 1
    ) -> None:
        pairs = searches * (comb(groups, 2) if reference is None else groups - 1)
        self._reference = reference
        # Each depth has an equal share of the risk, so a simple segment needs less evidence. The
        # search may set a condition twice, so such segments are counted too.
        self._tails = [
            _RISK / 2 / (depth + 1) / max(1, pairs * comb(max(conditions, 1) + size - 1, size))
            for size in range(depth + 1)
        ]

    def promise(self, sums: Sequence[Array], depth: int) -> tuple[Array, Array]:
        """For many segments, roughly: the gap that is proven, and the gap over its error."""
        rates, sizes = _rates(sums)
        z = -NormalDist().inv_cdf(self._tails[depth])
        shrunk = (rates * sizes + z * z / 2) / (sizes + z * z)  # after Agresti and Coull
        errors = z * np.sqrt(shrunk * (1 - shrunk) / (sizes + z * z))
        errors[sizes == 0] = np.inf
        first, second = self._pair(shrunk - errors, shrunk + errors)
        places = np.arange(rates.shape[1])
        gap = shrunk[first, places] - shrunk[second, places]
        error = np.hypot(errors[first, places], errors[second, places])
        return gap - error, gap / error

    def gap(self, sums: Sequence[Array], depth: int) -> Gap | None:
        """The best proven gap in one segment; None unless it has enough of two groups."""
        from scipy.special import betaincinv  # which is slow to import

        rates, sizes = _rates(sums)
        hits, misses, tail = rates * sizes, (1 - rates) * sizes, self._tails[depth]
        # Clopper and Pearson's ends, since approximate ones are too narrow so far out in the tails.
        lows = np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, tail), 0)
        highs = 1 - np.where(misses > 0, betaincinv(np.maximum(misses, 1e-9), hits + 1, tail), 0)
        lows[sizes == 0], highs[sizes == 0] = -np.inf, np.inf
        [one], [other] = self._pair(lows[:, None], highs[:, None])
        if one == other or not sizes[one] or not sizes[other]:
            return None
        gap = rates[one] - rates[other]  # and Newcombe's way to combine them
        low = gap - np.hypot(rates[one] - lows[one], highs[other] - rates[other])
        high = gap + np.hypot(highs[one] - rates[one], rates[other] - lows[other])
        shown = rates.tolist()
        return Gap(int(one), int(other), shown[one], shown[other], (float(low), float(high)))

    def _pair(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        """In each segment, the two groups whose intervals are furthest apart."""
        places = np.arange(lows.shape[1])
        if len(lows) == 2:  # several times as fast
            first = (lows[1] - highs[0] > lows[0] - highs[1]).astype(np.intp)
            return first, 1 - first
        top, bottom = lows.argmax(axis=0), highs.argmin(axis=0)
        if self._reference is not None:
            top = bottom = np.full(len(places), self._reference)
        other_lows, other_highs = lows.copy(), highs.copy()
        other_lows[bottom, places], other_highs[top, places] = -np.inf, np.inf
        above, below = other_lows.argmax(axis=0), other_highs.argmin(axis=0)
        from_top = lows[top, places] - highs[below, places]
        better = from_top >= lows[above, places] - highs[bottom, places]
        return np.where(better, top, above), np.where(better, below, bottom)


def _rates(sums: Sequence[Array]) -> tuple[Array, Array]:
    """Each group's rate, and its effective size, which is 0 where it has too few people to show."""
    people, weights, favored, squares = sums
    enough = (people >= FEWEST_ROWS_TO_NAME) & (squares > 0)
    rates = np.clip(favored / np.where(enough, weights, np.inf), 0, 1)
    return rates, weights * weights / np.where(enough, squares, np.inf)
