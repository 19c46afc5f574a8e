"""Configured limits as pytest items: `pyproject.toml::income::max_spd-sex`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Verdict

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit


def gate_ids(configured: Config) -> list[str]:
    """The node id of every configured gate."""
    return [
        f"{configured.path.name}::{audit.name}::{check.name}"
        for audit in configured.audits.values()
        for check in audit.checks
    ]


class GateItem(pytest.Function):
    """One configured check. Being a Function gives it fixtures; the judge runs after it."""

    audit_name: str
    check: Check
    audit: "Audit | None" = None  # from its setup until it is judged
    failure: Verdict | None = None  # kept, so that a rerun is not a second draw

    def reportinfo(self) -> tuple[Path, int, str]:
        lines = self.path.read_text(encoding="utf-8").splitlines()
        table = f"audits.{self.audit_name}]"
        line = next((at for at, text in enumerate(lines) if table in text), 0)
        return self.path, line, self.nodeid.partition("::")[2]


class _AuditGates(pytest.Collector):
    checks: list[Check]

    def collect(self) -> Iterator[GateItem]:
        for check in self.checks:
            item = GateItem.from_parent(self, name=check.name, callobj=_nothing)
            item.audit_name, item.check = self.name, check
            item.add_marker(pytest.mark.fairgate(self.name))
            yield item


class GateFile(pytest.File):
    configured: Config

    def collect(self) -> Iterator[_AuditGates]:
        for audit in self.configured.audits.values():
            gates = _AuditGates.from_parent(self, name=audit.name)
            gates.checks = audit.checks
            yield gates


def _nothing() -> None:
    """The judge loads the audit before this, and reaches the verdict after it."""
