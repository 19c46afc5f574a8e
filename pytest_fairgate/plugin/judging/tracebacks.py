"""What pytest prints of a failure near an audit: the cause, and no row's values."""

import re
import sys
import traceback
from pathlib import Path

import pytest

from pytest_fairgate.errors import FairgateError, GateFailure
from pytest_fairgate.gate.failures import described
from pytest_fairgate.plugin import internals
from pytest_fairgate.plugin.judging.naming import audits_of
from pytest_fairgate.plugin.loading.overrides import FIXTURES
from pytest_fairgate.privacy import rows_may_be_shown

# In the stash of a test: an error of judging it, whose traceback holds nothing of the test's.
OUR_ERROR = pytest.StashKey[BaseException]()

_LIBRARY = str(Path(__file__).parents[2])
_PLUGIN = str(Path(__file__).parents[1])
_OPERANDS = re.compile(r"(E )?\s*\+\s+(where|and) ")


def hide_rows(item: pytest.Item, error: BaseException, report: pytest.TestReport) -> None:
    """Redraw `report`, of a test that raised `error`."""
    if report.longrepr is None or isinstance(report.longrepr, tuple):  # a skip has no traceback
        return
    if rows_may_be_shown() and not isinstance(error, GateFailure):
        return
    marked = item.get_closest_marker("fairgate") is not None
    if error is item.stash.get(OUR_ERROR, None) or (marked and isinstance(error, FairgateError)):
        short = FairgateError(described(error)).with_traceback(error.__traceback__)
        shown = error if isinstance(error, GateFailure) else short
        report.longrepr = pytest.ExceptionInfo.from_exception(shown).getrepr(
            style="value", chain=False
        )
    elif not rows_may_be_shown() and (marked or _is_near_rows(item, error)):
        if isinstance(error, FairgateError):  # its message is all that is safe of its cause
            internals.drop_causes(report.longrepr)
        internals.strip_values(report.longrepr, without_operands)


def without_operands(lines: list[str]) -> list[str]:
    """Less the lines '+ where ...', in which pytest prints each object of a failed assertion."""
    return [line for line in lines if not _OPERANDS.match(line)]


def _is_near_rows(item: pytest.Item, error: BaseException) -> bool:
    if isinstance(error, FairgateError | GateFailure) or audits_of(item):
        return True
    if set(FIXTURES) & set(getattr(item, "fixturenames", ())):
        return True
    module = sys.modules.get("pytest_fairgate.audit")
    ours = {getattr(module, name, None) for name in ("Audit", "AuditedMeasure")}
    for frame, _ in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if file.startswith(_LIBRARY) and not file.startswith(_PLUGIN):
            return True
        # A test may keep no more than a number from the audit that it builds.
        builds_one = "Audit" in frame.f_code.co_names
        if builds_one or any(type(value) in ours for value in frame.f_locals.values()):
            return True
    return False
