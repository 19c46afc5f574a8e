"""Taking any object apart, one level at a time, to see what it holds."""

import gc
import hashlib
import pickle
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.models.adapters.registry import adapter_of
from pytest_fairgate.models.bytecode import names_in
from pytest_fairgate.models.nested import as_array
from pytest_fairgate.privacy import is_library_file

Parts = Iterable[tuple[Any, Any]]

PLAIN = frozenset([type(None), bool, int, float, complex, str, bytes])
# Objects of these packages are plumbing, or change with each call. Neither is the model.
_NOT_THE_MODEL = (
    *"_io _pytest _random _thread concurrent logging random socket threading weakref".split(),
    "numpy.random",
)


def opened(value: Any, homes: Collection[str]) -> tuple[Any, Parts]:
    """A summary of `value` itself, and its parts by name.

    Code counts as a part if it is the user's: outside every library, or in a package of `homes`.
    """
    return _summary(value) or _code(value, homes) or _object(value)


def _summary(value: Any) -> tuple[Any, Parts] | None:
    """For arrays, tables and containers."""
    if hasattr(type(value), "detach") and hasattr(type(value), "untyped_storage"):  # a tensor
        dense = value.detach().cpu()
        value = as_array(dense.dequantize() if dense.is_quantized else dense.to_dense())
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.shape, [("cells", value.ravel().tolist())]
        fields = [value[name] for name in value.dtype.names or ()] or [value]  # without padding
        return (value.shape, value.dtype.str, *map(hashed, fields)), ()
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        labels = value.columns.tolist() if isinstance(value, pd.DataFrame) else None
        with suppress(TypeError):  # cells that are lists or images
            return hashed(pd.util.hash_pandas_object(value).to_numpy()), [("columns", labels)]
    if isinstance(value, set | frozenset):
        return hashed(repr(sorted(map(repr, value)))), ()
    if isinstance(value, list | tuple | deque):
        if PLAIN.issuperset(map(type, value)):
            return hashed(repr(list(value))), ()
        return len(value), enumerate(value)
    if isinstance(value, dict) and type(value).__module__ in ("builtins", "collections"):
        if len(value) > 100:
            return "mapping", [("keys", list(value)), ("values", list(value.values()))]
        keys = [key if type(key) in PLAIN else at for at, key in enumerate(value)]
        return repr(keys), zip(keys, value.values(), strict=True)
    return None


def _code(value: Any, homes: Collection[str]) -> tuple[Any, Parts] | None:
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
        return _name(value), _function_parts(value, homes)
    return None


def _function_parts(function: FunctionType, homes: Collection[str]) -> Iterator[tuple[Any, Any]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a cell that is not filled yet
            yield ("closure", name), cell.cell_contents
    if is_library_file(code.co_filename) and package(function.__module__) not in homes:
        return
    yield from (("code", code), ("defaults", (function.__defaults__, function.__kwdefaults__)))
    yield "attributes", vars(function)
    names = names_in(code)
    scopes: list[tuple[tuple[str, ...], dict[str, Any]]] = [((), function.__globals__)]
    imported = {name: sys.modules[name] for name in names if _is_users(sys.modules.get(name))}
    scopes.append((("import",), imported))  # by a statement inside the function
    for prefix, scope in scopes:  # it grows, since `module.WEIGHTS` is a global too
        for name in filter(scope.__contains__, names):
            value = scope[name]
            yield (*prefix, name), value
            if isinstance(value, ModuleType) and _is_users(value) and len(prefix) < 3:
                scopes.append(((*prefix, name), vars(value)))


def _object(value: Any) -> tuple[Any, Parts]:
    kind = type(value)
    if f"{kind.__module__}.".startswith(tuple(f"{name}." for name in _NOT_THE_MODEL)):
        return _name(kind), ()
    adapter = adapter_of(value)
    contents = adapter and adapter.contents()
    if contents is None and hasattr(kind, "cache_info"):  # under `functools.cache`
        # It has no way to list what it keeps, but the garbage collector knows.
        contents = [one for one in gc.get_referents(value) if type(one) is not object]
    if contents is None:
        contents = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        if isinstance(contents, tuple):  # its last two parts iterate over a container's items
            contents = (*contents[1:3], *(part and list(part) for part in contents[3:5]))
            # What a class leaves out of its pickles, such as a session, may be the model itself.
            if _is_users(sys.modules.get(getattr(kind.__getstate__, "__module__", None) or "")):
                contents += (getattr(value, "__dict__", None),)
    return "object", [("class", kind), ("contents", contents)]


def _class_parts(kind: type) -> Iterator[tuple[Any, Any]]:
    for base in kind.__mro__:
        if _is_users(sys.modules.get(base.__module__)):
            for name, member in vars(base).items():
                special = name.startswith(("__", "_abc_")) and not isinstance(member, FunctionType)
                if not special and not hasattr(member, "__objclass__"):
                    yield (base.__qualname__, name), member


def _is_users(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return not is_library_file(file) if file else getattr(module, "__name__", "") == "__main__"


def package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _name(value: Any) -> str:
    """Without the module's own path, so that moving code does not change a model."""
    return f"{package(value.__module__)}:{value.__qualname__}"


def hashed(content: Any) -> str:
    if isinstance(content, np.ndarray):
        content = np.ascontiguousarray(content).reshape(-1).view(np.uint8)
    elif isinstance(content, str):
        content = content.encode(errors="replace")
    return hashlib.sha256(content).hexdigest()
