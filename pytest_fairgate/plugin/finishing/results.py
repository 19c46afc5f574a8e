"""Hears every test's findings, keeps the baseline, writes the report and draws the summary."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.finishing.baseline_update import keep_baseline
from pytest_fairgate.plugin.finishing.completeness import Completeness
from pytest_fairgate.plugin.finishing.gathering import Gathering
from pytest_fairgate.plugin.judging.findings import EARLY, PAYLOAD, Payload
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.plugin.startup import runs_tests
from pytest_fairgate.report.record import Findings, Outcome, Provenance
from pytest_fairgate.report.text.terminal import summary
from pytest_fairgate.report.text.wording import is_green, plain

_UNFINISHED = "the run was stopped before it could finish"


class Results:
    def __init__(
        self,
        configured: Config,
        options: Options,
        baseline: Baseline,
        completeness: Completeness,
        gathering: Gathering,
        show: Callable[[str], None],
    ) -> None:
        self._configured, self._options, self._baseline = configured, options, baseline
        self._completeness, self._gathering, self._show = completeness, gathering, show
        self._outcome: Outcome | None = None
        self._lines: list[str] = []

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._gathering.start(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        payload: Payload | None = json.loads(getattr(report, PAYLOAD, "null"))
        self._gathering.add(report, payload)
        if payload and report.when == EARLY:
            if payload["to_show"] or _has_failure(payload["findings"]):
                self._store_so_far()
            if payload["to_show"]:
                self._show("\n".join(plain(f"fairgate: {one}") for one in payload["to_show"]))

    def _store_so_far(self) -> None:
        """What a run that is killed leaves behind."""
        if self._options.report is not None:
            from pytest_fairgate.report.build.provenance import as_report
            from pytest_fairgate.report.files import write_record

            report = as_report(self._gathering.outcome([_UNFINISHED]), self._provenance)
            with suppress(FairgateError):  # the last write will fail too, and fail the run
                write_record(report, self._options.report)

    @cached_property
    def _provenance(self) -> Provenance:
        from pytest_fairgate.report.build.provenance import provenance_of

        return provenance_of(self._configured)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        options, payloads = self._options, self._gathering.payloads
        outcome = self._gathering.outcome(self._completeness.accidents)
        asked = options.report or options.update or options.prune
        if (
            not runs_tests(session.config.option)
            or session.exitstatus == pytest.ExitCode.USAGE_ERROR
        ):
            return
        if not (payloads or asked or outcome["unchecked_audits"]):
            return
        self._outcome = outcome
        if session.exitstatus and is_green(outcome):
            outcome["incomplete"].append(f"pytest ended with status {int(session.exitstatus)}")
        if _has_failure(outcome):  # as after pytest.exit(returncode=0)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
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

    def _publish(self, outcome: Outcome, config: pytest.Config) -> None:
        step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
        annotating = os.environ.get("GITHUB_ACTIONS") == "true"
        if not (self._options.report or step_summary or annotating):
            return
        from pytest_fairgate.gate.revision import git
        from pytest_fairgate.report import files
        from pytest_fairgate.report.build.provenance import as_report
        from pytest_fairgate.report.ci import github

        report = as_report(outcome, self._provenance)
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
        text = summary(self._outcome, colour=config.get_terminal_writer().hasmarkup)
        if lines := [*text.splitlines(), *self._lines]:
            terminalreporter.section("fairgate")
            for line in lines:  # pytest escapes what a console cannot show
                terminalreporter.write_line(line)


def _has_failure(findings: Findings) -> bool:
    return any(check["status"] == "failed" for check in findings["checks"])
