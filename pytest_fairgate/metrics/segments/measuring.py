"""From one slice's evidence to the measure of its worst segment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.swapped import columns_set_by
from pytest_fairgate.metrics.counting.concluding import why_unmeasurable
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.segments.finding import Segment, find_segments
from pytest_fairgate.metrics.segments.listing import ProvenSegment
from pytest_fairgate.metrics.segments.statistic import SegmentGap

_PLACES = 10  # those that do not depend on the order in which weights were added
_COLUMNS_AT_ONCE = 16


def measure_segments(
    evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]
) -> Measure:
    [asked] = metric.statistics
    assert isinstance(asked, SegmentGap)
    cells = evidence.cells(metric, attributes)
    grouping, dataset = cells.grouping, evidence.dataset
    notes = [str(part) for part in grouping.left_out]
    measure = Measure(
        metric,
        grouping.attributes,
        None,
        reason=why_unmeasurable(cells, cells.count(weights=cells.weights)),
        notes=tuple(notes),
        reference=grouping.reference,
        segments=(),
    )
    if measure.reason:
        return measure
    groups, names = grouping.codes, _columns(evidence, attributes)
    if asked.most_cells and len(groups) > (most := asked.most_cells // max(len(names), 1)):
        chosen = at_random(len(groups), most)
        groups = np.full_like(groups, -1)
        groups[chosen] = grouping.codes[chosen]
        notes.append(f"a random {most:,} of the rows were searched")
    found = find_segments(
        _Lazily(dataset, names),
        groups,
        evidence.outcomes.favored,
        weights=None if dataset.weight is None else _per_person(cells.weights, dataset.counts),
        counts=dataset.counts,
        depth=asked.depth,
        reference=cells.contrast.reference,
        searches=cells.slices,
    )
    if found.reason:
        return replace(measure, reason=found.reason)
    segments = tuple(_named(one, grouping) for one in found.segments)
    worst = [f"the worst segment is {one}" for one in segments[:1]]
    low, high = (round(end, _PLACES) for end in found.interval)
    return replace(
        measure,
        exact=Fraction(str(low)),
        interval=(low, high),
        notes=(*worst, *notes, *found.notes),
        segments=segments,
    )


def _columns(evidence: Evidence, attributes: Sequence[Attribute]) -> list[Any]:
    """Those that may describe a segment. A protected attribute that is not compared is one."""
    dataset, names = evidence.dataset, evidence.classifier.features
    if evidence.classifier.recorded:  # whose one feature is the decision
        roles = {*names, dataset.label, dataset.weight, dataset.count}
        names = [name for name in dataset.table.columns if name not in roles]
    compared = {name for one in attributes for name in columns_set_by(one)}
    return [name for name in names if name not in compared]


class _Lazily(NamedTuple):
    """A few columns at a time, since the table may not fit in memory."""

    dataset: Dataset
    names: list[Any]

    def items(self) -> Iterator[tuple[Any, Column]]:
        positions = self.dataset.positions
        for start in range(0, len(self.names), _COLUMNS_AT_ONCE):
            rows = self.dataset.table.read(self.names[start : start + _COLUMNS_AT_ONCE])
            yield from (rows if positions is None else rows.iloc[positions]).items()


def _per_person(weights: Array | None, counts: Array | None) -> Array | None:
    return (
        weights if weights is None or counts is None else weights / np.where(counts > 0, counts, 1)
    )


def _named(found: Segment, grouping: Grouping) -> ProvenSegment:
    gap = found.gap
    low, high = (round(end, _PLACES) for end in gap.interval)
    return ProvenSegment(
        found.words,
        gap.higher_rate - gap.lower_rate,
        low,
        min(high, 1.0),
        grouping.text_of(gap.lower),
        gap.lower_rate,
        grouping.text_of(gap.higher),
        gap.higher_rate,
        round(found.people),
    )
