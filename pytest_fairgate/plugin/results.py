"""Gathers every test's findings, keeps the baseline, writes the report and draws the summary."""

import json
import os
from pathlib import Path
from typing import Any

import pytest

from pytest_fairgate.errors import FairgateError, counted
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.baseline_update import keep_baseline
from pytest_fairgate.plugin.completeness import Completeness
from pytest_fairgate.plugin.findings import PAYLOAD, Payload
from pytest_fairgate.plugin.items import gate_ids
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.record import Outcome, add_findings, no_findings, waiver_record
from pytest_fairgate.report.text.terminal import summary
from pytest_fairgate.report.text.wording import plain


class Results:
    def __init__(
        self, configured: Config, options: Options, baseline: Baseline, completeness: Completeness
    ) -> None:
        self._configured, self._options = configured, options
        self._baseline, self._completeness = baseline, completeness
        self._by_test: dict[str, list[Payload]] = {}
        self._failed: set[str] = set()
        self._outcome: Outcome | None = None
        self._lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup":  # of a rerun test, only the last attempt counts
            self._by_test.pop(report.nodeid, None)
            self._failed.discard(report.nodeid)
        if report.failed:
            self._failed.add(report.nodeid)
        if payload := getattr(report, PAYLOAD, None):
            self._by_test.setdefault(report.nodeid, []).append(json.loads(payload))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        options = self._options
        used = (
            self._by_test
            or self._configured.audits
            or options.report
            or options.update
            or options.prune
        )
        if (
            session.config.option.collectonly
            or session.exitstatus == pytest.ExitCode.USAGE_ERROR
            or not used
        ):
            return
        # In the same order however the tests were scheduled.
        payloads = [payload for test in sorted(self._by_test) for payload in self._by_test[test]]
        self._outcome = outcome = self._assemble(payloads)
        entries = [entry for payload in payloads for entry in payload["entries"]]
        try:
            done = keep_baseline(
                self._baseline, options, outcome, entries, self._completeness.omissions
            )
            self._lines += [plain(done)] if done else []
        except FairgateError as error:
            outcome["problems"].append({"test": self._baseline.path.name, "message": str(error)})
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        try:
            self._publish(outcome, session.config)
        except FairgateError as error:
            self._lines.append(plain(str(error)))
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def _assemble(self, payloads: list[Payload]) -> Outcome:
        findings = no_findings()
        for payload in payloads:
            add_findings(findings, payload["findings"])
        checked = {check["audit"] for check in findings["checks"]}
        # A test can fail before it reaches its gate, and a report is never greener than its run.
        explained = {check["test"] for check in findings["checks"] if check["status"] == "failed"}
        others = self._failed - explained - {one["test"] for one in findings["problems"]}
        cut_short = f"{counted(len(others), 'other test')} failed, perhaps before reaching a gate"
        return {
            **findings,
            "waivers": [waiver_record(waiver) for waiver in self._configured.waivers],
            "incomplete": self._completeness.accidents + ([cut_short] if others else []),
            "not_run": [gate for gate in gate_ids(self._configured) if gate not in self._by_test],
            "unchecked_audits": [name for name in self._configured.audits if name not in checked],
        }

    def _publish(self, outcome: Outcome, config: pytest.Config) -> None:
        step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
        annotating = os.environ.get("GITHUB_ACTIONS") == "true"
        if not (self._options.report or step_summary or annotating):
            return
        from pytest_fairgate.report import files
        from pytest_fairgate.report.build.provenance import as_report, git
        from pytest_fairgate.report.ci import github

        report = as_report(outcome, self._configured)
        if annotating:
            prefix = git(config.rootpath, "rev-parse", "--show-prefix") or ""
            self._lines += github.annotations(report, prefix)
        if self._options.report is not None:
            files.write_report(report, self._options.report)
            self._lines.append(plain(f"Report: {self._options.report / 'report.html'}"))
        if step_summary:
            github.append_step_summary(report, Path(step_summary))

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if self._outcome is None:
            return
        terminal = config.get_terminal_writer()
        text = summary(self._outcome, width=terminal.fullwidth, colour=terminal.hasmarkup)
        if lines := [*text.splitlines(), *self._lines]:
            terminalreporter.section("fairgate")
            for line in lines:  # pytest escapes what a console cannot show
                terminalreporter.write_line(line)
