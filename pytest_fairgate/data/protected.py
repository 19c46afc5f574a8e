"""How a user describes a protected attribute."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from typing import Any

from pytest_fairgate.data.swap import require_parallel
from pytest_fairgate.errors import FairgateError, require_known


def as_list(value: Any) -> list[Any]:
    """One value or several, as a list of plain Python values."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several else [value]


@dataclass(frozen=True)
class Protected:
    """A protected attribute and the way its values form groups; by default, one per value.

    Args:
        name: The column; with `one_hot`, any name for the block of columns.
        privileged: A value or a list of values, compared with all the others pooled.
        cuts: Upper ends of bands of a numeric column: `[30]` gives ≤30 and >30.
        one_hot: Columns of 0 and 1 that together encode the attribute.
        reference: The group that the others are compared with, in every gap and ratio.
        probabilities: For each group, the column that holds a row's probability of being in it.
            `name` is then any name.
        swap: For each text column, a list of words for each group. A counterfactual replaces each
            word by the one at the same place in the other group's list. If there is no column
            `name`, a row's group is that of its words.

    Raises:
        FairgateError: An argument has the wrong form, or two cannot be used together.

    Example:
        >>> rows = {"age": [20, 30, 40, 50], "offer": [1, 1, 1, 0]}
        >>> age = Protected("age", cuts=[30])
        >>> audit = Audit.from_predictions(rows, prediction="offer", protected=age, favorable=1)
        >>> audit.spd("age").groups["rate"].to_dict()
        {'≤30': 1.0, '>30': 0.5}
    """

    name: str
    _: KW_ONLY
    privileged: Any = None
    cuts: Sequence[float] | None = None
    one_hot: Sequence[str] | None = None
    reference: Any = None
    probabilities: Mapping[Any, str] | None = None
    swap: Mapping[str, Mapping[Any, Sequence[str]]] | None = None

    def __post_init__(self) -> None:
        if self.cuts is not None:
            cuts = as_list(self.cuts)
            if not cuts or not all(isinstance(cut, Real) and math.isfinite(cut) for cut in cuts):
                raise FairgateError(
                    f"The cuts of {self.name!r} must be a list of numbers, not {self.cuts!r}."
                )
            object.__setattr__(self, "cuts", tuple(sorted(set(cuts))))
        if self.one_hot is not None:
            columns = as_list(self.one_hot)
            if not columns or len(set(columns)) < len(columns) or self.cuts is not None:
                raise FairgateError(
                    f"The one_hot of {self.name!r} must list distinct columns, and takes no cuts."
                )
            object.__setattr__(self, "one_hot", tuple(columns))
        if self.privileged is not None and not as_list(self.privileged):
            raise FairgateError(f"The privileged list of {self.name!r} is empty; name a value.")
        if self.probabilities is not None:
            self._check_probabilities(self.probabilities)
        if self.swap is not None:
            self._check_swap(self.swap)

    def _check_swap(self, swap: Any) -> None:
        if any(one is not None for one in (self.cuts, self.one_hot, self.probabilities)):
            raise FairgateError(
                f"{self.name!r} has swap, so it takes no cuts, one_hot or probabilities. Give it "
                "one column that names each row's group, or none."
            )
        for lists in swap.values() if isinstance(swap, Mapping) and swap else [None]:
            require_parallel(lists)
        copied = {
            column: {group: tuple(words) for group, words in lists.items()}
            for column, lists in swap.items()
        }
        object.__setattr__(self, "swap", copied)

    def _check_probabilities(self, columns: Any) -> None:
        names = list(columns.values()) if isinstance(columns, Mapping) else []
        if not all(isinstance(name, str | int) for name in names) or not (
            2 <= len(names) == len(set(names))
        ):
            raise FairgateError(
                f"The probabilities of {self.name!r} must name a column of its own for each of "
                "two or more groups, as in {'White': 'p_white', 'Black': 'p_black'}."
            )
        if any(one is not None for one in (self.privileged, self.cuts, self.one_hot)):
            raise FairgateError(
                f"{self.name!r} is given as probabilities, so it takes no privileged, cuts or "
                "one_hot. To compare the groups with one of them, give a reference."
            )
        object.__setattr__(self, "probabilities", dict(columns))

    def __getstate__(self) -> dict[str, Any]:
        """What a saved model holds: always the first fields, and later ones only if given."""
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None or name in ("privileged", "cuts", "one_hot")
        }

    @property
    def columns(self) -> list[str]:
        """The columns that hold the attribute. With `swap`, the table need not have them."""
        return list(self.one_hot or (self.probabilities or {}).values() or [self.name])

    @property
    def required_columns(self) -> list[str]:
        """The columns that the table must have: `columns` or, with `swap`, those of the texts."""
        return list(self.swap or self.columns)


def as_protected(given: Any) -> list[Protected]:
    """Read `protected=`: names, `Protected` objects or tables of their arguments."""
    attributes = [_one_attribute(entry) for entry in as_list(given) if entry is not None]
    if not attributes:
        raise FairgateError("protected is empty; name at least one column, such as ['sex'].")
    names = [attribute.name for attribute in attributes]
    for name in names:
        if names.count(name) > 1:
            raise FairgateError(f"The attribute {name!r} is in protected twice; keep one.")
    return attributes


def _one_attribute(entry: Any) -> Protected:
    if isinstance(entry, Protected):
        return entry
    if not isinstance(entry, Mapping):
        return Protected(entry)
    for key in entry:
        require_known("key of a protected attribute", key, [f.name for f in fields(Protected)])
    if "name" not in entry:
        raise FairgateError(f"The protected attribute {dict(entry)!r} needs a name.")
    return Protected(**entry)
