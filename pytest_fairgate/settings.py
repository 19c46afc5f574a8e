"""Every option of an audit, described once. Free of heavy imports, as configuration needs it.

The configuration keys, the report's settings and the baseline's digests all come from `Settings`.
To add an option, add a field here and an argument to `Audit`, and honour it where it applies.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from pytest_fairgate.data.cuts import SELECT_FORMS, Cut, read_cuts
from pytest_fairgate.data.protected import Protected, as_list, as_protected
from pytest_fairgate.errors import FairgateError, unknown
from pytest_fairgate.validation import Wanted, fields_of, validated

EXPLAINERS = ["occlusion", "hsic-lasso"]


def plain(value: Any) -> Any:
    """`value` in the types that TOML has: NumPy's numbers and arrays become Python's own."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {plain(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(part) for part in value]
    return float(value) if isinstance(value, Fraction) else value


def _as_given(value: Any) -> Any:
    return value


def _as_printed(value: Any) -> Any:
    """A float32's 0.2 as 0.2, and not as the slightly larger number that it holds."""
    printed = isinstance(value, Real) and not isinstance(value, Rational)
    return float(str(value)) if printed else plain(value)


def _unless_a_column(value: Any) -> Any:
    """A column given in place of a list would have its rows' values shown as cut-offs."""
    return value if hasattr(value, "iloc") else plain(value)


@dataclass(frozen=True)
class Option:
    """In `Annotated`: how a setting is treated, where that is not as usual.

    Attributes:
        only_for: The kind of audit that has a use for it, unless both have.
        configured_as: Its type in pyproject.toml, if that is not its field's.
        read: Turns what a Python caller gave into the field's type.
        reported: Whether a report lists it among the settings.
        watched: Whether the baseline keeps a digest of it, to point out a change.
    """

    only_for: Literal["model", "recorded"] | None = None
    configured_as: Any = None
    read: Callable[[Any], Any] = plain
    reported: bool = True
    watched: bool = True


# Most of these are not reported or watched as settings because they have a place of their own.
_COLUMN = Option(configured_as=str, read=_as_given, reported=False)
_FURTHER_COLUMN = Option(configured_as=str, read=_as_given)
_DECISIONS = Option("recorded", str, _as_given, reported=False, watched=False)
_OBJECT = Option("model", str, _as_given, reported=False, watched=False)
_PROTECTED = Option(None, list | str | dict, as_protected, reported=False, watched=False)
_FAVORABLE = Option(None, str | int | float | bool | list, as_list, reported=False)
_FEATURES = Option("model", list, as_list, reported=False, watched=False)

if TYPE_CHECKING:
    _Column = str | None
else:  # pandas also allows numbers and tuples as the names of columns
    _Column = Annotated[Hashable | None, Wanted("the name of a column")]


