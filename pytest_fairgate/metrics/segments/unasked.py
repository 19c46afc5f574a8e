"""The segments that a report shows although no limit asks for them."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.segments.statistic import SEGMENT_GAP

_MOST_CELLS = 2_000_000  # rows times columns


def segments_unasked(evaluation: Evaluation, attributes: Sequence[Attribute]) -> Measure | None:
    """The segment gap, from a sample if the table is large; None unless it proves a segment.

    It never calls the model. A sample proves less than all rows would, and nothing false.
    """
    sampled = replace(SEGMENT_GAP, most_cells=_MOST_CELLS)
    try:
        measure = evaluation.measure(
            replace(METRICS["segment_gap"], statistics=(sampled,)), attributes
        )
    except FairgateError:  # it has no decisions, or an option under which segments mean nothing
        return None
    return measure if measure.segments and not measure.reason else None
