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
_HIGHEST_RATIO = 1e6  # stands for no bound, which JSON cannot hold


def critical_value(comparisons: int = 1) -> float:
    """How many standard errors an interval reaches, if this many must hold at once."""
    return NormalDist().inv_cdf(1 - 0.025 / comparisons) * _WIDENING


def rate_interval(rates: Array, sizes: Array, z: float | None = None) -> tuple[Array, Array]:
    """The lower and upper end for each rate observed in `sizes` rows."""
    z = z or critical_value()
    return _lower_end(rates, sizes, z), 1 - _lower_end(1 - rates, sizes, z)


def rate_ends(rates: Array, sizes: Array) -> Ends:
    """The intervals of rates observed in `sizes` rows, as a contrast asks for them."""
    return lambda comparisons: rate_interval(rates, sizes, critical_value(comparisons))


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


def gap_interval(
    values: Array, ends: Ends, comparisons: int, reference: int | None
) -> tuple[float, float]:
    """For the widest gap in `values`, shaped (statistics, groups), among so many `comparisons`."""
    widest = partial(_widest_gap, reference=reference)
    low, high = ends(len(values) * comparisons)
    lows = map(partial(widest, sign=-1), values, values - low, high - values)
    low, high = ends(1)
    highs = map(partial(widest, sign=1), values, high - values, values - low)
    return max(0.0, *lows), min(max(highs), float(high.max() - low.min()))


def _widest_gap(
    values: Array, first_error: Array, second_error: Array, sign: int, reference: int | None
) -> float:
    """The most, over ordered pairs of groups, of their difference ± their combined error."""

    def bound(first: Array, second: Array) -> Array:
        error = np.hypot(first_error[first], second_error[second])
        ends: Array = values[first] - values[second] + sign * error
        return ends

    either_way = (bound, lambda first, second: bound(second, first))[: 1 + (reference is not None)]
    return max(_most_over_pairs(one, len(values), reference) for one in either_way)


def ratio_interval(
    values: Array, ends: Ends, comparisons: int, reference: int | None
) -> tuple[float, float]:
    """For the lowest ratio in `values`, shaped (1, groups), among so many `comparisons`."""
    [rates] = values
    most = 1.0 if reference is None else _HIGHEST_RATIO

    def lowest_ratio(numerator_end: Array, denominator_end: Array, sign: int) -> float:
        def negated(first: Array, second: Array) -> Array:
            # The root of (a − r·b)² = error_a² + r²·error_b², after Donner and Zou.
            product = rates[first] * rates[second]
            above = (numerator_end * (2 * rates - numerator_end))[first]
            below = (denominator_end * (2 * rates - denominator_end))[second]
            root = np.sqrt(np.maximum(product**2 - above * below, 0))
            with np.errstate(divide="ignore", invalid="ignore"):
                roots = above / (product + root) if sign < 0 else (product + root) / below
            return np.asarray(-np.nan_to_num(roots, nan=0.0 if sign < 0 else most))

        return float(np.clip(-_most_over_pairs(negated, len(rates), reference), 0, most))

    [low], [high] = ends(1)
    [joint_low], [joint_high] = ends(comparisons)
    return lowest_ratio(low, high, -1), lowest_ratio(joint_high, joint_low, 1)


def _most_over_pairs(
    pair_values: Callable[[Array, Array], Array], groups: int, reference: int | None
) -> float:
    """The second of each pair is the reference, if there is one."""
    everyone = np.arange(groups)
    second = everyone if reference is None else np.array([reference])
    firsts = np.array_split(everyone[:, None], -(-groups * len(second) // _PAIRS_AT_ONCE))
    # A group is not compared with itself.
    return max(
        float(np.where(one == second, -np.inf, pair_values(one, second)).max()) for one in firsts
    )
