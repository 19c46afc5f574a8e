"""Which commit a folder is at, for the baseline's entries and for reports."""

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple


class Revision(NamedTuple):
    """Each part is None where it is not known."""

    commit: str | None
    committed: datetime | None
    uncommitted_changes: bool | None


def revision_of(folder: Path) -> Revision:
    commit, _, seconds = (git(folder, "log", "-1", "--format=%H %ct") or "").partition(" ")
    changes = git(folder, "status", "--porcelain", "--untracked-files=no")
    return Revision(
        # Some CI images have no git.
        commit or os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA"),
        datetime.fromtimestamp(int(seconds), UTC) if seconds else None,
        None if changes is None else bool(changes),
    )


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints; None without git or outside a repository."""
    command = ["git", "-c", "log.showSignature=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).strip()
