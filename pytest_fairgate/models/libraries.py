"""Recognising a library's objects without importing the library."""

import sys
from typing import Any

from pytest_fairgate.data.protected import as_list


def is_instance(value: Any, module: str, name: str) -> bool:
    """`isinstance` for a class that, if its module is not loaded, can have no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def listed(value: Any, attribute: str) -> list[Any] | None:
    """An optional array attribute, such as `classes_`, as a list."""
    found = getattr(value, attribute, None)
    return None if found is None else as_list(found)


def real_names(names: list[str] | None) -> list[str] | None:
    """`names`, unless they are those that LightGBM makes up for an array's columns."""
    return None if not names or names[0] == "Column_0" else names
