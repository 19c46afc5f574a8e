"""Objects named as `module:attribute`."""

import importlib
import inspect
import re
import sys
from functools import partial, reduce
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError, unknown

_REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def make_importable(root: Path) -> None:
    for folder in (root / "src", root):
        if folder.is_dir() and str(folder) not in sys.path:
            sys.path.insert(0, str(folder))


def import_object(reference: str, root: Path) -> Any:
    """The object named by `reference`, looking first in `root` and its `src` folder."""
    if not is_reference(reference):
        raise FairgateError(f"{reference!r} must have the form 'package.module:attribute'.")
    make_importable(root)
    module, _, path = reference.partition(":")
    try:
        found = importlib.import_module(module)
    except ImportError as error:
        raise FairgateError(
            f"Cannot import {reference!r}: {error}. Modules are looked for in {root}, in its src "
            "folder and among installed packages."
        ) from error
    return reduce(_attribute, path.split("."), found)


def _attribute(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        public = [other for other in dir(owner) if not other.startswith("_")]
        raise unknown(f"attribute of {getattr(owner, '__name__', owner)},", name, public)
    return getattr(owner, name)


def resolve(reference: str, root: Path) -> Any:
    """The named object or, if it is a function that needs no arguments, its result."""
    found = import_object(reference, root)
    if isinstance(found, partial) or inspect.isroutine(inspect.unwrap(found)):
        try:
            inspect.signature(found).bind()
        except (TypeError, ValueError):
            return found
        return found()
    return found
