"""The groups behind a measure: each one's value, interval and counts."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.statistics import SELECTION_RATE, Mean, MeanOfRanks, Statistic
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME


@dataclass(frozen=True)
class GroupValue:
    """One group's value. For a rate, `count` over `rows` is that value.

    Attributes:
        count: The rate times `rows`. Weights, or rows that share a place, can make it a fraction.
            None where the value is a mean and no share of rows.
        rows: How many rows the value is taken over, whatever their weights.
        weight: The total weight of those rows; None if the audit has no weights.
        size: For a rate, how many equally weighted people would give the same precision.
    """

    group: Hashable
    value: float
    low: float
    high: float
    count: float | None
    rows: int
    weight: float | None
    size: float | None = None


Breakdown = dict[Statistic, list[GroupValue]]


def break_down(
    cells: Cells,
    values: Array,
    ends: tuple[Array, Array],
    *,
    shares: bool,
    sizes: Array | None = None,
) -> Breakdown:
    """`values` has one for each of `cells`; `shares` says whether they are shares of its rows."""
    absent = np.full(cells.shape, None)
    counts = np.nan_to_num(values * cells.rows).round(6)
    people = cells.grouping.counts
    weighted = cells.weights is not None and (people is None or (cells.weights != people).any())
    if not weighted and (counts % 1 == 0).all():
        counts = counts.astype(int)
    weights = cells.spread(cells.weights) if weighted else absent
    figures = [values, *ends, counts if shares else absent, cells.rows, weights]
    figures.append(absent if sizes is None else sizes)
    names = cells.grouping.names
    return {
        statistic: list(map(GroupValue, names, *(part[at].tolist() for part in figures)))
        for at, statistic in enumerate(cells.metric.statistics)
    }


def is_personal(breakdown: Breakdown) -> bool:
    """Whether a mean is of so few people that it, or another and the gap, gives theirs away."""
    return any(
        0 < group.rows < FEWEST_ROWS_TO_NAME
        for statistic, groups in breakdown.items()
        if isinstance(statistic, Mean) and not isinstance(statistic, MeanOfRanks)
        for group in groups
    )


def as_table(
    breakdown: Breakdown, attributes: tuple[str, ...], reference: Hashable | None
) -> pd.DataFrame:
    """A row per group, and a few columns per statistic."""
    columns: dict[str, list[Any]] = {}
    names: list[Hashable] = []
    for statistic, values in breakdown.items():
        prefix = statistic.column.removesuffix("rate") if len(breakdown) > 1 else ""
        names = [value.group for value in values]
        columns[statistic.column] = [value.value for value in values]
        weighted = ["weight"] if any(value.weight is not None for value in values) else []
        for part in ("low", "high", "count", "rows", *weighted):
            columns[prefix + part] = [getattr(value, part) for value in values]
    if breakdown.get(SELECTION_RATE):
        columns |= _against(breakdown[SELECTION_RATE], reference)
    index = pd.Index(names, tupleize_cols=len(attributes) > 1)
    if names and attributes:
        index.names = list(attributes)
    return pd.DataFrame(columns, index=index)


def _against(groups: list[GroupValue], reference: Hashable | None) -> dict[str, list[Any]]:
    """Each rate over that of the reference or the highest group, and Fisher's test of the two."""
    from scipy.stats import fisher_exact

    def table(group: GroupValue) -> list[int]:
        people = round(np.nan_to_num(group.size or 0))
        hits = round(np.nan_to_num(group.value) * people)
        return [hits, people - hits]

    highest = max(groups, key=lambda one: (np.nan_to_num(one.value, nan=-1), one.rows))
    base = highest if reference is None else next((g for g in groups if g.group == reference), None)
    if base is None:
        return {name: [np.nan] * len(groups) for name in ("ratio", "p_value")}
    return {
        "ratio": [one.value / base.value if base.value else np.nan for one in groups],
        "p_value": [
            np.nan
            if np.isnan(one.value + base.value)
            else float(fisher_exact([table(one), table(base)]).pvalue)
            for one in groups
        ],
    }
