"""The records of a measure's groups."""

import math

from pytest_fairgate.data.groups import group_text
from pytest_fairgate.metrics.counting.breakdown import is_personal
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.report.group_record import BreakdownRecord


def breakdown_records(measure: Measure) -> list[BreakdownRecord]:
    if is_personal(measure.breakdown):
        return []
    return [
        {
            "meaning": statistic.meaning,
            "groups": [
                {
                    "name": group_text(group.group),
                    "value": number(group.value),
                    "low": number(group.low),
                    "high": number(group.high),
                    "count": group.count,
                    "rows": int(group.rows),
                }
                for group in groups
            ],
        }
        for statistic, groups in measure.breakdown.items()
    ]


def number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
