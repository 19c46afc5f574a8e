"""From each group's estimate to a `Measure`, or to the reason why there can be none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.errors import listing
from pytest_fairgate.metrics.counting.breakdown import break_down
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import Ends, Estimates
from pytest_fairgate.metrics.counting.intervals import rate_ends
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.statistics import Rate

_DIGITS = 13  # of a sum of floats, those that do not depend on the order of the rows


def conclude(
    cells: Cells,
    estimates: Estimates,
    ends: Ends,
    *,
    reason: str | None,
    sizes: Array | None = None,
    notes: Sequence[str] | None = None,
    unit: float = 1,
) -> Measure:
    """Apply the metric's contrast.

    Args:
        estimates: In fractions, which makes the value exact, or in floats.
        reason: Why the groups cannot be compared, if they cannot.
        sizes: For rates: how many equally weighted people would give each the same precision.
        notes: In place of the usual ones on the rows that are left out.
        unit: What the contrast is divided by.
    """
    grouping = cells.grouping
    values = np.where(estimates.weights > 0, estimates.values, np.nan).astype(float)
    measure = Measure(
        cells.metric,
        grouping.attributes,
        None,
        breakdown=break_down(cells, values, ends(1), shares=sizes is not None, sizes=sizes),
        reason=reason,
        notes=tuple(map(str, grouping.left_out) if notes is None else notes),
        reference=grouping.reference,
    )
    if reason:
        return measure
    contrast = cells.contrast
    found = contrast.value(estimates).item()
    if math.isnan(found):
        who = "no group" if contrast.reference is None else "nobody in the reference group"
        ratio = "is 0/0" if contrast.reference is None else "would divide by 0"
        return replace(measure, reason=f"{who} gets the favourable decision, so the ratio {ratio}")
    if not isinstance(found, Fraction):
        found = _as_fraction(found / unit, float(np.nanmax(np.abs(values))) / unit)
    value = float(found)
    if not contrast.compares_groups:
        values = np.array([[value]])
        ends = rate_ends(values, cells.pooled().effective_sizes())
    low, high = (end / unit for end in contrast.interval(values, ends))
    return replace(measure, exact=found, interval=(min(low, value), max(high, value)))


def _as_fraction(value: float, scale: float) -> Fraction:
    """Less the noise of numbers as large as `scale`, so that 0.8 − 0.5 meets a limit of 0.3."""
    places = _DIGITS - 1 - math.floor(math.log10(max(scale, abs(value)) or 1) + 0.5)
    simple = Fraction(value).limit_denominator(10**4)
    return simple if abs(simple - value) < 10.0**-places / 2 else round(Fraction(value), places)


def why_unmeasurable(cells: Cells, totals: Array, lacking: str = "any weight") -> str | None:
    """Why groups with these `totals` cannot be compared, if they cannot."""
    metric, names, reference = cells.metric, cells.grouping.names, cells.grouping.reference
    if not (totals > 0).any() and not (metric.compares_groups and names):
        return "every row is left out or has no weight"
    if not metric.compares_groups:
        return None
    if len(names) < 2:
        return f"there is only one group, {group_text(names[0])!r}, and nothing to compare it with"
    if cells.lacks_reference:
        return f"the reference group {group_text(reference)!r} has no rows, or is left out"
    for statistic, by_group in zip(metric.statistics, totals, strict=True):
        if empty := [group_text(names[group]) for group in np.flatnonzero(by_group == 0)]:
            among = statistic.among if isinstance(statistic, Rate) else None
            return (
                f"no row of {listing(empty)} has {among.phrase if among else lacking}. Add "
                "such rows, or leave small groups out with min_group_size"
            )
    return None
