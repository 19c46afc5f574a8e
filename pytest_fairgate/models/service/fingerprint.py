"""A digest of a function's source, which says for how long its answers may be kept.

The source takes in the user's own functions that it calls, and the constants that they read, such
as a prompt. It leaves out whatever can change while it runs, such as a client or a log.
"""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum, EnumType
from functools import cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from string import Template
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from pytest_fairgate.models.bytecode import assigned_in, instructions, names_in
from pytest_fairgate.models.service.late_imports import as_written, late_imports
from pytest_fairgate.privacy import is_library_file

_CONSTANTS = (str, bytes, Number, type(None), np.generic, PurePath, range, date, time, timedelta)
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "__setstate__", "model_post_init")
_SETTER = "="  # before a property's name, which makes it no name that code can mention


def fingerprint(function: Any, version: Any) -> str:
    """The same in any process, and wherever in a file the function stands."""
    reader = _Reader(function)
    assigned = _assigned_by_a_call(reader.functions)
    parts = [part for name, part in reader.parts if name not in assigned]
    return hashlib.sha256(repr((version, parts)).encode()).hexdigest()


class _Reader:
    def __init__(self, function: Any) -> None:
        self.parts: list[tuple[str | None, str]] = []  # a constant has its name
        self.functions: list[tuple[str | None, CodeType]] = []  # with the name that leads to each
        self._files: set[Path] = set()
        self._seen: dict[int, Any] = {}
        self._homes: set[str] = set()  # the user's project may be installed like any library
        self._read(None, function, called=True)

    def _read(
        self, name: str | None, value: Any, *, called: bool = False, via: str | None = None
    ) -> None:
        via = name or via
        if (text := _as_constant(value)) is not None:
            self.parts.append((name, text))
            return
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            if called and not isinstance(value, partial):
                self._homes.add(_package(value))
            if isinstance(value, tuple):
                for one in value:
                    self._read(name, one, via=via)
            for key, part in self._inside(value, called, via):
                self._read(key, part, called=called and key is None and callable(part), via=via)
        if isinstance(value, FunctionType) and self._is_users(value):
            self.functions.append((via, value.__code__))

    def _inside(
        self, value: Any, called: bool, via: str | None
    ) -> Iterator[tuple[str | None, Any]]:
        if isinstance(value, partial):
            yield None, value.func
            yield from (("", one) for one in value.args)
            yield from value.keywords.items()
        elif isinstance(value, MethodType):
            yield from ((None, value.__func__), ("", value.__self__))
        elif isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
            yield None, value.__wrapped__
        elif isinstance(value, property):
            yield from (("", value.fget), (f"{_SETTER}{via}", value.fset))
        elif isinstance(value, cached_property):
            yield "", value.func
        elif isinstance(value, FunctionType):
            yield from self._in_function(value)
        elif isinstance(value, type):
            for kind in filter(self._is_users, value.__mro__):
                members = vars(kind).items()
                yield from ((key, one) for key, one in members if key[:2] != "__" or callable(one))
            if isinstance(value, EnumType):
                yield from value.__members__.items()
        elif not isinstance(value, ModuleType) and (called or self._is_users(type(value))):
            yield from (("", type(value).__qualname__), ("", type(value)))
            yield from _attributes(value)

    def _in_function(self, function: FunctionType) -> Iterator[tuple[str | None, Any]]:
        if wrapped := getattr(function, "__wrapped__", None):
            yield None, wrapped
        if not self._is_users(function):
            return
        code = function.__code__
        yield "", instructions(code)
        yield from (("", one) for one in function.__defaults__ or ())
        yield from (function.__kwdefaults__ or {}).items()
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell that is not filled yet
                cells[name] = cell.cell_contents
        yield from cells.items()
        scope, names = function.__globals__, names_in(code)
        yield from late_imports(code, scope.get("__package__"), self._homes, self._files)
        near = [*cells.values(), *(scope.get(name) for name in names)]
        for one in (scope, *map(vars, self._modules(near, names))):
            for name in (name for name in names if name in one and name[:2] != "__"):
                is_container = isinstance(one[name], list | dict | set | np.ndarray)
                yield name, as_written(name, one) if is_container else one[name]

    def _modules(self, near: list[Any], names: list[str]) -> list[ModuleType]:
        """The user's among `near`, and those that `names` lead to from them."""
        found: list[ModuleType] = []
        while near:
            one = near.pop(0)
            if isinstance(one, ModuleType) and one not in found and self._is_users(one):
                found.append(one)
                near += map(vars(one).get, names)
        return found

    def _is_users(self, value: Any) -> bool:
        file = value.__code__.co_filename if isinstance(value, FunctionType) else _file_of(value)
        if not file:  # a notebook's, or a module that was imported and then forgotten
            return _package(value) not in sys.stdlib_module_names
        return not is_library_file(file) or _package(value) in self._homes


def _package(value: Any) -> str:
    is_module = isinstance(value, ModuleType)
    return str(value.__name__ if is_module else getattr(value, "__module__", "")).partition(".")[0]


def _as_constant(value: Any) -> str | None:
    """The whole of a value that cannot change; None for any other."""
    if isinstance(value, _CONSTANTS):
        return repr(value)
    if isinstance(value, Template):
        return repr(value.template)
    if isinstance(value, re.Pattern):  # whose own repr is cut short
        return repr((value.pattern, value.flags))
    if isinstance(value, Enum) and is_library_file(_file_of(type(value))):
        return f"{type(value).__qualname__}.{value.name}"
    if type(value) in (tuple, frozenset):
        texts = [text for one in value if (text := _as_constant(one)) is not None]
        if len(texts) == len(value):
            return repr(texts if isinstance(value, tuple) else sorted(texts))
    return None


def _file_of(value: Any) -> str:
    return getattr(inspect.getmodule(value), "__file__", None) or ""


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    members = {key: one for kind in type(value).__mro__[::-1] for key, one in vars(kind).items()}
    for key, one in getattr(value, "__dict__", {}).items():
        if not isinstance(members.get(key), cached_property):  # which the first call fills in
            yield key, one
    for key, slot in members.items():
        if isinstance(slot, MemberDescriptorType) and key[:2] != "__":
            with suppress(AttributeError):  # a slot that is not filled yet
                yield key, slot.__get__(value)


def _assigned_by_a_call(functions: Iterable[tuple[str | None, CodeType]]) -> set[str]:
    """What only seems constant, as a count of calls does. What only other code sets is constant."""
    waiting = [(via, code) for via, code in functions if code.co_name not in _CONSTRUCTORS]
    assigned: set[str] = set()
    # Python calls the special methods without a mention.
    used = {None, *(via for via, _ in waiting if via and via[:2] == "__")} - {*_CONSTRUCTORS}
    while reached := [code for via, code in waiting if via in used]:
        waiting = [(via, code) for via, code in waiting if via not in used]
        for code in reached:
            assigned |= assigned_in(code)
            arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            used.update(names_in(code), code.co_freevars, arguments)
        used.update(_SETTER + name for name in assigned)
    return assigned
