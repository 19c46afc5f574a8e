"""A trial as the rows of a table."""

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import CandidateRecord, TrialRecord


def ranked(trial: TrialRecord) -> list[CandidateRecord]:
    """The model as it is, then the methods from the best score down."""
    methods = sorted(
        trial["candidates"], key=lambda one: (one["score"] is None, -(one["score"] or 0))
    )
    return [trial["before"], *methods]


def gap_title(trial: TrialRecord) -> str:
    """What a candidate's `gap` is."""
    metric = METRICS[trial["metric"]]
    return f"1 − {metric.title}" if metric.higher_is_better else metric.title


def headings(trial: TrialRecord) -> list[str]:
    own = [gap_title(trial)] if _has_own_gap(trial) else []
    group_gap = "SPD" if len(trial["protected"]) == 1 else "GDS"
    return [*own, group_gap, "CDS", "Accuracy", "Time", "Gates"]


def cells(trial: TrialRecord, one: CandidateRecord) -> list[str]:
    own = [one["gap"]] if _has_own_gap(trial) else []
    values = [*own, one["group_gap"], one["cds"], one["accuracy"]]
    return [
        *("n/a" if value is None else f"{value:.3f}" for value in values),
        f"{one['seconds']:.1f} s",
        {True: "pass", False: "fail", None: "n/a"}[one["passes_gates"]],
    ]


def remark(one: CandidateRecord) -> str:
    return one["reason"] or ("needs the protected attribute" if one["needs_protected"] else "")


def _has_own_gap(trial: TrialRecord) -> bool:
    return not any(METRICS[trial["metric"]].is_like(METRICS[shown]) for shown in ("gds", "cds"))
