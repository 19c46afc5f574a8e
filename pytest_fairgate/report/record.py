"""The record of a run: plain JSON values from which every output is drawn.

A figure that cannot be measured is `None`, never 0. What is `NotRequired` is absent where it does
not apply, and from older reports.
"""

from typing import Literal, NotRequired, TypedDict

from pytest_fairgate.gate.baseline import Stamp
from pytest_fairgate.gate.waivers import Waiver
from pytest_fairgate.report.advice_record import ProfileRecord, TrialRecord
from pytest_fairgate.report.group_record import BreakdownRecord, PicturesRecord, SelectionRecord
from pytest_fairgate.report.people_record import PairRecord, SegmentRecord, SegmentsRecord

FORMAT_VERSION = 2  # version 1 is the same but for whole counts, so it opens as it is

Status = Literal["passed", "failed", "waived", "xfailed"]
Source = Literal["assertion", "marker", "configuration"]


class BaselineRecord(TypedDict):
    """The committed value of the same metric of the same audit."""

    value: float
    worsening: float | None  # negative if the model has improved
    changed: list[str]  # which of "data", "features", "groups", "explainer" and settings differ
    recorded: NotRequired[Stamp]


class WaiverRecord(TypedDict):
    audit: str
    limit: str  # its name, such as "max_spd"
    attributes: list[str] | None  # None for all
    reason: str
    expires: str  # the last day on which it holds, as YYYY-MM-DD
    ceiling: float  # the worst value that it excuses
    expired: bool


class Origin(TypedDict):
    test: str
    source: Source
    file: str  # relative to pytest's root folder
    line: int


class CheckRecord(Origin):
    audit: str
    audit_id: str  # a key of `audits`
    metric: str
    attributes: list[str]
    value: float | None
    interval: list[float] | None
    regression: bool  # if so, `limit` is on `baseline.worsening` and not on `value`
    operator: str
    limit: float
    decide: str
    status: Status
    reason: str | None  # why it fails whatever its value
    unsettled: bool  # the limit lies inside the interval
    rows_to_settle: int | None
    notes: list[str]
    breakdown: list[BreakdownRecord]
    profile_id: str | None  # a key of `profiles`
    profile_error: str | None
    baseline: BaselineRecord | None
    waiver: WaiverRecord | None  # one that names this check; `status` says whether it applied
    trial_id: str | None  # a key of `trials`
    trial_error: str | None
    trial_hint: str | None  # a sentence with the command that would run a trial
    examples: list[dict[str, str]]  # raw rows whose decision changes; empty unless asked for
    accepted: NotRequired[bool]  # it passed as an update moved the baseline to its value
    pairs: NotRequired[list[PairRecord]]  # one for each of `examples`
    segments: NotRequired[list[SegmentRecord]]  # those of a segment gap, worst first
    reference: NotRequired[str]  # the group that the others are compared with
    slice: NotRequired[str]  # the cut-off, class or stratum that decided
    slices: NotRequired[dict[str, float | None]]  # the value in each


class AuditRecord(TypedDict):
    name: str
    model: str | None
    rows: int
    features: list[str]
    protected: list[str]
    label: str | None
    weight: str | None
    favorable: list[str]
    rule: str
    favorable_rate: float | None  # at the first cut-off; None where scores are not cut
    notes: list[str]  # such as that the model needs a protected attribute at decision time
    settings: dict[str, str]  # the audit's other arguments
    is_regression: NotRequired[bool]
    model_module: NotRequired[str]  # where `model`, a class or a function, is defined
    # The rest is filled in only for a written report.
    model_hash: str | None  # None also where the model cannot be hashed
    data_hash: str | None
    selection: list[SelectionRecord]
    pictures: NotRequired[list[PicturesRecord]]
    segments: NotRequired[list[SegmentsRecord]]


class ProblemRecord(TypedDict):
    """A gate that reached no verdict."""

    test: str
    message: str


class Findings(TypedDict):
    """What one test found; a run's findings are the sum of its tests'."""

    checks: list[CheckRecord]
    audits: dict[str, AuditRecord]
    profiles: dict[str, ProfileRecord]
    trials: dict[str, TrialRecord]
    problems: list[ProblemRecord]


class Provenance(TypedDict):
    created: str  # ISO 8601, UTC
    commit: str | None
    committed: str | None  # when, as `created`
    uncommitted_changes: bool | None
    versions: dict[str, str]
    configuration: str  # the [tool.fairgate] table, as TOML


class Outcome(Findings):
    waivers: list[WaiverRecord]  # all that are configured, in use or not
    incomplete: list[str]  # why tests may be missing: a crashed worker, an interrupted run
    not_run: list[str]  # ids of configured gates
    unchecked_audits: list[str]


class Report(Outcome):
    format_version: int
    provenance: Provenance


def waiver_record(waiver: Waiver) -> WaiverRecord:
    return {
        "audit": waiver.audit,
        "limit": waiver.limit,
        "attributes": waiver.attributes,
        "reason": waiver.reason,
        "expires": waiver.expires.isoformat(),
        "ceiling": waiver.ceiling,
        "expired": waiver.expired,
    }


def no_findings() -> Findings:
    return {"checks": [], "audits": {}, "profiles": {}, "trials": {}, "problems": []}


def add_findings(total: Findings, more: Findings) -> None:
    total["checks"] += more["checks"]
    total["audits"] |= more["audits"]
    total["profiles"] |= more["profiles"]
    total["trials"] |= more["trials"]
    total["problems"] += more["problems"]


if __name__ == "__main__":  # prints schema.json
    import json

    import msgspec

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | msgspec.json.schema(Report), indent=1))
