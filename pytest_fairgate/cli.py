"""The `fairgate` command: what is not a test run."""

import argparse
import io
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pytest_fairgate.commands.flag_values import number, numbers, selection
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.privacy import rows_may_be_shown


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        arguments: The command line; by default, that of this process.

    Returns:
        0; 1 if `report --check` finds a report that is not green; 2 for bad input or any other
        error; 130 after Ctrl-C.
    """
    parser = argparse.ArgumentParser(prog="fairgate", description="Fairness gates for pytest.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    _define_init(subparsers.add_parser("init", help="add an audit to pyproject.toml"))
    _define_report(subparsers.add_parser("report", help="redraw, merge, compare or plot reports"))
    _define_search(subparsers.add_parser("search", help="find discriminated inputs near the data"))
    _define_trial(subparsers.add_parser("trial", help="find the cheapest fix for an audit"))
    options = parser.parse_args(arguments)
    options.arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack '≤' or a group's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    from pytest_fairgate.commands.shared import safe
    from pytest_fairgate.gate.failures import described

    try:
        return int(import_module(f"pytest_fairgate.commands.{options.command}").run(options) or 0)
    except KeyboardInterrupt:
        print("fairgate: interrupted.", file=sys.stderr)
        return 130
    except BaseException as error:  # a timeout in the user's code need not be an Exception
        print(safe(f"fairgate: {described(error)}"), file=sys.stderr)
        if rows_may_be_shown():
            traceback.print_exc()
        return 2


def _define_init(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", help="a table's file, such as CSV or Parquet, or module:attribute")
    add("model", nargs="?", help="a model file, or module:attribute")
    add(
        "--favorable",
        nargs="+",
        metavar="CLASS",
        help="the class that is good for the person; for a regression, higher or lower",
    )
    add("--protected", nargs="+", metavar="NAME[=CUTS]", help="default: columns such as sex or age")
    add("--label", help="the column of true outcomes; default: one called label, target or y")
    add("--name", help="the audit's name; default: the data file's")
    add("--features", nargs="+", metavar="COLUMN", help="the columns that the model reads")
    add("--transform", help="turns raw rows into the model's input")
    add("--classes", nargs="+", metavar="CLASS", help="the names of the model's outputs, in order")
    add("--output", choices=["logits", "probabilities", "labels", "scores"])
    add("--architecture", help="module:attribute that builds the module for a file of weights")
    add("--trusted", action="store_true", default=None, help="allow a pickled model file")
    add("--train", help="the training rows, for trials")
    add("--prediction", metavar="COLUMN", help="audit this column of decisions, with no model")
    add("--score", metavar="COLUMN", help="audit this column of scores, with no model")
    add = parser.add_argument_group("scores, rankings and regressions").add_argument
    add("--threshold", type=numbers, metavar="X[,X]", help="the second class from this score up")
    add("--select", type=selection, help="share=0.3[,0.5], top=5[,10] or above-median")
    add("--query", metavar="COLUMN", help="select and rank within each of its values")
    add("--task", choices=["classification", "regression"], help="default: what the model says")
    add("--tolerance", type=number, help="how far a regression's number may move, for CDS")
    add = parser.add_argument_group("who is compared with whom").add_argument
    add("--within", metavar="COLUMN", help="measure in each of its values; the worst decides")
    add("--adjust-for", metavar="COLUMN", help="give every group the same mix of its values")
    add("--per-class", action="store_true", default=None, help="take each class as favourable")
    add("--count", metavar="COLUMN", help="how many people each row stands for")
    add("--weight", metavar="COLUMN", help="how much say each row has")
    add("--min-group-size", type=number, metavar="N", help="in rows, or under 1 as a share")
    add("--missing", choices=["drop"], help="leave out rows that lack a group or a label")
    add("--reference", nargs="+", metavar="NAME=GROUP", help="compare the others with this group")
    add(
        "--probabilities",
        nargs="+",
        action="append",
        metavar=("NAME", "GROUP=COLUMN"),
        help="protect an attribute whose groups are only probable",
    )
    parser.set_defaults(command="init")


def _define_report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", nargs="+", type=Path, metavar="REPORT", help="a report.json, or its folder")
    add(
        "--output",
        "-o",
        type=Path,
        help="where to write; by default one report is redrawn in place",
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check", action="store_true", help="exit 1 unless every gate ran and none failed")
    mode("--compare", action="store_true", help="list what changed from one report to another")
    mode("--plot", choices=METRICS, metavar="METRIC", help="plot it across commits, as SVG or PNG")
    add("--audit", help="with --plot: only this audit")
    add("--attributes", nargs="+", metavar="NAME", help="with --plot: only these attributes")
    parser.set_defaults(command="report")


def _define_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audit", nargs="?", help="a configured audit; default: the only one")
    add("attributes", nargs="*", metavar="attribute", help="default: all protected attributes")
    add("--changes", type=int, default=3, help="the most features to change in a real row")
    add("--max-calls", type=int, default=1_000_000, help="the most inputs to give the model")
    add("--seed", type=int, default=0)
    add("--show", type=int, default=10, metavar="N", help="how many finds to print")
    add("--save", type=Path, metavar="FILE", help="save all finds as a .csv or .parquet table")
    parser.set_defaults(command="search")


def _define_trial(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audit", nargs="?", help="a configured audit; default: the only one")
    add("attributes", nargs="*", metavar="attribute", help="default: those furthest past a limit")
    fairness = [name for name, metric in METRICS.items() if metric.about_fairness]
    add("--metric", choices=fairness, help="the gap to report; all the limits are aimed at")
    add("--methods", nargs="+", metavar="METHOD", help="default: all")
    add(
        "--allow",
        nargs="+",
        default=(),
        choices=["protected", "random"],
        help="let a method win that decides by a protected attribute, or by lottery",
    )
    add(
        "--keep-rate",
        action=argparse.BooleanOptionalAction,
        help="hold the overall favourable rate; default: where the audit sets its own cut-off",
    )
    add("--train", type=Path, metavar="FILE", help="the training rows; default: the audit's")
    add("--seed", type=int, default=0)
    add("--save", type=Path, metavar="FILE", help="save the winner, in the format of this suffix")
    parser.set_defaults(command="trial")
