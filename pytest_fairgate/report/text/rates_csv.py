"""rates.csv: every selection table, with a line for each group."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from pytest_fairgate.report.group_record import SelectionRecord
from pytest_fairgate.report.record import Report
from pytest_fairgate.report.text import selection
from pytest_fairgate.report.text.wording import plain

_COLUMNS = (
    "audit cut_off stratum attributes estimate group count selected rate low high impact_ratio "
    "reference ratio_to_reference excluded unknown notes"
).split()
# Where a spreadsheet would start a formula. In some countries a semicolon starts a new cell.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])")
# What it would rewrite as a date, a time or another number: 10-19, 1/2, 007, 1e5.
_REWRITTEN = re.compile(r"\s*(\d+([-/:]\d+)+|0\d+|\d+e[-+]?\d+|\d{16,})\s*", re.IGNORECASE)


def rates_csv(report: Report) -> bytes:
    output = io.StringIO()
    writer = csv.DictWriter(output, _COLUMNS)
    writer.writeheader()
    for audit in report["audits"].values():
        for table in audit["selection"]:
            for line in _lines(audit["name"], table):
                writer.writerow({column: _cell(value) for column, value in line.items()})
    return output.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads '≤'


def _lines(audit: str, table: SelectionRecord) -> Iterator[dict[str, Any]]:
    common = {
        "audit": audit,
        "cut_off": table.get("cut"),
        "stratum": table.get("stratum"),
        "attributes": " × ".join(table["attributes"]),
        "estimate": table.get("estimate"),
        "reference": table.get("reference"),
        "unknown": table.get("unknown"),
        "notes": "; ".join(selection.remarks(table)),
    }
    rows = selection.rows(table)
    if not rows:
        yield common
    for group, ratio, to_reference, excluded in rows:
        yield common | {
            "group": group["name"],
            "count": group["rows"],
            "selected": group["count"],
            "rate": group["value"],
            "low": group["low"],
            "high": group["high"],
            "impact_ratio": ratio,
            "ratio_to_reference": to_reference,
            "excluded": excluded,
        }


def _cell(value: Any) -> Any:
    """An apostrophe keeps text from being read as anything else."""
    if not isinstance(value, str):
        return value
    text = plain(value)
    return f"'{text}" if _REWRITTEN.fullmatch(text) else _FORMULA.sub(r"\1'", text)
