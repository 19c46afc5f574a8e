"""From a verdict to its record, with whatever explains it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_fairgate.data.groups import group_text
from pytest_fairgate.gate.baseline import Change
from pytest_fairgate.gate.verdicts import Verdict
from pytest_fairgate.report.build.audits import audit_record
from pytest_fairgate.report.build.groups import breakdown_records, number
from pytest_fairgate.report.build.people import example_pairs, segment_records
from pytest_fairgate.report.record import (
    AuditRecord,
    BaselineRecord,
    CheckRecord,
    Findings,
    Origin,
    waiver_record,
)


@dataclass
class Recorder:
    in_full: bool = False  # with what only a written report shows
    examples: int = 0
    _audits: dict[tuple[Any, str], AuditRecord] = field(default_factory=dict)

    def record(
        self, findings: Findings, verdict: Verdict, origin: Origin, notes: Sequence[str] = ()
    ) -> CheckRecord:
        """Add `verdict` to `findings`, with its audit and any further `notes` on that."""
        measure, audit = verdict.measure, self._audit(verdict)
        audit = {**audit, "notes": [*notes, *audit["notes"]]}
        examples, pairs = example_pairs(measure, self.examples)
        check: CheckRecord = {
            "test": origin["test"],
            "source": origin["source"],
            "file": origin["file"],
            "line": origin["line"],
            "audit": verdict.name,
            "audit_id": file_under(findings["audits"], audit),
            "metric": measure.metric.name,
            "attributes": list(map(str, measure.attributes)),
            "value": number(measure.figure),
            "interval": None if measure.exact is None else list(map(float, measure.interval)),
            "regression": verdict.regression,
            "operator": verdict.operator,
            "limit": verdict.limit,
            "decide": measure.decide,
            "status": verdict.status,
            "reason": verdict.reason,
            "unsettled": bool(verdict.unsettled),
            "rows_to_settle": verdict.rows_to_settle,
            "notes": list(measure.notes),
            "breakdown": breakdown_records(measure),
            "profile_id": None,
            "profile_error": None,
            "baseline": _baseline_record(verdict.change) if verdict.change else None,
            "waiver": waiver_record(verdict.waiver) if verdict.waiver else None,
            "trial_id": None,
            "trial_error": None,
            "trial_hint": None,
            "examples": examples,
        }
        if verdict.accepted:
            check["accepted"] = True
        if pairs:
            check["pairs"] = pairs
        if measure.segments:
            check["segments"] = segment_records(measure.segments)
        if measure.reference is not None and measure.metric.contrast.uses_reference:
            check["reference"] = group_text(measure.reference)
        if measure.slice:
            check["slice"] = measure.slice
            check["slices"] = {name: number(value) for name, value in measure.slices.items()}
        findings["checks"].append(check)
        return check

    def _audit(self, verdict: Verdict) -> AuditRecord:
        """Only the latest is kept, since its key holds every decision in memory."""
        measure = verdict.measure
        key = measure.evaluation, verdict.name
        if key not in self._audits:
            self._audits = {
                key: audit_record(
                    measure.audit, measure.evaluation, verdict.name, in_full=self.in_full
                )
            }
        return self._audits[key]


def _baseline_record(change: Change) -> BaselineRecord:
    record: BaselineRecord = {
        "value": change.value,
        "worsening": None if change.worsening is None else float(change.worsening),
        "changed": change.changed,
    }
    return record if change.recorded is None else {**record, "recorded": change.recorded}


def file_under(records: dict[str, Any], record: Any) -> str:
    """Store `record` under a digest of its content, on which all processes agree."""
    key = hashlib.sha256(json.dumps(record).encode()).hexdigest()[:12]
    records[key] = record
    return key
