"""REF and VEF: how explanation quality differs between groups."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.breakdown import Breakdown, break_down
from pytest_fairgate.metrics.counting.concluding import why_unmeasurable
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import Estimates
from pytest_fairgate.metrics.counting.intervals import rate_ends, rate_interval
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.explanations.quality import Explanations, why_unexplainable
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric

_LEVELS = 256  # of quality, at which the uncertainty of a group's mean is added up


class Ranking:
    """The rows that `cells` counts, best explanation first. Every group must have some weight."""

    def __init__(self, cells: Cells, explanations: Explanations, share: Fraction) -> None:
        self._cells, self._explanations, self._share = cells, explanations, share
        weights = np.ones(len(cells.codes)) if cells.weights is None else cells.weights
        order = explanations.best_first
        order = order[((cells.codes >= 0) & (weights > 0))[order]]
        self._quality, self._codes = explanations.quality[order], cells.codes[order]
        self._weights = weights[order] / weights.max()
        self._sizes = cells.effective_sizes()

    def ref(self) -> Measure:
        """The gap in the share of a group's rows that are among the best of all rows."""
        cells, totals = self._cells, self._cells.exact_sum()
        hits = self._among_best(self._share, totals)
        rates = (hits / totals).astype(float)
        # The cut is estimated too, so the interval covers every cut that the data allow.
        cuts = rate_interval(np.array(float(self._share)), cells.pooled().effective_sizes())
        others = [self._among_best(Fraction(cut.item()), totals) / totals for cut in cuts]
        contrast = cells.contrast
        ends = [
            contrast.interval(one.astype(float), rate_ends(one.astype(float), self._sizes))
            for one in (rates, *others)
        ]
        return self._measure(
            contrast.value(Estimates.of_sums(hits, totals)).item(),
            (min(low for low, _ in ends), max(high for _, high in ends)),
            break_down(cells, rates, rate_interval(rates, self._sizes), shares=True),
        )

    def vef(self) -> Measure:
        """The gap in the mean quality of a group's own best rows."""
        share, quality = float(self._share), self._quality
        # Spaced evenly in rank and in value, to follow both a crowd and a long tail.
        ranks = np.linspace(0, len(quality) - 1, _LEVELS).astype(int)
        edges = np.union1d(quality[ranks], np.linspace(quality[-1], quality[0], _LEVELS))
        edges = np.union1d(edges, [-1, 1])  # a small sample may have missed the extremes
        levels, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        by_group = np.argsort(self._codes.astype(np.int16), kind="stable")
        found, shares_above = [], []
        for rows in np.split(by_group, np.cumsum(np.bincount(self._codes))[:-1]):
            filled = np.append(0, np.cumsum(self._weights[rows]))
            filled /= filled[-1]
            found.append((np.diff(np.minimum(filled, share)) * quality[rows]).sum() / share)
            shares_above.append(filled[np.searchsorted(-quality[rows], -levels)])
        means, above = np.array([found]), np.array(shares_above)

        def ends(comparisons: int) -> tuple[Array, Array]:
            # The mean of the best is an integral of the share of rows above each level, so that
            # share's interval carries over. It needs no bell shape, and holds for tiny groups.
            down, up = (
                np.abs(np.minimum(end, share) - np.minimum(above, share)) @ widths / share
                for end in rate_ends(above, self._sizes.T)(comparisons)
            )
            return means - down, means + up

        contrast = self._cells.contrast
        # To 12 places, so that 0.8 − 0.5 meets a limit of 0.3.
        exact = Fraction(f"{contrast.value(Estimates(means, self._sizes)).item():.12f}")
        breakdown = break_down(self._cells, means, ends(1), shares=False)
        return self._measure(exact, contrast.interval(means, ends), breakdown)

    def _among_best(self, share: Fraction, totals: Array) -> Array:
        """Each group's weight in the best `share`. Ties at the cut split what is left."""
        cells, explanations = self._cells, self._explanations
        filled = np.cumsum(self._weights)
        cut = self._quality[np.searchsorted(filled, float(share) * filled[-1] * (1 - 1e-12))]
        above = explanations.quality > cut + explanations.noise
        tied = ~above & (explanations.quality >= cut - explanations.noise)
        sure, sharing = cells.exact_sum(above), cells.exact_sum(tied)
        left = share * totals.sum() - sure.sum()
        each = min(max(left / sharing.sum(), 0), 1) if sharing.any() else 0
        return np.asarray(sure + each * sharing)

    def _measure(self, exact: Fraction, ends: tuple[float, float], breakdown: Breakdown) -> Measure:
        metric, grouping = self._cells.metric, self._cells.grouping
        notes = [str(part) for part in grouping.left_out]
        if not self._quality.any():
            notes.append("masking what the explainer names changes no row's probability")
        interval = min(ends[0], float(exact)), max(ends[1], float(exact))
        return Measure(metric, grouping.attributes, exact, interval, breakdown, notes=tuple(notes))


def measure_ref(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    return _ranked(Ranking.ref, evidence, evidence.cells(metric, attributes))


def measure_vef(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    return _ranked(Ranking.vef, evidence, evidence.cells(metric, attributes))


def _ranked(gap: Callable[[Ranking], Measure], evidence: Evidence, cells: Cells) -> Measure:
    reason = why_unexplainable(evidence.classifier) or why_unmeasurable(cells, cells.exact_sum())
    if reason:
        notes = tuple(map(str, cells.grouping.left_out))
        return Measure(cells.metric, cells.grouping.attributes, None, reason=reason, notes=notes)
    return gap(Ranking(cells, evidence.explanations, evidence.explaining.best_share))
