"""Counting inside every segment of one or two conditions, and in promising deeper ones."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.segments.conditions import Feature
from pytest_fairgate.metrics.segments.gaps import Judge
from pytest_fairgate.progress import Progress

MOST_FEATURES_PAIRED = 64
_KEPT_PER_BLOCK = 4
_BEAM = 30

Path = tuple[tuple[int, int], ...]  # conditions, each as a feature and a place among its own


class Candidate(NamedTuple):
    promise: float
    path: Path


class People:
    """Each row's group, and what it adds to each of the sums that a `Judge` takes."""

    def __init__(
        self, groups: Array, favored: Array, weights: Array | None, counts: Array | None
    ) -> None:
        self.groups, self.group_count = groups, int(groups.max()) + 1
        mass = counts if weights is None else weights * (1 if counts is None else counts)
        favored = favored.astype(float) if mass is None else favored * mass
        self._terms = [counts, favored]
        self._order = [0, 0, 1, 0]
        if weights is not None:
            self._terms += [mass, weights * mass]
            self._order = [0, 2, 1, 3]

    def sums(self, bins: Array | int, size: int, rows: Array | slice = slice(None)) -> Array:
        """Of the distinct terms, shaped (terms, groups, size). `bins` is for `rows` only."""
        cells, length = self.groups[rows] * size + bins, self.group_count * size
        terms = (None if term is None else term[rows] for term in self._terms)
        sums = [np.bincount(cells, term, length) for term in terms]
        return np.array(sums, dtype=float).reshape(len(sums), self.group_count, size)

    def in_full(self, sums: Array) -> list[Array]:
        """Without weights, three of the four sums are the same, and were counted once."""
        return [sums[at] for at in self._order]

    def total(self, rows: Array) -> list[Array]:
        return self.in_full(self.sums(0, 1, rows)[..., 0])


def rows_in(features: Sequence[Feature], path: Path, rows: int) -> Array:
    """Whether each row meets all the conditions."""
    inside = np.ones(rows, dtype=bool)
    for feature, condition in path:
        inside &= features[feature].rows_meeting(condition)
    return inside


class Shortlist:
    """Looks at a block of segments at a time: all those on the same features."""

    def __init__(self, features: Sequence[Feature], people: People, judge: Judge) -> None:
        self._features, self._people, self._judge = features, people, judge
        self._members = [feature.members.astype(float) for feature in features]
        self._overlaps = [members @ members.T > 0 for members in self._members]
        self._kept = [Candidate(np.inf, ())]

    def to_depth(self, depth: int) -> list[Candidate]:
        """The segments that may be proven, the most promising first."""
        leads = list(self._extended(()))
        if depth > 1:
            leads = list(self._pairs([lead.path[0][0] for lead in sorted(leads, reverse=True)]))
        for _ in range(2, depth):
            best = {frozenset(one.path): one for one in sorted(leads, reverse=True)}
            leads = [
                one for lead in list(best.values())[:_BEAM] for one in self._extended(lead.path)
            ]
        return sorted(self._kept, reverse=True)

    def _extended(self, path: Path) -> Iterator[Candidate]:
        rows = np.flatnonzero(rows_in(self._features, path, len(self._people.groups)))
        for at, members in enumerate(self._members):
            sums = self._people.sums(self._features[at].bins[rows], members.shape[1], rows)
            yield self._look(path, [at], sums @ members.T)

    def _pairs(self, ranked: list[int]) -> Iterator[Candidate]:
        pairs = list(combinations_with_replacement(sorted(ranked[:MOST_FEATURES_PAIRED]), 2))
        progress = Progress("looking at segments", len(pairs))
        for one, other in pairs:
            first, second = self._members[one], self._members[other]
            shape = first.shape[1], second.shape[1]
            bins = self._features[one].bins * shape[1] + self._features[other].bins
            sums = self._people.sums(bins, shape[0] * shape[1])
            yield self._look(
                (), [one, other], first @ sums.reshape(*sums.shape[:2], *shape) @ second.T
            )
            progress.advance()

    def _look(self, start: Path, features: list[int], sums: Array) -> Candidate:
        """Keeps the block's best few that do not overlap, and gives its clearest one."""
        shape, depth = sums.shape[2:], len(start) + len(features)
        flat = self._people.in_full(sums.reshape(*sums.shape[:2], -1))
        proven, clearness = self._judge.promise(flat, depth)

        def path(place: np.intp) -> Path:
            return (*start, *zip(features, map(int, np.unravel_index(place, shape)), strict=True))

        for _ in range(_KEPT_PER_BLOCK):
            best = proven.argmax()
            if proven[best] < -0.5 or clearness[best] < 0.8:  # rough, so a near miss is kept
                break
            self._kept.append(Candidate(float(proven[best]), path(best)))
            touching = (self._overlaps[at][one] for at, one in path(best)[len(start) :])
            proven.reshape(shape)[np.ix_(*touching)] = -np.inf
        return Candidate(float(clearness.max()), path(clearness.argmax()))
