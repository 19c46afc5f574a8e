"""Reaches the verdicts of each test, in the process that runs it."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

import pytest

from pytest_fairgate.errors import FairgateError, GateFailure
from pytest_fairgate.gate.config import AuditConfig, Config
from pytest_fairgate.gate.failures import described
from pytest_fairgate.gate.limits import Check, plan_checks
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.metrics.comparison import is_gate
from pytest_fairgate.plugin import internals
from pytest_fairgate.plugin.collecting.items import GateItem
from pytest_fairgate.plugin.collecting.marker import read_marker
from pytest_fairgate.plugin.judging.findings import Ledger
from pytest_fairgate.plugin.judging.naming import audits_of, name_of
from pytest_fairgate.plugin.judging.tracebacks import OUR_ERROR
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.report.record import CheckRecord
from pytest_fairgate.report.text.message import failure_message

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit, AuditedMeasure

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class _Comparison(NamedTuple):
    measure: "AuditedMeasure"
    operator: str
    limit: float
    result: bool


class Judge:
    def __init__(
        self, configured: Config, gatekeeper: Gatekeeper, supply: Supply, ledger: Ledger
    ) -> None:
        self._configured, self._gatekeeper = configured, gatekeeper
        self._supply, self._ledger = supply, ledger
        self._compared: list[_Comparison] = []

    def observe(self, measure: "AuditedMeasure", operator: str, limit: float, result: bool) -> None:
        self._compared.append(_Comparison(measure, operator, limit, result))

    def explain_assertion(self, item: pytest.Item, error: AssertionError) -> None:
        """If a comparison in the failing test was false, raise its gate's message instead."""
        __tracebackhide__ = True
        if message := self._failures(item, self._record_comparisons(item, test_failed=True)):
            failure = GateFailure(f"{message}\n\n{_own_words(error)}".rstrip())
            raise failure.with_traceback(error.__traceback__) from None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        __tracebackhide__ = True
        self._ledger.started = perf_counter()
        result = yield
        if isinstance(item, GateItem):
            with _as_ours(item):
                configured = self._configured.audit(item.audit_name)
                item.audit = self._supply.audit_to_judge(item, configured)
        return result

    def after_test(self, item: pytest.Item) -> None:
        """Check the limits of a test whose body has passed."""
        __tracebackhide__ = True
        with _as_ours(item):
            records = [self._witness(item, gate) for gate in self._inverted_gates()]
            if isinstance(item, GateItem):
                records.append(self._check_gate(item))
            elif item.get_closest_marker("fairgate"):
                records += self._check_marker(item)
            if message := self._failures(item, records):
                raise GateFailure(message)

    def _check_gate(self, item: GateItem) -> CheckRecord:
        audit, item.audit = item.audit, None
        assert audit is not None
        with self._supply.modules_of(audit):
            verdict = item.failure or self._gatekeeper.judge(audit, item.audit_name, item.check)
            item.failure = verdict if verdict.status == "failed" else None
            return self._ledger.add(item, verdict, "configuration", [])

    def _check_marker(self, item: pytest.Item) -> Generator[CheckRecord, None, None]:
        marker, audits = read_marker(item), list(audits_of(item).values())
        if marker.audit is not None:
            configured = self._configured.audit(marker.audit)
            asked_for = "fairgate" in internals.fixture_values(item)
            if marker.limits and isinstance(item, pytest.Function) and not asked_for:
                audits.append(self._unrequested(item, configured))
        if marker.limits and not audits:
            raise FairgateError(
                "The fairgate marker found no Audit among this test's fixtures. Give the test a "
                "fixture that returns one, such as fairgate, or name a configured audit in the "
                "marker."
            )
        for audit in audits:
            gate = plan_checks(marker.limits, audit.protected)
            for check in gate:
                with self._supply.modules_of(audit):
                    verdict = self._gatekeeper.judge(audit, name_of(audit, item), check)
                    record = self._ledger.add(item, verdict, "marker", gate)
                yield record

    def _unrequested(self, item: pytest.Function, configured: AuditConfig) -> "Audit":
        """The audit that a marker names. A test that holds its model may have trained it."""
        if "fairgate_model" in item.fixturenames:
            return self._supply.audit_for_test(item, configured)
        return self._supply.audit_to_judge(item, configured)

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
        check = Check(gate.measure.metric, gate.measure.attributes, gate.limit)
        return self._ledger.add(item, verdict, "assertion", [check])

    def _failures(self, item: pytest.Item, records: list[CheckRecord]) -> str:
        self._ledger.explain(item)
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
        if message := self._failures(item, late):
            report.sections.append(("fairgate", message))
        findings = self._ledger.findings
        failed = [check for check in findings["checks"] if check["status"] == "failed"]
        for check in failed if xfailed else ():
            check["status"] = "xfailed"
        if call.excinfo is not None and _left_no_verdict(item, call.excinfo.value, call.when):
            text = described(call.excinfo.value).partition("\n")[0]
            findings["problems"].append({"test": item.nodeid, "message": text})
        self._ledger.hand_over(report)
        return report


@contextmanager
def _as_ours(item: pytest.Item) -> Iterator[None]:
    """Whatever is raised here is shown as a message, since its frames hold the rows."""
    try:
        yield
    except BaseException as error:
        item.stash[OUR_ERROR] = error
        raise


def _left_no_verdict(item: pytest.Item, error: BaseException, when: str | None) -> bool:
    if isinstance(error, FairgateError):
        return True
    is_verdict = isinstance(error, GateFailure) and error is item.stash.get(OUR_ERROR, None)
    return bool(item.get_closest_marker("fairgate")) and not is_verdict and when != "teardown"


def _topic(measure: "AuditedMeasure") -> object:
    return measure.audit, measure.metric.name, measure.attributes


def _own_words(error: AssertionError) -> str:
    """The assertion's text, unless it only restates the comparison."""
    text = str(error)
    return "" if text.startswith("assert <") and ") and " not in text.partition("\n")[0] else text
