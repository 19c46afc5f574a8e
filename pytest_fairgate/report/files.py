"""A report's files."""

import json
from pathlib import Path

from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.record import FORMAT_VERSION, Report
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.storage import read_versioned, write_atomically


def write_report(report: Report, folder: Path) -> None:
    """The record comes first, since `fairgate report` can draw the rest again from it."""
    write_atomically(folder / "report.json", json.dumps(report, indent=1, allow_nan=False) + "\n")
    for name in ("report.md", "junit.xml", "report.html"):
        write_atomically(folder / name, "")  # if drawing is cut short, no earlier pass is left
    write_atomically(folder / "report.md", markdown(report))
    write_atomically(folder / "junit.xml", junit(report))
    from pytest_fairgate.report.html.page import page  # only drawing needs matplotlib

    write_atomically(folder / "report.html", page(report))


def read_report(path: Path) -> Report:
    """A saved report.json, or the one in a folder."""
    file = path / "report.json" if path.is_dir() else path
    return read_versioned(file, Report, FORMAT_VERSION, "report")
