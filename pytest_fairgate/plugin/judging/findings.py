"""Writes down one test's verdicts, and sends them on before anything slow is done about them."""

import json
from collections.abc import Sequence
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, TypedDict

import pytest

from pytest_fairgate.gate.baseline import Entry, entry_for
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Verdict
from pytest_fairgate.plugin.judging.explaining import Case, Explainer
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.record import CheckRecord, Findings, Source, no_findings
from pytest_fairgate.report.text.wording import STATUS_WORDS, caveats, headline, plain

if TYPE_CHECKING:
    from pytest_fairgate.report.build.checks import Recorder

PAYLOAD = "fairgate_payload"  # a report's attribute; JSON text is what survives xdist
EARLY = "fairgate"  # the `when` of a report that only carries verdicts, ahead of the test's own


class Payload(TypedDict):
    findings: Findings
    entries: list[Entry]
    to_show: list[str]  # at once, since slow work follows


class Ledger:
    def __init__(self, supply: Supply, explainer: Explainer, options: Options) -> None:
        self._supply, self._explainer, self._options = supply, explainer, options
        self.findings, self._entries = no_findings(), list[Entry]()
        self._unsent: list[Case] = []
        self.started = perf_counter()  # when the present test began

    @cached_property
    def _recorder(self) -> "Recorder":
        from pytest_fairgate.report.build.checks import Recorder

        return Recorder(in_full=self._options.report is not None, examples=self._options.examples)

    def add(
        self, item: pytest.Item, verdict: Verdict, source: Source, gate: Sequence[Check]
    ) -> CheckRecord:
        """`gate` holds the checks that `verdict` was made among."""
        origin = self._supply.source_of(verdict.measure.audit)
        notes = origin.notes if origin else []
        file, line, _ = item.location
        check = self._recorder.record(
            self.findings,
            verdict,
            {"test": item.nodeid, "source": source, "file": file, "line": (line or 0) + 1},
            notes,
        )
        check["trial_hint"] = self._explainer.trying.hint(item, verdict)
        # For --junitxml, where a passing or waived gate would otherwise leave no trace.
        text = " ".join([f"{headline(check)}.", *caveats(check), *notes])
        item.user_properties.append(("fairgate", plain(text)))
        if self._options.update and not verdict.measure.reason:
            self._entries.append(entry_for(verdict.name, verdict.measure))
        self._unsent.append(Case(verdict, check, gate))
        return check

    def explain(self, item: pytest.Item) -> None:
        """Send the new verdicts ahead, then add their profiles and trials."""
        cases, self._unsent = self._unsent, []
        if not cases:
            return
        self._explainer.count(cases, perf_counter() - self.started)
        slow = [case for case in cases if self._explainer.has_work(case.verdict)]
        lines = [f"{STATUS_WORDS[one.check['status']]} {headline(one.check)}" for one in cases]
        early = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "setup")
        vars(early).update({"when": EARLY, PAYLOAD: self._payload(lines if slow else [])})
        # Only an xdist worker has to pass it through pytest, where other plugins see it too.
        results = item.config.pluginmanager.get_plugin("fairgate-results")
        (results or item.ihook).pytest_runtest_logreport(report=early)
        self._explainer.explain(item, self.findings, slow)
        self.started = perf_counter()

    def hand_over(self, report: pytest.TestReport) -> None:
        """Put everything written down so far on `report`, and start afresh."""
        if self.findings["checks"] or self.findings["problems"]:
            setattr(report, PAYLOAD, self._payload([]))
        self.findings, self._entries = no_findings(), []

    def _payload(self, to_show: list[str]) -> str:
        return json.dumps(Payload(findings=self.findings, entries=self._entries, to_show=to_show))
