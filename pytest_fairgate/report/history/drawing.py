"""Matplotlib in the report's own style, whatever the user's, with the same bytes every time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from pytest_fairgate.report.text.wording import plain

INK, MUTED, RULE = "#1b2430", "#566273", "#dde2e9"
BLUE, RED, AMBER, GREEN = "#3567b0", "#b3261e", "#8a5a00", "#17663a"
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],  # comes with matplotlib, so layout is alike everywhere
    "font.size": 13,
    "grid.color": RULE,
    "svg.fonttype": "none",  # text stays text, and the viewer's fonts draw any script
    "svg.hashsalt": "fairgate",  # else ids are random
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@contextmanager
def report_style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def label(text: str, most: int) -> str:
    """Users' text for a chart: one line, with the middle of a long one left out."""
    text, end = plain(text), (most - 1) // 2
    return text if len(text) <= most else f"{text[:end]}…{text[-end:]}"
