"""Removing an earlier run's report. This runs as pytest starts, so it imports next to nothing."""

import os
from pathlib import Path

from pytest_fairgate.errors import FairgateError

RECORD = "report.json"
RATES = "rates.csv"
DRAWINGS = ("report.md", "junit.xml", RATES, "report.html")
_SIGN_OF_RATES = b"cut_off"  # a heading, which outlasts being saved again by a spreadsheet


def discard(folder: Path, names: tuple[str, ...] = (RECORD, *DRAWINGS)) -> None:
    """Leave no earlier pass in `folder`, whatever becomes of the run that is starting."""
    stuck, is_foreign = [], False
    for file in (folder / name for name in names):
        try:
            if file.name == RATES and _is_foreign(file):
                is_foreign = True
            else:
                _remove(file.resolve())  # through a link, as it is written
        except OSError as error:
            stuck.append(f"{file} ({error.strerror})")
    if stuck:
        raise FairgateError(
            f"Cannot remove an earlier run's {', '.join(stuck)}, which says nothing of this run. "
            "Delete it, or name another folder for the report."
        )
    if is_foreign:
        raise FairgateError(
            f"A report includes a {RATES}, and {folder / RATES} is some other file, which would be "
            "lost. Move it, or name another folder for the report."
        )


def _is_foreign(file: Path) -> bool:
    """Users' own data can have this name too."""
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        start = opened.read(100)
    return bool(start) and _SIGN_OF_RATES not in start


def _remove(file: Path) -> None:
    try:
        if file.is_file():
            file.unlink()
    except OSError:  # a read-only folder may still let its files be emptied
        os.truncate(file, 0)
