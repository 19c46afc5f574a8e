"""Cut-offs: the ways in which scores become decisions. Light, as configuration needs it."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, NamedTuple

from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError

ABOVE_MEDIAN = "above-median"
SELECT_FORMS = f"{{'share': 0.3}}, {{'top': 5}} or {ABOVE_MEDIAN!r}"
_WANTED = {
    "share": "a number above 0 and below 1, such as 0.3 for 30%",
    "top": "a whole number of places, from 1 up",
}


class Cut(NamedTuple):
    """One value of `threshold`, or one way to `select`."""

    kind: Literal["threshold", "share", "top", "above-median"]
    value: float = 0.5

    @property
    def selects(self) -> bool:
        """Whether a row's decision depends on the other rows' scores."""
        return self.kind != "threshold"

    def __str__(self) -> str:
        return self.kind if self.kind == ABOVE_MEDIAN else f"{self.kind} {self.value:.12g}"


def read_cuts(threshold: Any, select: Any) -> tuple[Cut, ...]:
    """The cut-offs that these two settings describe; none if the model decides for itself."""
    if select is None:
        values = [] if threshold is None else as_list(threshold)
        return tuple(Cut("threshold", value) for value in dict.fromkeys(values))
    if threshold is not None:
        raise FairgateError(
            "threshold and select each say who gets the favourable decision. Keep one of them."
        )
    if select == ABOVE_MEDIAN:
        return (Cut("above-median"),)
    if not isinstance(select, Mapping) or len(select) != 1 or not select.keys() <= _WANTED.keys():
        raise FairgateError(f"select must be one of {SELECT_FORMS}.")
    [(kind, given)] = select.items()
    values = as_list(given)
    if not values or not all(_is_allowed(kind, value) for value in values):
        raise FairgateError(f"The {kind} of select must be {_WANTED[kind]}, or a list of those.")
    return tuple(Cut(kind, value) for value in dict.fromkeys(values))


def _is_allowed(kind: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        return False
    number = float(value)
    return 0 < number < 1 if kind == "share" else number >= 1 and number.is_integer()
