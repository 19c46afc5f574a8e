"""A report's files."""

import json
from pathlib import Path

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.record import FORMAT_VERSION, Report
from pytest_fairgate.report.stale import DRAWINGS, RATES, RECORD, discard
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.rates_csv import rates_csv
from pytest_fairgate.storage import read_versioned, write_atomically


def write_report(report: Report, folder: Path) -> None:
    """The record comes first, since `fairgate report` can draw the rest again from it."""
    discard(folder, DRAWINGS)  # if drawing is cut short, no earlier pass is left
    write_record(report, folder, indent=1)
    write_atomically(folder / "report.md", markdown(report))
    write_atomically(folder / "junit.xml", junit(report))
    write_atomically(folder / RATES, rates_csv(report))
    from pytest_fairgate.report.html.page import page  # only the page needs jinja2

    write_atomically(folder / "report.html", page(report))


def write_record(report: Report, folder: Path, indent: int | None = None) -> None:
    """report.json alone. Without `indent`, this is quick enough to do for every verdict."""
    write_atomically(folder / RECORD, json.dumps(report, indent=indent, allow_nan=False) + "\n")


def read_report(path: Path) -> Report:
    """A saved report.json, or the one in a folder."""
    file = path / RECORD if path.is_dir() else path
    report = read_versioned(file, Report, FORMAT_VERSION, "report")
    _require_known_metrics(report, file)
    _require_linked_records(report, file)
    return report


def _require_known_metrics(report: Report, file: Path) -> None:
    for record in (*report["checks"], *report["profiles"].values(), *report["trials"].values()):
        if record["metric"] not in METRICS:
            raise FairgateError(
                f"The report {file} has the unknown metric {record['metric']!r}. If a newer "
                "pytest-fairgate wrote it, upgrade this one."
            )


def _require_linked_records(report: Report, file: Path) -> None:
    for check in report["checks"]:
        for kind, key, records in (
            ("audit", check["audit_id"], report["audits"]),
            ("profile", check["profile_id"], report["profiles"]),
            ("trial", check["trial_id"], report["trials"]),
        ):
            if key is not None and key not in records:
                raise FairgateError(
                    f"{file} is not a whole report: the check {check['test']} has the {kind}_id "
                    f"{key!r}, and there is no such {kind}. Write the report again."
                )
