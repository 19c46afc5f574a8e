"""Removing an earlier run's report. This runs as pytest starts, so it imports next to nothing."""

import os
from pathlib import Path

from pytest_fairgate.errors import FairgateError

RECORD = "report.json"
DRAWINGS = ("report.md", "junit.xml", "rates.csv", "report.html")


def discard(folder: Path, names: tuple[str, ...] = (RECORD, *DRAWINGS)) -> None:
    """Leave no earlier pass in `folder`, whatever becomes of the run that is starting."""
    stuck = []
    for file in (folder / name for name in names):
        try:
            _remove(file.resolve())  # through a link, as it is written
        except OSError as error:
            stuck.append(f"{file} ({error.strerror})")
    if stuck:
        raise FairgateError(
            f"Cannot remove an earlier run's {', '.join(stuck)}, which says nothing of this run. "
            "Delete it, or name another folder for the report."
        )


def _remove(file: Path) -> None:
    try:
        if file.is_file():
            file.unlink()
    except OSError:  # a read-only folder may still let its files be emptied
        os.truncate(file, 0)
