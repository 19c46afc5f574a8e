"""Code around a model that answers for it, or fills in a column for it, without a word."""

import sys

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.privacy import is_library_file


def constant_notes(probe: Probe, dataset: Dataset) -> list[str]:
    """For each attribute that a fitted model is given as a constant, which hides it from the model.

    That may be meant. It is not if the model does read the column once it is among the features.
    """
    tables = [table for one, table in probe.whole_tables if one.is_fitted]
    notes = []
    for name, attribute in dataset.attributes.items():
        varies = name in dataset.table.columns and len(set(attribute.codes[probe.positions])) > 1
        columns = [
            column
            for table in tables
            for label, column in table.items()
            if label == name or (str(label).startswith(f"{name}_") and label not in probe.rows)
        ]
        is_read = columns or name in probe.lacking
        if not varies or not is_read or any(column.nunique() > 1 for column in columns):
            continue
        if name not in probe.rows:
            column = next(dataset.table.chunks([name]))[1][name].iloc[probe.positions]
            if probe.moved_in(probe.outputs_beside({name: column})):
                raise _left_out(name)
        if columns:
            notes.append(f"the model is given one value of {name} for everyone")
    return notes


def require_nothing_withheld(probe: Probe, dataset: Dataset) -> None:
    """A wrapper may state its inner model's columns, and read a protected one if it is there."""
    model = probe.classifier.model
    wraps = any(one.is_fitted and one.reader is not model for one in probe.readings)
    file = getattr(sys.modules.get(type(model.original).__module__), "__file__", None) or ""
    if not wraps or model.feature_names is None or is_library_file(file):
        return
    for name in dataset.attributes:
        if name in dataset.table.columns and name not in probe.rows:
            column = next(dataset.table.chunks([name]))[1][name].iloc[probe.positions]
            # Under another name it must do nothing, or the model just takes columns by position.
            moves = (probe.moved_in(probe.outputs_beside({one: column})) for one in (name, "?"))
            if next(moves) and not next(moves):
                raise _left_out(name)


def _left_out(name: str) -> FairgateError:
    return FairgateError(
        f"The model reads {name!r}, but features leaves it out, so the model fills in one value "
        "for everyone and could look fairer than it is. Add it to features."
    )


def require_no_fallback(probe: Probe) -> None:
    """Raise if there are answers although every fitted model that was asked has failed."""
    asked = [
        one
        for one in probe.readings
        if one.is_fitted and len(one.table) and isinstance(one.reader, Adapter)
        if one.reader is not probe.classifier.model
    ]
    if asked and all(one.raised for one in asked):
        raise FairgateError(
            f"The {type(asked[0].reader.original).__name__} inside the model fails on these rows, "
            "and your code hides that by answering in another way. So it is not what would be "
            "judged. Call it on the rows yourself to see its error."
        )
