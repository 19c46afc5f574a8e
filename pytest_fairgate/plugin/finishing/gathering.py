"""The findings of every test so far, as one outcome."""

import pytest

from pytest_fairgate.errors import counted
from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.collecting.items import gate_ids
from pytest_fairgate.plugin.judging.findings import EARLY, Payload
from pytest_fairgate.report.record import Outcome, add_findings, no_findings, waiver_record


class Gathering:
    def __init__(self, configured: Config, unreached: list[str]) -> None:
        self._configured, self._unreached = configured, unreached
        self._by_test: dict[str, list[Payload]] = {}
        self._early: dict[str, Payload] = {}  # until the test's own report brings it again
        self._starting: set[str] = set()
        self._failed: set[str] = set()

    def start(self, test: str) -> None:
        """Of a rerun test only the last attempt counts, but not before it has found something."""
        self._starting.add(test)
        self._failed.discard(test)

    def add(self, report: pytest.TestReport, payload: Payload | None) -> None:
        test = report.nodeid
        if report.failed:
            self._failed.add(test)
        if test in self._starting and (payload or report.when == "teardown"):
            self._starting.remove(test)
            self._by_test.pop(test, None)
        if payload and report.when == EARLY:
            self._early[test] = payload
        elif payload:
            self._early.pop(test, None)
            self._by_test.setdefault(test, []).append(payload)

    @property
    def payloads(self) -> list[Payload]:
        """In the same order however the tests were scheduled."""
        return [
            payload
            for test in sorted({*self._by_test, *self._early})
            for payload in (*self._by_test.get(test, ()), self._early.get(test))
            if payload
        ]

    def outcome(self, accidents: list[str]) -> Outcome:
        findings = no_findings()
        for payload in self.payloads:
            add_findings(findings, payload["findings"])
        checked = {check["audit"] for check in findings["checks"]}
        # A test can fail before it reaches its gate, and a report is never greener than its run.
        explained = {check["test"] for check in findings["checks"] if check["status"] == "failed"}
        others = self._failed - explained - {one["test"] for one in findings["problems"]}
        cut_short = f"{counted(len(others), 'other test')} failed, perhaps before reaching a gate"
        ran = {*self._by_test, *self._early}
        unchecked = [name for name in self._configured.audits if name not in checked]
        return {
            **findings,
            "waivers": [waiver_record(waiver) for waiver in self._configured.waivers],
            "incomplete": accidents + ([cut_short] if others else []),
            "not_run": [gate for gate in gate_ids(self._configured) if gate not in ran],
            "unchecked_audits": unchecked + self._unreached,
        }
