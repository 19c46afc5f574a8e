"""From rows and their decisions to a short list of segments with a proven gap."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.metrics.segments.candidates import (
    MOST_FEATURES_PAIRED,
    Path,
    People,
    Shortlist,
    rows_in,
)
from pytest_fairgate.metrics.segments.conditions import CATEGORIES_AT_ONCE, Feature, feature_of
from pytest_fairgate.metrics.segments.gaps import Gap, Judge
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

EVERYONE = "all rows"
_MOST_CHECKED = 300
_MOST_LISTED = 10
_MOST_CATEGORIES = 2_000


class Columns(Protocol):
    """A DataFrame, or something that reads its columns only as they are needed."""

    def items(self) -> Iterable[tuple[Any, Column]]: ...


class Segment(NamedTuple):
    words: str  # such as "region is north and age > 50"
    people: float
    gap: Gap


@dataclass(frozen=True)
class Findings:
    """What a search for segments proves.

    Attributes:
        segments: Those with a proven gap, worst first. Each proves one even without the rows of
            the earlier ones that harm the same group.
        interval: That of the worst segment's gap, from 0 up. Its lower end is the segment gap.
        reason: Why no gap could have been proven, however wide, if that is so.
        notes: What was not searched.
    """

    segments: list[Segment]
    interval: tuple[float, float]
    reason: str | None = None
    notes: tuple[str, ...] = ()


def find_segments(
    rows: Columns,
    groups: Array,
    favored: Array,
    *,
    weights: Array | None = None,
    counts: Array | None = None,
    depth: int = 2,
    reference: int | None = None,
    searches: int = 1,
) -> Findings:
    """Where the groups' favourable rates differ, by an amount that the search cannot explain.

    Args:
        rows: The columns on which conditions may be set.
        groups: Each row's group, from 0 up; −1 for a row that is left out.
        favored: Each row's share of favourable decisions, from 0 to 1.
        weights: How much each person matters, which adds no evidence.
        counts: How many people each row stands for.
        depth: The most conditions that describe a segment.
        reference: The group that is one of the two in every gap, if any is.
        searches: Of how many the worst is taken, for which the intervals must allow.
    """
    kept = groups >= 0
    for amounts in (weights, counts):
        kept &= True if amounts is None else amounts > 0
    weights, counts = (
        None if one is None else one[kept].astype(float) for one in (weights, counts)
    )
    too_few = Findings(
        [],
        (0, 1),
        f"no gap could be proven, however wide, with so few rows. It takes two groups of at least "
        f"{FEWEST_ROWS_TO_NAME} rows, and hundreds to prove a modest gap",
    )
    if len(np.unique(groups[kept])) < 2 or (reference or 0) > groups[kept].max():
        return too_few
    features, notes = _features(rows, kept, counts)
    people = People(groups[kept].astype(np.intp), favored[kept], weights, counts)
    conditions = sum(len(feature.words) for feature in features)
    judge = Judge(conditions, int(depth), people.group_count, reference, searches)
    everyone = people.total(np.arange(kept.sum()))
    overall = judge.gap(everyone, 0)
    if overall is None or not _could_prove(judge, everyone, overall):
        return too_few
    shortlist = Shortlist(features, people, judge).to_depth(int(depth))[:_MOST_CHECKED]
    segments = _merged([one.path for one in shortlist], features, people, judge)
    low, high = (segments[0].gap if segments else overall).interval
    if not features:
        notes.append("no feature has values that enough rows share to describe a segment")
    if depth > 1 and len(features) > MOST_FEATURES_PAIRED:
        notes.append(f"only the {MOST_FEATURES_PAIRED} most telling features were tried in pairs")
    return Findings(segments, (max(0.0, low), min(1.0, max(high, -low))), notes=tuple(notes))


def _features(rows: Columns, kept: Array, counts: Array | None) -> tuple[list[Feature], list[str]]:
    """A column with many categories gives several. The notes say which categories are in none."""
    features, notes = [], []
    for name, column in rows.items():
        for skip in range(0, _MOST_CATEGORIES, CATEGORIES_AT_ONCE):
            features.append(feature_of(name, column[kept], counts, skip))
            if not features[-1].has_more:
                break
        else:
            notes.append(f"only the {_MOST_CATEGORIES:,} commonest values of {name} were searched")
    return [feature for feature in features if feature.words], notes


def _could_prove(judge: Judge, sums: list[Array], pair: Gap) -> bool:
    """Whether it would prove anything if one group got every favourable decision."""
    people, weights, _, squares = sums
    favored = weights * (np.arange(len(weights)) == pair.higher)
    widest = judge.gap([people, weights, favored, squares], 0)
    return widest is not None and widest.interval[0] > 0


def _merged(
    paths: list[Path], features: list[Feature], people: People, judge: Judge
) -> list[Segment]:
    size, proven = len(people.groups), []
    for path in paths:
        sums = people.total(np.flatnonzero(rows_in(features, path, size)))
        if (gap := judge.gap(sums, len(path))) and gap.interval[0] > 0:
            words = dict.fromkeys(features[at].words[one] for at, one in sorted(path))
            proven.append((path, Segment(" and ".join(words) or EVERYONE, sums[0].sum(), gap)))
    listed: list[Segment] = []
    explained: dict[int, Array] = {}  # by the group that is harmed there
    for path, segment in sorted(proven, key=lambda one: -one[1].gap.interval[0]):
        inside, harmed = rows_in(features, path, size), segment.gap.lower
        known = explained.get(harmed, np.zeros(size, dtype=bool))
        rest = judge.gap(people.total(np.flatnonzero(inside & ~known)), len(path))
        if rest and rest.lower == harmed and rest.interval[0] > 0:
            listed.append(segment)
            explained[harmed] = known | inside
        if len(listed) == _MOST_LISTED:
            break
    return listed
