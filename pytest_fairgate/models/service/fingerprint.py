"""A digest of a function's source, which says for how long its answers may be kept.

The source takes in the user's own functions that it calls, and the constants that they read, such
as a prompt. It leaves out whatever can change while it runs, such as a client or a log.
"""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pytest_fairgate.privacy import is_library_file

_CONSTANTS = (str, bytes, bool, int, float, type(None))
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def fingerprint(function: Any, version: Any) -> str:
    """The same in any process, and wherever in a file the function stands."""
    reader = _Reader(function)
    parts = [part for name, part in reader.parts if name not in reader.assigned]
    return hashlib.sha256(repr((version, parts)).encode()).hexdigest()


class _Reader:
    def __init__(self, function: Any) -> None:
        self.parts: list[tuple[str | None, str]] = []  # a constant has its name
        self.assigned: set[str] = set()  # what only seems constant, as a count of calls does
        self._seen: dict[int, Any] = {}
        self._homes: set[str] = set()  # the user's project may be installed like any library
        self._read(None, function, called=True)

    def _read(self, name: str | None, value: Any, *, called: bool = False) -> None:
        if _is_constant(value):
            self.parts.append((name, repr(value)))
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            if called and not isinstance(value, partial):
                self._homes.add(_package(value))
            for part_name, part in self._inside(value, called):
                self._read(part_name, part, called=called and part_name is None and callable(part))

    def _inside(self, value: Any, called: bool) -> Iterator[tuple[str | None, Any]]:
        if isinstance(value, partial):
            yield None, value.func
            yield from (("", one) for one in value.args)
            yield from value.keywords.items()
        elif isinstance(value, MethodType):
            yield from ((None, value.__func__), ("", value.__self__))
        elif isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
            yield None, value.__wrapped__
        elif isinstance(value, FunctionType):
            yield from self._in_function(value)
        elif isinstance(value, type):
            for kind in filter(self._is_users, value.__mro__):
                members = vars(kind).items()
                yield from ((key, one) for key, one in members if key[:2] != "__" or callable(one))
        elif not isinstance(value, ModuleType) and (called or self._is_users(type(value))):
            yield from (("", type(value).__qualname__), ("", type(value)))
            yield from getattr(value, "__dict__", {}).items()

    def _in_function(self, function: FunctionType) -> Iterator[tuple[str | None, Any]]:
        if wrapped := getattr(function, "__wrapped__", None):
            yield None, wrapped
        if not self._is_users(function):
            return
        code = function.__code__
        self.assigned |= set() if code.co_name == "__init__" else _assigned_in(code)
        yield "", _instructions(code)
        yield from (("", one) for one in function.__defaults__ or ())
        yield from (function.__kwdefaults__ or {}).items()
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell that is not filled yet
                yield name, cell.cell_contents
        names = sorted({name for one in _codes(code) for name in one.co_names})
        scope = function.__globals__
        near = [
            scope.get(name) or sys.modules.get(name) for name in names if _is_module(scope, name)
        ]
        for one in (scope, *(vars(module) for module in near if self._is_users(module))):
            yield from ((name, one[name]) for name in names if name in one and name[:2] != "__")

    def _is_users(self, value: Any) -> bool:
        if isinstance(value, FunctionType):
            file: str | None = value.__code__.co_filename
        else:
            file = getattr(inspect.getmodule(value), "__file__", None)
        if file is None:  # a notebook's, or a module that was imported and then forgotten
            return _package(value) not in sys.stdlib_module_names
        return not is_library_file(file) or _package(value) in self._homes


def _is_module(scope: dict[str, Any], name: str) -> bool:
    return isinstance(scope.get(name, sys.modules.get(name)), ModuleType)


def _package(value: Any) -> str:
    is_module = isinstance(value, ModuleType)
    return str(value.__name__ if is_module else getattr(value, "__module__", "")).partition(".")[0]


def _is_constant(value: Any) -> bool:
    return isinstance(value, _CONSTANTS) or (type(value) is tuple and all(map(_is_constant, value)))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        yield from _codes(inner) if isinstance(inner, CodeType) else ()


@cache
def _assigned_in(code: CodeType) -> frozenset[str]:
    steps = ((one, step) for one in _codes(code) for step in dis.get_instructions(one))
    return frozenset(
        step.argval
        for one, step in steps
        if step.opname in _STORES and step.argval not in one.co_cellvars
    )


@cache
def _instructions(code: CodeType) -> str:
    """Not the file's text, which may have been edited since it was imported."""
    constants = [
        _instructions(one)
        if isinstance(one, CodeType)
        else sorted(map(repr, one))  # a set's order differs from one process to the next
        if isinstance(one, frozenset)
        else one
        for one in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))
