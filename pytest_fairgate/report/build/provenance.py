"""Where a report came from: the commit, the versions and the configuration."""

import os
import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import tomlkit

from pytest_fairgate.gate.config import Config
from pytest_fairgate.report.record import FORMAT_VERSION, Outcome, Provenance, Report

_PACKAGES = "pytest-fairgate pytest numpy pandas torch scikit-learn aif360 fairlearn".split()


def as_report(outcome: Outcome, provenance: Provenance) -> Report:
    return {"format_version": FORMAT_VERSION, "provenance": provenance, **outcome}


def provenance_of(config: Config) -> Provenance:
    commit, _, seconds = (git(config.root, "log", "-1", "--format=%H %ct") or "").partition(" ")
    changes = git(config.root, "status", "--porcelain", "--untracked-files=no")
    return {
        "created": _timestamp(datetime.now(UTC)),
        # Some CI images have no git.
        "commit": commit or os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA"),
        "committed": _timestamp(datetime.fromtimestamp(int(seconds), UTC)) if seconds else None,
        "uncommitted_changes": None if changes is None else bool(changes),
        "versions": {"python": platform.python_version(), **_versions()},
        "configuration": tomlkit.dumps({"tool": {"fairgate": config.table}})
        if config.table
        else "",
    }


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints; None without git or outside a repository."""
    command = ["git", "-c", "log.showSignature=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).strip()


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _versions() -> dict[str, str]:
    found = (next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES)
    return {name: one.version for name, one in zip(_PACKAGES, found, strict=True) if one}
