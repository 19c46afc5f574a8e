"""Estimating each group's mean: directly, from probabilities of membership, or across strata."""

from dataclasses import replace

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.membership import SoftGrouping
from pytest_fairgate.metrics.counting.concluding import why_unmeasurable
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import quotient
from pytest_fairgate.metrics.counting.summary import Summary

_SINGULAR = 1e10  # a condition number
_TOO_ALIKE = (
    "the probabilities vary too little from row to row for a fit to tell the groups apart. Audit "
    "more rows, or merge groups"
)


def summarise(cells: Cells, values: Array) -> Summary:
    """The mean of `values` in each of `cells`."""
    values = np.where(cells.codes >= 0, values, 0.0)
    whole = _directly(cells, values)
    if cells.standard == {}:
        reason = "every stratum is left out by min_group_size or missing='drop', or has no weight"
        return replace(whole, reason=reason)
    if cells.standard is None or whole.reason:
        return whole
    parts = []
    for name, (rows, _) in cells.standard.items():
        parts.append(_directly(cells.take(rows), values[rows]))
        if parts[-1].reason:
            return replace(whole, reason=f"in {name}, {parts[-1].reason}")
    shares = np.array([weight for _, weight in cells.standard.values()])
    shares /= shares.sum()

    def combined(figures: list[Array], power: int) -> Array:
        return np.tensordot(shares**power, np.array(figures), axes=1)

    return Summary(
        combined([part.means for part in parts], 1),
        whole.totals,
        1 / combined([1 / part.sizes for part in parts], 2),
        combined([part.variances for part in parts], 2),
        combined([part.pooled for part in parts], 2),
        combined([part.third_moments for part in parts], 3),
    )


def _directly(cells: Cells, values: Array) -> Summary:
    estimate = _of_probabilities if isinstance(cells.grouping, SoftGrouping) else _of_members
    summary = estimate(cells, values)
    return replace(summary, reason=why_unmeasurable(cells, summary.totals) or summary.reason)


def _of_members(cells: Cells, values: Array) -> Summary:
    def sums(terms: Array, power: int) -> Array:
        factors = cells.powers_of_weights(power)
        return cells.count(weights=terms if factors is None else terms * factors)

    totals, sizes = cells.count(weights=cells.powers_of_weights(1)), cells.effective_sizes()
    means = quotient(sums(values, 1), totals)
    errors = values - np.append(np.nan_to_num(means), 0)[cells.codes]
    squares = errors * errors
    # A group of one person has no spread of its own, and takes that between the groups.
    variances = quotient(sums(squares, 2), totals**2) * sizes / np.maximum(sizes - 1, 1)
    people, groups = np.nansum(sizes), np.count_nonzero(totals)
    spread = quotient(sums(squares, 1).sum() * people, totals.sum() * (people - groups))
    if people < groups + 1:
        spread = np.array(np.nanvar(means) * 2 if groups else np.nan)
    third = quotient(sums(squares * errors, 3), totals**3)
    return Summary(means, totals, sizes, variances, spread / sizes, third)


def _of_probabilities(cells: Cells, values: Array) -> Summary:
    """Weighted means, or a least-squares fit. Each is a weighted sum of the rows' values."""
    assert isinstance(cells.grouping, SoftGrouping)
    statistics, groups = cells.shape
    first, second = (cells.powers_of_weights(power) for power in (1, 2))
    totals, (means, inverse, variances, pooled) = (
        cells.spread(first),
        np.full((4, statistics, groups), np.nan),
    )
    reason = None
    for at in np.flatnonzero((totals > 0).all(axis=1) & (groups > 0)):
        rows = np.flatnonzero(cells.codes // groups == at)
        chances, seen = cells.grouping.membership[rows], values[rows]
        weights, squares = (np.ones(len(rows)) if w is None else w[rows] for w in (first, second))
        chances = chances[:, weights @ chances > 0]
        moments = _products(chances, weights) if cells.fitted else np.diag(weights @ chances)
        scale = np.sqrt(np.diag(moments))
        if np.linalg.cond(moments / np.outer(scale, scale)) > _SINGULAR:
            reason = _TOO_ALIKE
            continue
        mixing = np.linalg.inv(moments)
        found = mixing @ ((weights * seen) @ chances)
        errors = (seen - chances @ found) ** 2
        people = weights.sum() ** 2 / squares.sum()
        errors *= people / max(people - len(found), 1)
        means[at] = found[:groups]
        for target, terms in ((inverse, squares), (variances, squares * errors)):
            target[at] = _apart((mixing @ _products(chances, terms) @ mixing)[:groups, :groups])
        pooled[at] = inverse[at] * np.average(errors, weights=weights)
    return Summary(means, totals, 1 / inverse, variances, pooled, np.zeros_like(means), reason)


def _products(chances: Array, weights: Array) -> Array:
    products: Array = (chances.T * weights) @ chances
    return products


def _apart(covariances: Array) -> Array:
    """Variances that are large enough for each pair to be compared as if it were independent."""
    variances: Array = np.diag(covariances).clip(0) - covariances.min(axis=1).clip(None, 0)
    return variances
