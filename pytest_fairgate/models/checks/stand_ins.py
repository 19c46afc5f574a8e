"""Code around a model that answers for it, or fills in a column for it, without a word."""

from functools import partial

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.synonyms import OTHER_NAMES
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.checks.controlled import is_moved_only_by
from pytest_fairgate.models.checks.probe import Probe

_MOST_NAMES = 2


def constant_notes(probe: Probe, dataset: Dataset) -> list[str]:
    """For each attribute that a fitted model is given as a constant, which may be meant."""
    return [
        f"the model is given one value of {name} for everyone"
        for name in _varying(probe, dataset)
        if max(_values_given(probe, name), default=2) < 2
    ]


def require_nothing_withheld(probe: Probe, dataset: Dataset) -> None:
    """Raise if the model reads a protected column when it is there, and `features` leaves it out.

    A model is only ever shown such a column if something in it bears the column's name.
    """
    withheld = [name for name in _varying(probe, dataset) if name not in probe.rows]
    if not withheld:
        return
    texts = probe.texts.union(probe.lacking)
    for name in withheld:
        if _values_given(probe, name) or any(_stands_for(one, name, probe) for one in texts):
            column = next(dataset.table.chunks([name]))[1][name]
            column = column.iloc[probe.positions[: len(probe.rows)]]
            if _is_read(probe, name, column):
                raise FairgateError(
                    f"The model reads {name!r}, but features leaves it out, so the model fills in "
                    "one value for everyone and could look fairer than it is. Add it to features. "
                    "If the model never gets it in use, drop it again in a transform."
                )


def require_own_names(probe: Probe, dataset: Dataset) -> None:
    """Raise if the model ignores a protected column, and reads it under a name that it holds."""
    for name in (name for name in _varying(probe, dataset) if name in probe.rows):
        words = words_of(name)
        words |= {OTHER_NAMES[word] for word in words & OTHER_NAMES.keys()}
        others = sorted(
            one for one in probe.texts if one.lower() in words and one not in probe.rows
        )
        for other in others[:_MOST_NAMES] if others and probe.ignores(name) else ():
            if _is_read(probe, other, probe.rows[name]):
                raise FairgateError(
                    f"The model is blind to {name!r}, and reads that column as {other!r}. So it "
                    "could look fairer than it is. Give it the name that it had in training."
                )


def _is_read(probe: Probe, name: str, column: Column) -> bool:
    """Under another name it must do nothing, or the model just takes columns by position.

    A wrapper's scores may be its inner model's, and its decisions not.
    """
    model = probe.classifier.model
    runners = [None, model.predict] if model.scores and model.predict else [None]
    given: tuple[dict[str, Column], ...] = {name: column}, {}, {"?": column}
    return any(
        is_moved_only_by(*(partial(probe.outputs_beside, one, runner) for one in given))
        for runner in runners
    )


def _varying(probe: Probe, dataset: Dataset) -> list[str]:
    """The attributes that are columns, and have several values among the probe's rows."""
    return [
        name
        for name, attribute in dataset.attributes.items()
        if name in dataset.table.columns and len(set(attribute.codes[probe.positions])) > 1
    ]


def _values_given(probe: Probe, name: str) -> list[int]:
    """For each column that a fitted model gets for `name`, how many values it has."""
    return [
        column.nunique()
        for one, table in probe.whole_tables
        for label, column in table.items()
        if one.is_fitted and _stands_for(label, name, probe)
    ]


def _stands_for(label: object, name: str, probe: Probe) -> bool:
    """Whether `label` is the column's own name or that of one of its dummies."""
    return label == name or (str(label).startswith(f"{name}_") and label not in probe.rows)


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
