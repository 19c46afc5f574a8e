"""report.html: one file, with no script and nothing to fetch."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.html import cards, effects, group_tables, line_charts, scales
from pytest_fairgate.report.html.trial_chart import trial_chart
from pytest_fairgate.report.html.trial_view import TrialView
from pytest_fairgate.report.record import Report
from pytest_fairgate.report.text import (
    advice,
    left_out,
    lists,
    overview,
    people,
    phrases,
    selection,
    sources,
    trial_table,
    wording,
)

# What the templates may call, each by its own name.
_HELPERS: tuple[Any, ...] = (
    *(advice, left_out, lists, overview, people, phrases, selection, sources, trial_table, wording),
    *(cards, effects, group_tables, line_charts, scales, counted, trial_chart, TrialView),
)


def page(report: Report) -> str:
    return _environment().get_template("report.html").render(report=report)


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
    helpers = {helper.__name__.rpartition(".")[2]: helper for helper in _HELPERS}
    environment.globals.update(helpers, METRICS=METRICS)
    return environment
