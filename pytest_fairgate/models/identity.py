"""What a model holds now, so that a changed model is measured afresh and reported as changed.

Any object can be a model, so its parts are walked: attributes, weights and, for the user's own
code, the code itself with the closures and globals that it reads.
"""

import hashlib
import pickle
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.models.adapters.registry import adapter_of
from pytest_fairgate.privacy import is_library_file

Path = tuple[Any, ...]  # the way from the model to one of its parts
Parts = Iterable[tuple[Any, Any]]

_MOST_PARTS = 300_000
_PLAIN = frozenset([type(None), bool, int, float, complex, str, bytes])
# Objects of these packages are plumbing, or change with each call. Neither is the model.
_NOT_THE_MODEL = (
    *"_io _pytest _random _thread concurrent logging random socket threading weakref".split(),
    "numpy.random",
)


class Identity:
    """The digest of each part of a model, at one moment."""

    def __init__(self, *stages: Any, ignoring: Collection[Path] = frozenset()) -> None:
        """`stages` are the model and any transforms."""
        self._stages, self._ignored = stages, frozenset(ignoring)
        # The user's project may be installed like any library.
        self._homes = {_package(one.__module__) for one in stages if isinstance(one, FunctionType)}
        self._digests: dict[Path, Any] = {}
        self._tallies: set[Path] = set()  # the parts in which a model could keep count of calls
        self._is_whole = True
        self._walk()

    def after_running(self) -> "Identity":
        """The model now. Its own counters and logs, which running it has changed, are left out."""
        now = Identity(*self._stages, ignoring=self._ignored)
        moved = {path for path in now._tallies if now._digests[path] != self._digests.get(path)}
        return Identity(*self._stages, ignoring=self._ignored | moved) if moved else now

    def is_current(self) -> bool:
        """Whether the model is still as it was."""
        return Identity(*self._stages, ignoring=self._ignored)._digests == self._digests

    @property
    def digest(self) -> str | None:
        """The same in any process for the same model; None if some part could not be read."""
        if not self._is_whole:
            return None
        return hashlib.sha256(repr(list(self._digests.items())).encode()).hexdigest()

    def _walk(self) -> None:
        waiting: list[tuple[Path, Any]] = [((), self._stages)]
        seen: dict[int, tuple[Path, Any]] = {}  # holding each part keeps its id from being reused
        while waiting and len(self._digests) < _MOST_PARTS:
            path, value = waiting.pop()
            if path in self._ignored and not isinstance(value, Mapping):
                continue
            if type(value) in _PLAIN or isinstance(value, np.generic):
                long = isinstance(value, str | bytes) and len(value) > 100
                self._digests[path] = _hashed(value) if long else repr(value)
                self._tallies.update([] if long else [path])
            elif id(value) in seen:
                self._digests[path] = seen[id(value)][0]
            else:
                if not isinstance(value, tuple | frozenset):  # Python shares equal ones at will
                    seen[id(value)] = path, value
                summary, parts = self._open(value)
                if path not in self._ignored:
                    self._digests[path] = summary
                if isinstance(value, list | set | deque | Mapping):
                    self._tallies.update({path} - self._ignored)
                waiting += [((*path, key), part) for key, part in parts]
        self._is_whole &= not waiting

    def _open(self, value: Any) -> tuple[Any, Parts]:
        """A summary of `value` itself, and its parts."""
        try:
            summary, parts = _summary(value) or self._code(value) or _object(value)
            return summary, list(parts)
        except Exception:  # any object can be part of a model
            self._is_whole = False
            return _name(type(value)), getattr(value, "__dict__", {}).items()

    def _code(self, value: Any) -> tuple[Any, Parts] | None:
        if isinstance(value, MethodType):
            return "method", [("self", value.__self__), ("function", value.__func__)]
        if isinstance(value, staticmethod | classmethod):
            return "method", [("function", value.__func__)]
        if isinstance(value, property):
            return "property", [("function", value.fget)]
        if isinstance(value, ModuleType):
            return value.__name__, ()
        if isinstance(value, CodeType):
            return (value.co_code.hex(), value.co_names), enumerate(value.co_consts)
        if isinstance(value, type):
            return _name(value), _class_parts(value)
        if isinstance(value, FunctionType):
            return _name(value), self._function_parts(value)
        return None

    def _function_parts(self, function: FunctionType) -> Iterator[tuple[Any, Any]]:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell that is not filled yet
                yield ("closure", name), cell.cell_contents
        if is_library_file(code.co_filename) and _package(function.__module__) not in self._homes:
            return
        yield from (("code", code), ("defaults", (function.__defaults__, function.__kwdefaults__)))
        yield "attributes", vars(function)
        names = sorted(_names_in(code))
        scopes: list[tuple[Path, dict[str, Any]]] = [((), function.__globals__)]
        for prefix, scope in scopes:  # it grows, since `module.WEIGHTS` is a global too
            for name in filter(scope.__contains__, names):
                value = scope[name]
                yield (*prefix, name), value
                if isinstance(value, ModuleType) and _is_users(value) and len(prefix) < 3:
                    scopes.append(((*prefix, name), vars(value)))


