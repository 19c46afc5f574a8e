"""`fairgate report`: redraw, merge, compare or plot saved reports."""

import argparse
import sys
from pathlib import Path

from pytest_fairgate.commands.shared import safe
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.report.text.wording import is_green


def run(options: argparse.Namespace) -> int:
    from pytest_fairgate.report import files, merging
    from pytest_fairgate.report.text import comparing, terminal

    reports = [files.read_report(path) for path in options.reports]
    if options.compare:
        if len(reports) != 2:
            raise FairgateError("--compare takes two reports: the old one, then the new one.")
        print(comparing.comparison(*reports))
    elif options.plot:
        from pytest_fairgate.report.history.plot import plot_history

        path = options.output or Path(f"fairgate-{options.plot}.svg")
        plot_history(reports, path, options.plot, options.audit, options.attributes)
        print(safe(f"Plot: {path}"))
    else:
        if options.output is None and len(reports) > 1:
            raise FairgateError("Name a folder for the merged report with --output.")
        first = options.reports[0]
        merged, folder = (
            merging.merge(reports),
            options.output or (first if first.is_dir() else first.parent),
        )
        if options.output is None and not first.is_dir() and first.name != "report.json":
            raise FairgateError(f"Name a folder for the report drawn from {first} with --output.")
        files.write_report(merged, folder)
        print(terminal.summary(merged, colour=sys.stdout.isatty()))
        print(safe(f"Report: {folder / 'report.html'}"))
        left_out = merged["not_run"] or merged["unchecked_audits"]
        return int(options.check and (not is_green(merged) or bool(left_out)))
    return 0
