"""Changes to a gate's model or data that cannot be undone. The gate fails with the cause."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import AuditConfig, Config
from pytest_fairgate.models.files.references import is_reference
from pytest_fairgate.plugin.collecting.items import GateItem
from pytest_fairgate.plugin.loading.overrides import FIXTURE_OF, is_default

_FILE_KEYS = ("model", "data", "transform")


class Tampering:
    """The gates run first, but under xdist a test can still come before or beside them."""

    def __init__(self, configured: Config) -> None:
        self._configured = configured
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._given: dict[Any, tuple[Any, str | None]] = {}  # by fixture: its value, and a digest
        self._has_gates = self._tests_have_run = False

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        self._stamps = self._stamp_files()
        return (yield)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._has_gates = any(isinstance(item, GateItem) for item in session.items)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Any:
        """Remember an override's value as it was given, and let the gates' fixtures write files."""
        __tracebackhide__ = True
        may_write = self._has_gates and not self._tests_have_run
        may_write = may_write and self._stamps == self._stamp_files()
        value = yield
        if may_write:
            self._stamps = self._stamp_files()
        known = self._given.get(fixturedef)
        is_new = known is None or known[0] is not value
        overrides = fixturedef.argname in FIXTURE_OF.values() and not is_default(fixturedef.func)
        if self._has_gates and overrides and is_new:
            self._given[fixturedef] = value, digest_of(value)
        return value

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        __tracebackhide__ = True
        self._tests_have_run |= not isinstance(item, GateItem)
        return (yield)

    def require_same_value(self, key: str, value: Any) -> None:
        """Raise if a test has changed `value` since an overriding fixture gave it."""
        digests = [digest for given, digest in self._given.values() if given is value]
        if self._tests_have_run and digests and digests[-1] != digest_of(value):
            raise FairgateError(
                f"A test changed the {key} that the fixture {FIXTURE_OF[key]} gave, before this "
                "gate could judge it. Let that test change a copy."
            )

    def require_same_files(self, audit: AuditConfig) -> None:
        """Raise if a file of `audit` has been written over since pytest started."""
        for file in self._files(audit):
            if self._stamps.get(file) not in (None, _stamp(file)):
                raise FairgateError(
                    f"{file} changed while pytest was running, so it is no longer what was "
                    "configured. Restore it, and let tests write to tmp_path."
                )

    def _stamp_files(self) -> dict[Path, tuple[int, int] | None]:
        audits = self._configured.audits.values()
        return {file: _stamp(file) for audit in audits for file in self._files(audit)}

    def _files(self, audit: AuditConfig) -> list[Path]:
        sources = [str(audit.keys[key]) for key in _FILE_KEYS if key in audit.keys]
        return [self._configured.root / one for one in sources if not is_reference(one)]


def digest_of(value: Any) -> str | None:
    from pytest_fairgate.models.identity import model_digest

    return model_digest(value)


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_mtime_ns, file.stat().st_size) if file.is_file() else None
