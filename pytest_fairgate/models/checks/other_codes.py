"""A model that ignores a protected column may only know it in other words, codes or units.

A model treats a value that it does not know like any nonsense. So if the table's own value is no
more to it than nonsense, while another way of saying the same moves it, it is blind.
"""

from collections.abc import Collection, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, differing

NONSENSE = "qzxv"
_SYNONYMS = (("M", "Male", "Man"), ("F", "Female", "Woman"), ("Y", "Yes"), ("N", "No"))
_FEWEST_ROWS = 10
_TURNS = 3
_FAR = 1_000_000
_MANY_ROWS = 0.15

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
            _try_other_forms(probe, attribute.unpooled or attribute)
            _try_other_range(probe, attribute)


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
                "column as in training."
            )


def _attempts(attribute: Attribute, values: list[Any]) -> Iterator[_Attempt]:
    """Neighbouring rows try different forms, so that a few batches try them all."""

    def in_turn(choices: list[list[Any]], turn: int = 0) -> list[Any]:
        return [options[(at + turn) % len(options)] for at, options in enumerate(choices)]

    groups = attribute.groups
    if attribute.observed is None and all(isinstance(group, str) for group in groups):
        choices = [_other_spellings(one) if isinstance(one, str) else [one] for one in values]
        yield from ((in_turn(choices, turn), NONSENSE) for turn in range(_TURNS))
        if len(groups) == 2:
            yield in_turn([[0, 1, 2]] * len(values)), NONSENSE
    elif attribute.observed is None and len(groups) == 2:
        words = [*map(str, groups), "Male", "Female", "M", "F", "male", "female"]
        yield from ((in_turn([words] * len(values), turn), NONSENSE) for turn in range(2))
        yield in_turn([[code for code in (0, 1, 2) if code not in groups]] * len(values)), 97


def _other_spellings(value: str) -> list[str]:
    bare = value.strip()
    words = next((one for one in _SYNONYMS if bare.capitalize() in one), (bare.title(), bare))
    forms = [form for word in words for form in (word, word.lower())]
    return [one for one in dict.fromkeys([*forms, bare.upper(), f" {bare}"]) if one != value] or [
        value
    ]


def _try_other_range(probe: Probe, attribute: Attribute) -> None:
    """Trees that were trained on other codes or units have all their splits far from the values.

    A split just outside them, as between minors and adults, is no sign of that. A rule that
    someone wrote may lie anywhere, so only fitted models are tried.
    """
    name, values = attribute.name, attribute.targets[attribute.name].tolist()
    if not all(isinstance(value, Real) for value in values) or not probe.is_fitted_on(name):
        return
    low, high = min(values), max(values)
    below = low / 3 if low > 3 else 2 * low - high
    above = high / 3 if high < -3 else 2 * high - low

    def share_moved(first: list[Any], second: list[Any]) -> float:
        one, other = (
            probe.outputs_with({name: pd.Series(np.resize(choices, len(probe.rows)))})
            for choices in (first, second)
        )
        return 0 if one is None or other is None else differing(one, other, slack=0).mean()

    near = [low, high] if len(values) == 2 else [below, above]
    model, outputs = probe.classifier.model, probe.outputs
    has_fractions = outputs is not None and outputs.dtype.kind == "f" and (outputs % 1).any()
    if has_fractions or (model.scores and model.predict):
        reacts = share_moved([-_FAR, _FAR], near) > 0
    else:  # decisions hide a slight effect, which a value so far out would magnify
        step = 1 if len(values) == 2 else abs(below) + 3
        reacts = share_moved([near[0] - step, near[1] + step], near) > _MANY_ROWS
    if reacts and not share_moved([low, high], [high, low]):
        raise FairgateError(
            f"The model is blind to {name!r}: it treats all of the column's values alike, but "
            "reacts to values far outside their range. So it was trained on other codes or units, "
            "and could look fairer than it is. Code the column as in training, and give the "
            "transform that was used then, once."
        )
