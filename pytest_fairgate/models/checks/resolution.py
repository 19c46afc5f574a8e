"""Dates that become numbers in another unit than in training.

`astype("int64")` counts nanoseconds for dates read by pandas 2, and microseconds for pandas 3.
"""

import re
from functools import partial
from typing import Literal, get_args

import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.controlled import is_moved_only_by
from pytest_fairgate.models.checks.probe import Probe

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_Unit = Literal["ns", "us", "s"]
_MOST_COLUMNS, _ROWS = 2, 12


def require_known_resolution(probe: Probe) -> None:
    """Raise if a fitted model ignores a date, but heeds it at another resolution."""
    if not any(one.is_fitted for one in probe.readings):
        return
    names = [name for name in probe.rows.columns if _holds_dates(probe.rows[name])]
    few = probe.first(_ROWS)
    for name in names[:_MOST_COLUMNS]:
        for unit in get_args(_Unit) if few.same_for({name: few.rows[name].iloc[::-1]}) else ():
            if _is_heeded(few, name, unit):
                raise FairgateError(
                    f"The model is blind to {name!r}, but not if its dates have the type "
                    f"datetime64[{unit}]. So it could look fairer than it is. Convert them to "
                    "the type that they had in training, before they become numbers."
                )


def _holds_dates(column: Column) -> bool:
    first = next(iter(column.dropna()), None) if column.dtype.kind == "O" else None
    return column.dtype.kind == "M" or (isinstance(first, str) and bool(_ISO_DATE.match(first)))


def _is_heeded(probe: Probe, name: str, unit: _Unit) -> bool:
    try:
        dates = pd.to_datetime(probe.rows[name], errors="coerce", format="ISO8601").dt.as_unit(unit)
    except (ValueError, AttributeError):  # several time zones, or 9999-12-31 for "never"
        return False
    if not probe.moved_in(probe.outputs_with({name: dates})):
        return False
    turned, plain = (partial(probe.outputs_with, {name: one}) for one in (dates.iloc[::-1], dates))
    return is_moved_only_by(turned, plain, control=plain)