class Settings(Struct, frozen=True, kw_only=True):
    """An audit's arguments, but for its model and data. `Audit` says what each means."""

    protected: Annotated[tuple[Any, ...], Wanted("a column's name, or a list of them"), _PROTECTED]
    favorable: Annotated[
        tuple[Any, ...],
        Meta(min_length=1),
        Wanted("the class that is good for the person, or a list of them"),
        _FAVORABLE,
    ]
    label: Annotated[_Column, _COLUMN] = None
    weight: Annotated[_Column, _COLUMN] = None
    classes: Annotated[tuple[Any, ...] | None, Option(read=as_list)] = None
    threshold: Annotated[
        float | Annotated[tuple[float, ...], Meta(min_length=1)] | None,
        Wanted("a number, or a list of numbers"),
        Option(read=_unless_a_column, reported=False),
    ] = None
    task: Literal["classification", "regression"] | None = None
    select: Annotated[str | dict[str, Any] | None, Wanted(f"one of {SELECT_FORMS}")] = None
    query: Annotated[_Column, _FURTHER_COLUMN] = None
    within: Annotated[_Column, _FURTHER_COLUMN] = None
    adjust_for: Annotated[_Column, _FURTHER_COLUMN] = None
    per_class: bool = False
    count: Annotated[_Column, _FURTHER_COLUMN] = None
    missing: Literal["group", "drop"] = "group"
    min_group_size: Annotated[
        Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0, lt=1)],
        Wanted("a count of rows, or a share of them below 1"),
        Option(read=_as_printed),
    ] = 0
    decide: Annotated[
        Literal["estimate", "proven-unfair", "proven-fair"], Option(watched=False)
    ] = "estimate"
    allow_constant: Annotated[bool, Option(watched=False)] = False
    name: Annotated[str | None, Option(read=str, reported=False, watched=False)] = None

    prediction: Annotated[_Column, _DECISIONS] = None
    score: Annotated[_Column, _DECISIONS] = None

    features: Annotated[tuple[Any, ...] | None, _FEATURES] = None
    transform: Annotated[Any, _OBJECT] = None
    output: Annotated[
        Literal["logits", "probabilities", "scores", "labels"] | None,
        Option("model", reported=False),
    ] = None
    tolerance: Annotated[
        Annotated[float, Meta(ge=0, le=1e300)] | None,
        Wanted("a number from 0 up"),
        Option("model", read=_as_printed),
    ] = None
    train: Annotated[Any, _OBJECT] = None
    fit: Annotated[
        Callable[..., Any] | None,
        Wanted("a function (model_copy, rows, weights, seed) -> model"),
        _OBJECT,
    ] = None
    explainer: Annotated[Any, Option("model", str, _as_given, watched=False)] = "occlusion"
    top_k: Annotated[
        int, Meta(ge=1), Wanted("a count of features"), Option("model", watched=False)
    ] = 1
    top_ratio: Annotated[
        float,
        Meta(gt=0, lt=1),  # at 1 every row would be among the best, and REF 0 for any model
        Wanted("a share above 0 and below 1, such as 0.2"),
        Option("model", read=_as_printed, watched=False),
    ] = 0.2

    def __post_init__(self) -> None:
        named = isinstance(self.explainer, str) and self.explainer in EXPLAINERS
        if not named and not callable(self.explainer):
            raise FairgateError(
                f"{unknown('explainer', self.explainer, EXPLAINERS)} Or give a function from "
                "rows to an importance for each row and feature."
            )
        if any(cut.selects for cut in self.cuts) and self.per_class:
            raise FairgateError(
                "select decides only who gets the favourable decision, so there are no classes "
                "for per_class to take in turn. Remove one of them."
            )
        if self.within is not None and self.within == self.adjust_for:
            raise FairgateError(
                f"within and adjust_for both name {self.within!r}, and inside one of its strata "
                "there is nothing to adjust for. Remove one of them."
            )

    @property
    def cuts(self) -> tuple[Cut, ...]:
        """The cut-offs that `threshold` or `select` give."""
        return read_cuts(self.threshold, self.select)

    def reported(self) -> dict[str, str]:
        """The settings that a report lists, as text; each protected attribute's come last."""
        values = {name: getattr(self, name) for name, how in OPTIONS.items() if how.reported}
        for attribute in self.protected:
            for name in Protected.__dataclass_fields__:
                if name != "name":
                    values[f"{name} of {attribute.name}"] = getattr(attribute, name)
        return {name: as_text(value) for name, value in values.items() if value is not None}

    def watched(self) -> dict[str, Any]:
        """The settings that change what is measured, where they are not at their defaults."""
        values = {name: plain(getattr(self, name)) for name, how in OPTIONS.items() if how.watched}
        values["favorable"] = sorted(values["favorable"], key=str)  # their order means nothing
        defaults = fields_of(Settings)
        values = {name: value for name, value in values.items() if value != defaults[name].default}
        return values | {
            f"{name} of {attribute.name}": plain(value)
            for attribute in self.protected
            for name in ("reference", "probabilities", "swap")
            if (value := getattr(attribute, name)) is not None
        }


OPTIONS = {
    name: next((part for part in get_args(field.type) if isinstance(part, Option)), Option())
    for name, field in fields_of(Settings).items()
}


def read_settings(arguments: Mapping[str, Any]) -> Settings:
    """The settings that a Python caller's `arguments` describe.

    Raises:
        FairgateError: An argument is of the wrong type, or out of range.
    """
    return validated(
        {
            name: None if value is None else OPTIONS[name].read(value)
            for name, value in arguments.items()
        },
        Settings,
    )


def as_text(value: Any) -> str:
    """A setting's value as a report shows it; a function by its name."""
    if callable(value):
        return str(getattr(value, "__name__", type(value).__name__))
    value = plain(value)
    if isinstance(value, dict):
        return "; ".join(f"{key} = {as_text(part)}" for key, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
