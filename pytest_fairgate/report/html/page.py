"""report.html: one file, with no script and nothing to fetch."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS, subject
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.html import effects, line_charts, scales
from pytest_fairgate.report.html.drawing import report_style
from pytest_fairgate.report.html.neuron_chart import NeuronChart
from pytest_fairgate.report.html.trial_chart import TrialChart
from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text import advice, overview, people, selection, trial_table, wording

_MOST_GROUPS = 50


def page(report: Report) -> str:
    checks = overview.failures_first(report["checks"])
    template = _environment().get_template("report.html")
    with report_style():
        return template.render(
            report=report,
            checks=checks,
            first_user=_first_users(checks),
            neuron_chart=NeuronChart(),
            trial_chart=TrialChart(),
        )


def _first_users(checks: list[CheckRecord]) -> dict[str | None, int]:
    """The number of the check under which each profile and trial is drawn; others link to it."""
    first: dict[str | None, int] = {}
    for number, check in enumerate(checks, 1):
        for key in (check["profile_id"], check["trial_id"]):
            first.setdefault(key, number)
    return first


def _group_rows(groups: list[GroupRecord]) -> tuple[list[selection.Row], int]:
    shown, hidden = overview.extremes(groups, lambda group: group["value"], _MOST_GROUPS)
    return list(map(selection.Row, shown)), hidden


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters, which hide text or turn its neighbours around."""
    hidden = isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable()
    return wording.plain(value) if hidden else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pytest_fairgate.report.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        METRICS=METRICS,
        advice=advice,
        counted=counted,
        subject=subject,
        effects=effects,
        overview=overview,
        line_charts=line_charts,
        people=people,
        scales=scales,
        selection=selection,
        trial_table=trial_table,
        wording=wording,
        group_rows=_group_rows,
    )
    return environment
