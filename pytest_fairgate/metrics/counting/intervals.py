"""95% intervals for a rate, and for the widest gap or lowest ratio among groups.

A rate gets a score interval. Each pair of groups is combined by recovering the variances from
their intervals (Newcombe's method). The end that says "at least this unfair" holds for all
pairs at once (Bonferroni), because the widest gap was picked after seeing the data. The other
end needs no correction: it fails only if it fails for the one truly widest pair.
"""

from collections.abc import Callable
from functools import partial
from statistics import NormalDist

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.estimates import Ends

# Counts are discrete, so the coverage of a score interval dips below its level at some sizes.
_WIDENING = 1.03
_PAIRS_AT_ONCE = 2**20


def _critical_value(comparisons: int = 1) -> float:
    return NormalDist().inv_cdf(1 - 0.025 / comparisons) * _WIDENING


def rate_interval(rates: Array, sizes: Array, z: float | None = None) -> tuple[Array, Array]:
    """The lower and upper end for each rate observed in `sizes` rows."""
    z = z or _critical_value()
    return _lower_end(rates, sizes, z), 1 - _lower_end(1 - rates, sizes, z)


def rate_ends(rates: Array, sizes: Array) -> Ends:
    """The intervals of rates observed in `sizes` rows, as a contrast asks for them."""
    return lambda comparisons: rate_interval(rates, sizes, _critical_value(comparisons))


def _lower_end(rates: Array, sizes: Array, z: float) -> Array:
    hits = rates * sizes
    wilson = (hits + z * z / 2 - z * np.sqrt(hits * (1 - rates) + z * z / 4)) / (sizes + z * z)
    # Wilson's end is too high after a handful of hits. Scale it by how far the same method
    # overshoots Jeffreys' bound for a Poisson count (a gamma quantile, by Wilson and Hilferty).
    shape = hits + 0.5
    jeffreys = shape * np.maximum(1 - 1 / (9 * shape) - z / (3 * np.sqrt(shape)), 0) ** 3
    score = np.maximum(hits + z * z / 2 - z * np.sqrt(hits + z * z / 4), 1e-300)
    lower: Array = np.clip(wilson * np.minimum(jeffreys / score, 1) ** (1 - rates), 0, rates)
    return lower


def gap_interval(values: Array, ends: Ends) -> tuple[float, float]:
    """For the highest minus the lowest of `values`, which are shaped (statistics, groups)."""
    statistics, groups = values.shape
    low, high = ends(statistics * groups * (groups - 1) // 2)
    lows = map(partial(_widest_gap, sign=-1), values, values - low, high - values)
    low, high = ends(1)
    highs = map(partial(_widest_gap, sign=1), values, high - values, values - low)
    return max(0.0, *lows), min(max(highs), float(high.max() - low.min()))


def _widest_gap(values: Array, first_error: Array, second_error: Array, sign: int) -> float:
    """The most, over ordered pairs of groups, of their difference ± their combined error."""

    def bound(first: slice) -> Array:
        error = np.sqrt(first_error[first, None] ** 2 + second_error**2)
        ends: Array = values[first, None] - values + sign * error
        return ends

    return _most_over_pairs(bound, len(values))


def ratio_interval(values: Array, ends: Ends) -> tuple[float, float]:
    """For the lowest over the highest of `values`, which are shaped (1, groups)."""
    [rates] = values
    groups = len(rates)

    def lowest_ratio(numerator_end: Array, denominator_end: Array, sign: int) -> float:
        def negated(first: slice) -> Array:
            # The root of (a − r·b)² = error_a² + r²·error_b², after Donner and Zou.
            product = rates[first, None] * rates
            above = (numerator_end * (2 * rates - numerator_end))[first, None]
            below = denominator_end * (2 * rates - denominator_end)
            root = np.sqrt(np.maximum(product**2 - above * below, 0))
            with np.errstate(divide="ignore", invalid="ignore"):
                roots = above / (product + root) if sign < 0 else (product + root) / below
            return np.asarray(-np.nan_to_num(roots, nan=0.0 if sign < 0 else 1.0))

        return float(np.clip(-_most_over_pairs(negated, groups), 0, 1))

    [low], [high] = ends(1)
    [joint_low], [joint_high] = ends(groups * (groups - 1) // 2)
    return lowest_ratio(low, high, -1), lowest_ratio(joint_high, joint_low, 1)


def _most_over_pairs(pair_values: Callable[[slice], Array], groups: int) -> float:
    most, step = -np.inf, max(1, _PAIRS_AT_ONCE // groups)
    for start in range(0, groups, step):
        block = pair_values(slice(start, start + step))
        np.fill_diagonal(block[:, start:], -np.inf)  # a group is not compared with itself
        most = max(most, float(block.max()))
    return most