def model_digest(*stages: Any) -> str | None:
    """A digest of all that a model and its transforms hold; None if some part cannot be read."""
    return Identity(*stages).digest


def _summary(value: Any) -> tuple[Any, Parts] | None:
    """For arrays, tables and containers."""
    if hasattr(type(value), "detach") and hasattr(type(value), "untyped_storage"):  # a tensor
        dense = value.detach().cpu()
        dense = dense.dequantize() if dense.is_quantized else dense.to_dense()
        value = (dense.float() if dense.element_size() == 2 else dense).numpy()
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.shape, [("cells", value.ravel().tolist())]
        fields = [value[name] for name in value.dtype.names or ()] or [value]  # without padding
        return (value.shape, value.dtype.str, *map(_hashed, fields)), ()
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        labels = value.columns.tolist() if isinstance(value, pd.DataFrame) else None
        with suppress(TypeError):  # cells that are lists or images
            return _hashed(pd.util.hash_pandas_object(value).to_numpy()), [("columns", labels)]
    if isinstance(value, set | frozenset):
        return _hashed(repr(sorted(map(repr, value)))), ()
    if isinstance(value, list | tuple | deque):
        if _PLAIN.issuperset(map(type, value)):
            return _hashed(repr(list(value))), ()
        return len(value), enumerate(value)
    if isinstance(value, dict) and type(value).__module__ in ("builtins", "collections"):
        if len(value) > 100:
            return "mapping", [("keys", list(value)), ("values", list(value.values()))]
        keys = [key if type(key) in _PLAIN else at for at, key in enumerate(value)]
        return repr(keys), zip(keys, value.values(), strict=True)
    return None


def _object(value: Any) -> tuple[Any, Parts]:
    kind = type(value)
    if f"{kind.__module__}.".startswith(tuple(f"{name}." for name in _NOT_THE_MODEL)):
        return _name(kind), ()
    adapter = adapter_of(value)
    contents = adapter and adapter.contents()
    if contents is None and hasattr(kind, "cache_info"):  # under `functools.cache`
        contents = value.__wrapped__
    if contents is None:
        contents = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        if isinstance(contents, tuple):  # its last two parts iterate over a container's items
            contents = (*contents[1:3], *(part and list(part) for part in contents[3:5]))
    return "object", [("class", kind), ("contents", contents)]


def _class_parts(kind: type) -> Iterator[tuple[Any, Any]]:
    for base in kind.__mro__:
        if _is_users(sys.modules.get(base.__module__)):
            for name, member in vars(base).items():
                special = name.startswith(("__", "_abc_")) and not isinstance(member, FunctionType)
                if not special and not hasattr(member, "__objclass__"):
                    yield (base.__qualname__, name), member


def _names_in(code: CodeType) -> set[str]:
    inner = (one for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _is_users(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return not is_library_file(file) if file else getattr(module, "__name__", "") == "__main__"


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _name(value: Any) -> str:
    """Without the module's own path, so that moving code does not change a model."""
    return f"{_package(value.__module__)}:{value.__qualname__}"


def _hashed(content: Any) -> str:
    if isinstance(content, np.ndarray):
        content = np.ascontiguousarray(content).reshape(-1).view(np.uint8)
    elif isinstance(content, str):
        content = content.encode(errors="replace")
    return hashlib.sha256(content).hexdigest()
