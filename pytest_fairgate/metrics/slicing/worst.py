"""Of several slices, the worst decides."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.comparison import badness
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.guards.varying import why_cannot_fail
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.slicing.slices import Slice
from pytest_fairgate.metrics.slicing.standard import why_unrepresentative

Measurer = Callable[[Evidence, Metric, Sequence[Attribute]], Measure]
IF_INTENDED = "If that is intended, pass allow_constant=True"
_MOST_NAMED = 5


def measure_worst(
    slices: Iterable[Slice],
    measurer: Measurer,
    metric: Metric,
    attributes: Sequence[Attribute],
    *,
    guarded: bool,
) -> Measure:
    """The worst slice's measure, with an interval for the worst of them all.

    Args:
        guarded: Whether a slice that could not have failed fails.
    """
    measures: dict[str, Measure] = {}
    strata: dict[str, str] = {}  # of each slice
    left_out: dict[str, list[str]] = {}  # by stratum
    doubts: dict[tuple[str, str], list[tuple[str, str | None]]] = {}
    doubt = cache(lambda whole: why_cannot_fail(whole, metric, attributes))
    outside: tuple[str, ...] = ()
    for one in slices:
        if one.stratum:
            outside = outside if left_out else _in_no_stratum(one.view.evidence.dataset)
            dataset, cells = one.evidence.dataset, one.evidence.cells(metric, attributes)
            if _is_too_small(one.evidence, metric, attributes):
                rows = counted(dataset.people, "row")
                left_out[one.stratum] = [f"all {rows} left out: a group is {dataset.too_small}"]
                continue
            left_out[one.stratum] = list(map(str, cells.grouping.left_out))
        measure = measurer(one.evidence, metric, attributes)
        if "adjust_for" in one.evidence.dataset.strata and metric.compares_groups:
            kept = one.evidence.cells(metric, attributes).standard
            measure = _if_representative(measure, one.evidence.dataset, "adjust_for", kept)
        measures[one.name] = measure
        strata[one.name] = one.stratum
        if guarded and not measure.reason:
            # Without strata the slice is all the rows, whose cells it has just made.
            reason = doubt(one.view.evidence) if one.stratum else None
            reason = reason or why_cannot_fail(one.evidence, metric, attributes)
            doubts.setdefault((one.view.cut, one.stratum), []).append((one.name, reason))
    for by_class in doubts.values():
        if all(reason for _, reason in by_class):  # while one class could fail, the check could
            name, reason = by_class[0]
            measures[name] = replace(measures[name], reason=f"{reason}. {IF_INTENDED}")
    if not measures:
        names = tuple(one.name for one in attributes)
        reason = "every stratum is left out"
        return Measure(metric, names, None, reason=reason, notes=_in_strata(left_out))
    worst = _worst_of(measures)
    if left_out:
        worst = _if_representative(worst, one.view.evidence.dataset, "within", strata.values())
    left_out.pop(strata[worst.slice or ""], None)  # its own notes say that
    return replace(worst, notes=(*worst.notes, *outside, *_in_strata(left_out)))


def _if_representative(
    measure: Measure, dataset: Dataset, option: str, kept: Collection[str] | None
) -> Measure:
    if kept and not measure.reason and (reason := why_unrepresentative(dataset, option, kept)):
        return replace(measure, exact=None, interval=(np.nan, np.nan), reason=reason)
    return measure


def _in_no_stratum(dataset: Dataset) -> tuple[str, ...]:
    strata = dataset.strata["within"]
    people = dataset.part(np.flatnonzero(strata.codes < 0)).people
    return (f"{counted(people, 'row')} left out: {strata.name} is missing",) if people else ()


def _is_too_small(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> bool:
    """Whether `min_group_size` leaves a stratum nothing to measure."""
    least, cells = evidence.dataset.min_group_size, evidence.cells(metric, attributes)
    if not metric.compares_groups:
        return evidence.dataset.people < least
    return least > 0 and (cells.shape[1] < 2 or cells.lacks_reference)


def _worst_of(measures: dict[str, Measure]) -> Measure:
    ranked = sorted(
        measures,
        key=lambda one: (measures[one].exact is None, badness(measures[one])),
        reverse=True,
    )
    name, *others = ranked
    worst = measures[name]
    if not name:
        return worst
    figures = {one: measure.figure for one, measure in measures.items()}
    worst = replace(worst, slice=name, slices=figures)
    if worst.reason:
        return replace(worst, reason=f"for {name}, {worst.reason}")
    further = min if worst.metric.higher_is_better else max
    low, high = map(further, zip(*(one.interval for one in measures.values()), strict=True))
    note = f"this is the value for {name}"
    if others:
        next_worst = [f"{figures[one]:.3f} for {one}" for one in others[:_MOST_NAMED]]
        note += f", the worst of {len(ranked):,}; next: {'; '.join(next_worst)}"
    return replace(worst, interval=(low, high), notes=(note, *worst.notes))


def _in_strata(left_out: dict[str, list[str]]) -> tuple[str, ...]:
    notes = [f"in {stratum}, {note}" for stratum, some in left_out.items() for note in some]
    rest = len(notes) - 2 * _MOST_NAMED
    more = [f"{rest:,} more groups or strata are left out"] if rest > 0 else []
    return (*notes[: 2 * _MOST_NAMED], *more)
