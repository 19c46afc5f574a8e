"""Where a report came from: the commit, the versions and the configuration."""

import platform
from datetime import UTC, datetime
from importlib import metadata

import tomlkit

from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.revision import revision_of
from pytest_fairgate.report.record import FORMAT_VERSION, Outcome, Provenance, Report

_PACKAGES = "pytest-fairgate pytest numpy pandas torch scikit-learn aif360 fairlearn".split()


def as_report(outcome: Outcome, provenance: Provenance) -> Report:
    return {"format_version": FORMAT_VERSION, "provenance": provenance, **outcome}


def provenance_of(config: Config) -> Provenance:
    commit, committed, uncommitted_changes = revision_of(config.root)
    settings = tomlkit.dumps({"tool": {"fairgate": config.table}}) if config.table else ""
    return {
        "created": _timestamp(datetime.now(UTC)),
        "commit": commit,
        "committed": None if committed is None else _timestamp(committed),
        "uncommitted_changes": uncommitted_changes,
        "versions": {"python": platform.python_version(), **_versions()},
        "configuration": settings,
    }


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _versions() -> dict[str, str]:
    found = (next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES)
    return {name: one.version for name, one in zip(_PACKAGES, found, strict=True) if one}
