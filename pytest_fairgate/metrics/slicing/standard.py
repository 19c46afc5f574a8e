"""`adjust_for`: one mix of strata, over which every group's rate is taken."""

from collections.abc import Collection, Sequence

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.metrics.counting.counts import Standard


def standardised(
    dataset: Dataset, attributes: Sequence[Attribute], grouping: Grouping
) -> tuple[Grouping, Standard]:
    """`grouping` less the strata that `min_group_size` leaves out, and the others' weights."""
    everyone = dataset.grouping(attributes, keep_small=True).codes >= 0
    weights = everyone * (1.0 if dataset.weights is None else dataset.weights)
    standard: Standard = {}
    for name, rows in dataset.strata["adjust_for"].members.items():
        if (grouping.take(rows).sizes() < dataset.min_group_size).any():
            inside = np.zeros(len(dataset), dtype=bool)
            inside[rows] = True
            grouping = grouping.without(inside, f"in {name}, a group is {dataset.too_small}")
        elif weight := float(weights[rows].sum()):
            standard[name] = rows, weight
    return grouping, standard


def why_unrepresentative(dataset: Dataset, option: str, kept: Collection[str]) -> str | None:
    """Why the `kept` strata of `option` cannot speak for the rest, if they cannot."""
    members = dataset.strata[option].members
    people = np.ones(len(dataset), dtype=int) if dataset.counts is None else dataset.counts
    sizes = {name: int(people[rows].sum()) for name, rows in members.items()}
    total, lost = sum(sizes.values()), sum(sizes[name] for name in sizes.keys() - set(kept))
    if not dataset.min_group_size or 2 * lost <= total:
        return None
    return (
        f"the strata that min_group_size leaves out hold most of the people, {lost:,} of "
        f"{total:,}. Lower it, or merge small groups or strata"
    )
