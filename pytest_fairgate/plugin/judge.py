"""Reaches the verdicts of each test, in the process that runs it."""

from collections.abc import Generator
from typing import TYPE_CHECKING, NamedTuple

import pytest

from pytest_fairgate.errors import FairgateError, GateFailure
from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.limits import plan_checks
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.metrics.comparison import is_gate
from pytest_fairgate.plugin.findings import Ledger
from pytest_fairgate.plugin.items import GateItem
from pytest_fairgate.plugin.marker import read_marker
from pytest_fairgate.plugin.naming import audits_of, name_of
from pytest_fairgate.report.record import CheckRecord
from pytest_fairgate.report.text.message import failure_message

if TYPE_CHECKING:
    from pytest_fairgate.metrics.measure import Measure

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class _Comparison(NamedTuple):
    measure: "Measure"
    operator: str
    limit: float
    result: bool


class Judge:
    def __init__(self, configured: Config, gatekeeper: Gatekeeper, ledger: Ledger) -> None:
        self._configured, self._gatekeeper, self._ledger = configured, gatekeeper, ledger
        self._compared: list[_Comparison] = []
        self._raised: GateFailure | None = None

    def observe(self, measure: "Measure", operator: str, limit: float, result: bool) -> None:
        self._compared.append(_Comparison(measure, operator, limit, result))

    def explain_assertion(self, item: pytest.Item, error: AssertionError) -> None:
        """If a comparison in the failing test was false, raise its gate's message instead."""
        __tracebackhide__ = True
        if message := self._failures(self._record_comparisons(item, test_failed=True)):
            failure = GateFailure(f"{message}\n\n{_own_words(error)}".rstrip())
            raise failure.with_traceback(error.__traceback__) from None

    def after_test(self, item: pytest.Item) -> None:
        """Check the limits of a test whose body has passed."""
        __tracebackhide__ = True
        records = [self._witness(item, gate) for gate in self._inverted_gates()]
        if isinstance(item, GateItem):
            verdict = self._gatekeeper.judge(item.audit, item.audit_name, item.check)
            records.append(self._ledger.add(item, verdict, "configuration"))
        elif item.get_closest_marker("fairgate"):
            records += self._check_marker(item)
        if message := self._failures(records):
            self._raised = GateFailure(message)
            raise self._raised

    def _check_marker(self, item: pytest.Item) -> Generator[CheckRecord, None, None]:
        marker = read_marker(item)
        if marker.audit is not None:
            self._configured.audit(marker.audit)
            if marker.limits and isinstance(item, pytest.Function):
                item._request.getfixturevalue("fairgate")
        audits = audits_of(item).values()
        if marker.limits and not audits:
            raise FairgateError(
                "The fairgate marker found no Audit among this test's fixtures. Give the test a "
                "fixture that returns one, such as fairgate, or name a configured audit in the "
                "marker."
            )
        for audit in audits:
            gate = plan_checks(marker.limits, audit.protected)
            for check in gate:
                verdict = self._gatekeeper.judge(audit, name_of(audit, item), check)
                yield self._ledger.add(item, verdict, "marker", gate)

    def _inverted_gates(self) -> list[_Comparison]:
        """`assert not spd > 0.1` must not pass just because nothing is true of NaN."""
        gated = {
            _topic(one.measure) for one in self._compared if is_gate(one.measure, one.operator)
        }
        return [
            one._replace(operator=_OPPOSITE[one.operator])
            for one in self._compared
            if one.measure.reason and not one.result and _topic(one.measure) not in gated
        ]

    def _record_comparisons(self, item: pytest.Item, *, test_failed: bool) -> list[CheckRecord]:
        """The gates that the test wrote itself. A false one in a passing test was a question."""
        compared, self._compared = self._compared, []
        gates = {
            (_topic(one.measure), one.measure.exact, one.operator, one.limit): one
            for one in compared
            if is_gate(one.measure, one.operator) and (one.result or test_failed)
        }
        return [self._witness(item, gate) for gate in gates.values()]

    def _witness(self, item: pytest.Item, gate: _Comparison) -> CheckRecord:
        name = name_of(gate.measure.audit, item)
        verdict = self._gatekeeper.witness(
            gate.measure, name, gate.operator, gate.limit, gate.result
        )
        return self._ledger.add(item, verdict, "assertion")

    def _failures(self, records: list[CheckRecord]) -> str:
        failed = [record for record in records if record["status"] == "failed"]
        return failure_message(self._ledger.findings, failed)

    def pytest_runtest_logstart(self) -> None:
        self._compared = []  # comparisons made during collection belong to no test

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        xfailed = report.skipped and hasattr(report, "wasxfail")
        # unittest cases and subtests keep their failures to themselves until now.
        late = self._record_comparisons(item, test_failed=report.failed or xfailed)
        if message := self._failures(late):
            report.sections.append(("fairgate", message))
        findings = self._ledger.findings
        failed = [check for check in findings["checks"] if check["status"] == "failed"]
        for check in failed if xfailed else ():
            check["status"] = "xfailed"
        if call.excinfo is not None:
            error, marked = call.excinfo.value, item.get_closest_marker("fairgate")
            ours = isinstance(error, FairgateError)
            if ours or (marked and error is not self._raised and call.when != "teardown"):
                text = f"{type(error).__name__}: {error}".partition("\n")[0]
                findings["problems"].append({"test": item.nodeid, "message": text})
            if report.failed and (
                error is self._raised or (marked and ours and not error.__cause__)
            ):
                report.longrepr = call.excinfo.getrepr(style="value")  # the traceback is only ours
        self._ledger.hand_over(report)
        return report


def _topic(measure: "Measure") -> object:
    return measure.audit, measure.metric.name, measure.attributes


def _own_words(error: AssertionError) -> str:
    """The assertion's text, unless it only restates the comparison."""
    text = str(error)
    return "" if text.startswith("assert <") and ") and " not in text.partition("\n")[0] else text
