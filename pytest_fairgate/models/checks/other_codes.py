"""A model that ignores a protected column may only know it in other words or codes.

A model treats a value that it does not know like any nonsense. So if the table's own value is no
more to it than nonsense, while another way of saying the same moves it, it is blind.
"""

import re
from collections.abc import Collection, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.synonyms import OTHER_NAMES, SYNONYMS
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.other_units import require_known_range
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, differing

NONSENSE = "qzxv"
_FEWEST_ROWS = 4
_TURNS = 3
_MOST_LACKING = 50  # sparse records, such as counts of words, lack thousands of keys

_Text = str | bytes  # ARFF files and Parquet's binary columns are read as bytes
_Attempt = tuple[list[Any], Any]  # a value for each row, and nonsense of the same type


def require_known_codes(probe: Probe, dataset: Dataset, stated: Collection[str]) -> None:
    """Raise if the model ignores a protected value, yet would heed it in another form."""
    attributes = [
        one
        for one in dataset.attributes.values()
        if one.name in probe.rows and one.name not in stated
    ]
    if len(attributes) > 1:  # they share the rows that can be spared
        probe = probe.first(max(_FEWEST_ROWS, PROBE_ROWS // len(attributes)))
    for attribute in attributes:
        # Other models are sent unusual values only once there is a reason to.
        if probe.classifier.model.reads_text or probe.ignores(attribute.name):
            _try_plain_values(probe, attribute.name)
            _try_other_forms(probe, attribute.unpooled or attribute)
            require_known_range(probe, attribute.name, attribute.targets[attribute.name].tolist())
            _try_other_names(probe, attribute.name)
            if attribute.observed is None:
                _try_untransformed(probe, attribute.name)


def require_known_spellings(probe: Probe, protected: Collection[str]) -> None:
    """Raise if another feature reaches the model as one value, but not if it is spelt otherwise."""
    constant = {
        name
        for one, table in probe.whole_tables
        for name, column in table.items()
        if one.is_fitted and name in probe.rows and name not in protected
        if not is_numeric(probe.rows[name]) and is_numeric(column) and column.nunique() == 1
    }
    for name in (name for name in probe.rows if name in constant):
        values = probe.rows[name].tolist()
        if not all(isinstance(one, _Text) for one in probe.rows[name].dropna()):
            continue
        for turn in range(_TURNS):
            tried = pd.Series(_respelt(values, turn))
            if probe.moved_in(probe.outputs_with({name: tried})) and probe.same_for(
                {name: pd.Series([NONSENSE] * len(values))}
            ):
                raise FairgateError(
                    f"{name!r} reaches the model as one value for everyone, but not if it is "
                    "spelt in another way. So the model is blind to it, and could look fairer "
                    "than it is. Spell the column as in training."
                )


def _try_plain_values(probe: Probe, name: str) -> None:
    """`get_dummies(drop_first=True)` drops the first category, whichever training dropped."""
    column = probe.rows[name]
    if isinstance(column.dtype, pd.CategoricalDtype) and probe.moved_in(
        probe.outputs_with({name: pd.Series(column.tolist())})
    ):
        raise FairgateError(
            f"The model is blind to {name!r} as a category, but not to the same values in a plain "
            "column. So it could look fairer than it is. Give the column the type, and the order "
            "of categories, that it had in training."
        )


def _try_other_forms(probe: Probe, attribute: Attribute) -> None:
    name, column = attribute.name, probe.rows[attribute.name].astype(object)

    def moved_by(values: list[Any]) -> Array:
        outputs = probe.outputs_with({name: pd.Series(values)})
        if outputs is None or probe.outputs is None:
            return np.zeros(len(values), dtype=bool)
        return differing(probe.outputs, outputs)

    heeded: dict[Any, Array] = {}  # whether each row's own value is more to it than nonsense
    for tried, nonsense in _attempts(attribute, column.tolist()):
        if not (moved := moved_by(tried)).any():
            continue
        if nonsense not in heeded:
            refused = probe.outputs_with({name: pd.Series([nonsense] * 2)}, rows=2) is None
            telling = column if refused else column[moved_by([nonsense] * len(column))]
            heeded[nonsense] = column.isin(telling).to_numpy() | column.isna().to_numpy()
        if (blind := moved & ~heeded[nonsense]).any():
            at = int(blind.argmax())
            raise FairgateError(
                f"The model is blind to {name!r}: it treats {column.iloc[at]!r} like any unknown "
                f"value, but it knows {tried[at]!r}. So it could look fairer than it is. Spell the "
                "column as in training, and use no code that depends on the batch, as "
                "pandas.factorize's does. If it is right as it is, give a transform that raises "
                "an error for values that the column cannot have."
            )


def _try_other_names(probe: Probe, name: str) -> None:
    """Code that fills in a column which it cannot find ignores the one that is there."""

    def moved_by(names: set[str]) -> bool:
        return probe.moved_in(probe.outputs_beside(dict.fromkeys(names, probe.rows[name])))

    words = {str(name), OTHER_NAMES.get(str(name).lower(), str(name))}
    names = {form(word) for word in words for form in (str.lower, str.title, str.upper)}
    if not is_numeric(probe.rows[name]):  # a number would move any column that it was put in
        names.update(probe.lacking[:_MOST_LACKING])
    names -= set(probe.rows.columns)
    if moved_by(names) and not moved_by({NONSENSE}):
        known = [one for one in sorted(names) if moved_by({one})]
        raise FairgateError(
            f"The model is blind to {name!r}, and reads that column as {listing(known or names)}. "
            "So it could look fairer than it is. Give it the name that it had in training."
        )


def _try_untransformed(probe: Probe, name: str) -> None:
    """A model that encodes a column itself knows none of its values once they are encoded."""
    table, raw = probe.transformed, probe.rows[name].tolist()
    if table is None or name not in table or table[name].tolist() == raw:
        return

    def moved_by(values: list[Any]) -> bool:
        return probe.moved_in(probe.outputs_handed({name: pd.Series(values)}))

    encoded = table[name].drop_duplicates().tolist()
    if len(encoded) > 1 and moved_by(raw) and not any(moved_by([x] * len(raw)) for x in encoded):
        raise FairgateError(
            f"The model is blind to what transform makes of {name!r}, but it knows the column as "
            "the table has it. So it could look fairer than it is. The model encodes that column "
            "itself, so leave it as it is in transform."
        )


def _attempts(attribute: Attribute, values: list[Any]) -> Iterator[_Attempt]:
    """Neighbouring rows try different forms, so that a few batches try them all."""
    groups: list[Any] = attribute.groups
    if attribute.observed is None and all(isinstance(group, _Text) for group in groups):
        yield from ((_respelt(values, turn), NONSENSE) for turn in range(_TURNS))
        if len(groups) == 2:
            yield _in_turn([[0, 1, 2]] * len(values)), NONSENSE
    elif attribute.observed is None and all(isinstance(group, Real) for group in groups):
        # A dummy's name is made from the value as it prints, and 1, 1.0 and True print differently.
        filled = [groups[0] if pd.isna(one) else one for one in values]
        for kind in (int, float, bool):
            if type(filled[0]) is not kind and all(kind(group) == group for group in groups):
                yield list(map(kind, filled)), 97
        if len(groups) > 2:
            return
        words = [
            *map(str, groups),
            *(form for one in SYNONYMS for form in (*one[:2], one[1].lower())),
        ]
        yield from ((_in_turn([words] * len(values), 5 * turn), NONSENSE) for turn in range(_TURNS))
        yield _in_turn([[code for code in (0, 1, 2) if code not in groups]] * len(values)), 97


def _in_turn(choices: list[list[Any]], turn: int = 0) -> list[Any]:
    return [options[(at + turn) % len(options)] for at, options in enumerate(choices)]


def _respelt(values: list[Any], turn: int) -> list[Any]:
    choices = [_other_spellings(one) if isinstance(one, _Text) else [one] for one in values]
    return _in_turn(choices, turn)


def _other_spellings(value: _Text) -> list[_Text]:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    bare = text.strip().strip("'\"")
    words = next((one for one in SYNONYMS if bare.capitalize() in one), (bare.title(), bare))
    forms = [form for word in words for form in (word, word.lower())]
    if len(parts := re.split(r"[ _-]+|(?<=[a-z])(?=[A-Z])", bare)) > 1:
        forms += [mark.join(parts).title() for mark in " -"] + ["_".join(parts).lower()]
        forms.append("".join(map(str.title, parts)))
    return [one for one in dict.fromkeys([*forms, bare.upper(), f" {bare}"]) if one != value] or [
        value
    ]
