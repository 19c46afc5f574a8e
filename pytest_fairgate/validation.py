"""Checking what a user wrote against a msgspec struct, with errors in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from pytest_fairgate.errors import FairgateError, require_known, unknown

Shape = TypeVar("Shape", bound=msgspec.Struct)

_TYPE_NAMES: dict[object, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    tuple: "a list",
    dict: "a table",
}


@dataclass(frozen=True)
class Wanted:
    """In `Annotated`: how an error describes the right value, where its type does not say."""

    words: str


def validated(table: Any, shape: type[Shape], needs: str = "") -> Shape:
    """`table` as a `shape`.

    Args:
        table: The keys and values that the user gave.
        shape: The struct whose fields say which keys there are, and what each may hold.
        needs: A sentence that follows the complaint about a missing key.

    Raises:
        FairgateError: A key is unknown or missing, or a value is not of its field's type.
    """
    if not isinstance(table, Mapping):
        raise FairgateError(f"This must be a table, not {_shown(table)}.")
    fields = fields_of(shape)
    values = {}
    for key, value in table.items():
        require_known("key", key, fields)
        try:
            values[key] = msgspec.convert(value, fields[key].type)
        except msgspec.ValidationError:
            raise _refusal(key, value, fields[key].type) from None
    for key, field in fields.items():
        if field.required and key not in values:
            raise FairgateError(f"The key {key!r} is missing. {needs}".strip())
    return shape(**values)


@cache
def fields_of(shape: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    """The fields of `shape`, by name."""
    return {field.name: field for field in msgspec.structs.fields(shape)}


def _refusal(key: str, value: object, annotation: Any) -> FairgateError:
    parts = _parts(annotation)
    choices = [one for part in parts if get_origin(part) is Literal for one in get_args(part)]
    if choices and isinstance(value, str):
        return unknown(f"value of {key}", value, choices)
    said = [part.words for part in parts if isinstance(part, Wanted)]
    names = (_TYPE_NAMES.get(get_origin(part) or part) for part in parts)
    wanted = said or [*map(repr, choices), *filter(None, names)]
    return FairgateError(f"{key} must be {' or '.join(wanted)}, not {_shown(value)}.")


def _parts(annotation: Any) -> list[Any]:
    """The alternatives of a type, and whatever is annotated on them."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return [part for one in get_args(annotation) for part in _parts(one)]
    return [annotation]


def _shown(value: object) -> str:
    """A collection is only named, since a column given in place of its name holds rows' values."""
    if isinstance(value, str | int | float | NoneType):
        return repr(value)
    if isinstance(value, list) and not value:
        return "an empty list"
    return _TYPE_NAMES.get(type(value), f"a value of type {type(value).__name__}")
