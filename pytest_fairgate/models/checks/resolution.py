"""Dates that become numbers in another unit than in training.

`astype("int64")` counts nanoseconds for dates read by pandas 2, and microseconds for pandas 3.
"""

import re
from typing import Literal, get_args

import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import Probe, differing

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_Unit = Literal["ns", "us", "s"]
_MOST_COLUMNS = 2


def require_known_resolution(probe: Probe) -> None:
    """Raise if a fitted model ignores a date, but heeds it at another resolution."""
    if not any(one.is_fitted for one in probe.readings):
        return
    names = [name for name in probe.rows.columns if _holds_dates(probe.rows[name])]
    for name in filter(probe.ignores, names[:_MOST_COLUMNS]):
        dates = pd.to_datetime(probe.rows[name], errors="coerce", format="ISO8601", utc=True)
        for unit in get_args(_Unit):
            if _is_heeded(probe, name, dates.dt.tz_localize(None), unit):
                raise FairgateError(
                    f"The model is blind to {name!r}, but not if its dates have the type "
                    f"datetime64[{unit}]. So it could look fairer than it is. Convert them to "
                    "the type that they had in training, before they become numbers."
                )


def _holds_dates(column: Column) -> bool:
    first = next(iter(column.dropna()), None) if column.dtype.kind == "O" else None
    return column.dtype.kind == "M" or (isinstance(first, str) and bool(_ISO_DATE.match(first)))


def _is_heeded(probe: Probe, name: str, dates: Column, unit: _Unit) -> bool:
    try:
        typed = dates.dt.as_unit(unit)
    except pd.errors.OutOfBoundsDatetime:  # such as 9999-12-31, for "never"
        return False
    own = probe.outputs_with({name: typed})
    other = probe.outputs_with({name: typed.iloc[::-1]}) if probe.moved_in(own) else None
    return own is not None and other is not None and bool(differing(own, other).any())
