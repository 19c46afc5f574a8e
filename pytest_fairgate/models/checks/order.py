"""The names and the order of the columns that a model is given."""

from typing import Any

import pandas as pd

from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.checks.watching import Reading
from pytest_fairgate.models.conforming import Arranged
from pytest_fairgate.models.names import match_names


def arranged(readings: list[Reading], table: pd.DataFrame | None) -> list[Arranged]:
    """The names and the order stated by the outermost reader that gets `table` as it is."""
    columns = [] if table is None else list(table.columns)
    stated = (one.stated.names for one in readings if list(one.table.columns) == columns)
    names = next(filter(None, stated), [])
    renamed = {column: name for name, column in match_names(names, columns).items()}
    if len(renamed) < len(names):
        return []
    # A reader that takes more columns than it names picks its own by name.
    wanted = (
        renamed if len(names) == len(columns) else {one: renamed.get(one, one) for one in columns}
    )
    return [] if list(wanted) == list(wanted.values()) == columns else [Arranged(wanted)]


def require_order(one: Reading, probe: Probe) -> str | None:
    """Raise if a reader that goes by position gets its columns in another order; or give a note."""
    names, given = one.stated.names, list(one.table.columns)
    if not names or not one.stated.by_position or len(names) != len(given):
        return None
    if isinstance(one.table.columns, pd.RangeIndex):
        given = _names_in_array(one.table, names, probe)
    matches = match_names(names, given)
    if list(matches.values()) == given:
        return None
    if not matches and not probe.classifier.guessed:  # only the user can know what they stand for
        return (
            f"the model's columns are {listing(names)}, and it was given {listing(given)} for them"
        )
    raise FairgateError(
        f"The model was trained on the columns {listing(names, most=30)}, and takes them by "
        f"position, but it is given {listing(given, most=30)}. Make features, or the transform, "
        "give those columns in that order."
    )


def _names_in_array(table: pd.DataFrame, names: list[str], probe: Probe) -> list[Any]:
    """As the transform says, or else by the values. A column that cannot be told is as expected."""
    said = probe.names_out
    is_models = probe.transformed is not None and probe.transformed.equals(table)
    if is_models and said and len(match_names(names, said)) == len(said) == len(names):
        return said
    expected = match_names(names, probe.rows.columns)
    sources = (
        probe.source_of(table[at].rename(expected[name])) if name in expected else None
        for at, name in enumerate(names)
    )
    pairs = list(zip(sources, names, strict=True))
    # A column may equal a feature that is in its own place too.
    elsewhere = set(expected.values()) - {one for one, name in pairs if one == expected.get(name)}
    return [one if one in elsewhere else name for one, name in pairs]


def guessed_order(probe: Probe) -> list[str]:
    """A note, if the table's own order decides which column the model takes for which."""
    features = probe.classifier.features
    if not probe.classifier.guessed or len(features) < 2:
        return []
    for one in probe.readings:
        unnamed = one.stated.by_position and not one.stated.names
        if unnamed and one.table.shape == probe.rows.shape:
            return [
                "the model has no column names, so their order was guessed from the table: "
                f"{listing(features, most=30)}. List them in features, as in its training"
            ]
    return []
