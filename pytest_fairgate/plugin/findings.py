"""Writes down one test's verdicts, with any trials and baseline entries that are asked for."""

import json
import os
import shlex
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict

import pytest

from pytest_fairgate.gate.baseline import Entry, entry_for
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.project import Project
from pytest_fairgate.gate.verdicts import Gatekeeper, Verdict
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.record import CheckRecord, Findings, Source, TrialRecord, no_findings
from pytest_fairgate.report.text.wording import caveats, headline, plain

if TYPE_CHECKING:
    from pytest_fairgate.report.build.checks import Recorder

PAYLOAD = "fairgate_payload"  # a report's attribute; JSON text is what survives xdist


class Payload(TypedDict):
    findings: Findings
    entries: list[Entry]


class Ledger:
    def __init__(self, project: Project, options: Options, gatekeeper: Gatekeeper) -> None:
        self._project, self._options, self._gatekeeper = project, options, gatekeeper
        self.findings, self._entries = no_findings(), list[Entry]()
        self._trials: dict[Any, Any] = {}

    @cached_property
    def _recorder(self) -> "Recorder":
        from pytest_fairgate.report.build.checks import Recorder

        options = self._options
        return Recorder(options.profile, options.report is not None, options.examples)

    def add(
        self, item: pytest.Item, verdict: Verdict, source: Source, gate: Sequence[Check] = ()
    ) -> CheckRecord:
        """`gate` holds the checks that `verdict` was made among."""
        from pytest_fairgate.report.build.checks import can_be_explained

        configured = self._project.config_of(verdict.measure.audit)
        file, line, _ = item.location
        check = self._recorder.record(
            self.findings,
            verdict,
            {"test": item.nodeid, "source": source, "file": file, "line": (line or 0) + 1},
            **(configured.profile_options if configured else {}),
        )
        # For --junitxml, where a passing or waived gate would otherwise leave no trace.
        item.user_properties.append(
            ("fairgate", plain(" ".join([f"{headline(check)}.", *caveats(check)])))
        )
        if self._options.update and not verdict.measure.reason:
            self._entries.append(entry_for(verdict.name, verdict.measure))
        if verdict.status == "failed" and can_be_explained(verdict):
            if self._options.trial and verdict.measure.audit.train is not None:
                self._recorder.add_trial(
                    self.findings, check, partial(self._trial, verdict, check, gate)
                )
            elif not verdict.measure.audit.classifier.recorded:
                check["trial_hint"] = self._trial_hint(item, verdict)
        return check

    def hand_over(self, report: pytest.TestReport) -> None:
        """Put everything written down so far on `report`, and start afresh."""
        if self.findings["checks"] or self.findings["problems"]:
            setattr(
                report, PAYLOAD, json.dumps(Payload(findings=self.findings, entries=self._entries))
            )
        self.findings, self._entries = no_findings(), []

    def _trial(self, verdict: Verdict, check: CheckRecord, gate: Sequence[Check]) -> TrialRecord:
        from pytest_fairgate.report.build.trials import trial_record

        measure, configured = verdict.measure, self._project.config_of(verdict.measure.audit)
        key = measure.evaluation, measure.metric, measure.attributes
        if key not in self._trials:
            self._trials[key] = measure.audit.trial(*measure.attributes, metric=measure.metric.name)
        checks = [*(gate or [Check(measure.metric, measure.attributes, verdict.limit)])]
        checks += configured.checks if configured else []
        profile = self.findings["profiles"].get(check["profile_id"] or "")
        admits = partial(self._gatekeeper.admits, name=verdict.name, checks=checks)
        return trial_record(
            self._trials[key], measure.audit, admits, profile["category"] if profile else None
        )

    def _trial_hint(self, item: pytest.Item, verdict: Verdict) -> str:
        measure = verdict.measure
        if self._project.builds_alone(measure.audit):
            metric = (
                [] if measure.metric.name in ("spd", "gds") else ["--metric", measure.metric.name]
            )
            command = ["fairgate", "trial", verdict.name, *map(str, measure.attributes), *metric]
        else:
            file = os.path.relpath(item.path, item.config.invocation_params.dir)
            command = ["pytest", "--fairgate-trial", f"{file}::{item.nodeid.partition('::')[2]}"]
        if measure.audit.train is None:
            return f"Give the audit its train rows, then measure the options: {shlex.join(command)}"
        return f"Measure the options: {shlex.join(command)}"
