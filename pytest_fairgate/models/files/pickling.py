"""The format of a saved model.

The file is a pickle of one call, `pytest_fairgate.restore_model(version, checksum, content)`, so
that any reader of pickles opens it. `content` is a second pickle, which holds the model with all
that is inside it (lambdas, ONNX sessions, TorchScript) and calls our classes by their stable names.
"""

import io
import operator
import pickle
import zlib
from collections.abc import Callable
from pkgutil import resolve_name
from types import FunctionType, MethodType
from typing import Any

import cloudpickle

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.registry import adapter_of
from pytest_fairgate.models.files.stable_names import PACKAGE, is_ours, name_of, named

FORMAT_VERSION = 2
DAMAGED = "It is damaged or cut short. Copy it again, or save the model again."
_PROTOCOL = 5  # fixed, so that a later Python writes what an earlier one reads


def pickled(model: Any) -> bytes:
    """Loaded once before it is returned, so that a file that cannot be opened is never shipped."""
    stream = io.BytesIO()
    try:
        _Pickler(stream, _PROTOCOL).dump(model)
        content = stream.getvalue()
        arguments = FORMAT_VERSION, zlib.crc32(content), content
        restore_model(*arguments)
    except Exception as error:
        raise FairgateError(
            f"The model or its transform cannot be pickled ({type(error).__name__}: {error}). If "
            "it was exported, mitigate the Python model that it came from. Otherwise call it from "
            "a function of an importable module, and audit that."
        ) from error
    return pickle.dumps(_public_call(f"{PACKAGE}:restore_model", *arguments), _PROTOCOL)


def restore_model(version: int, *parts: Any) -> Any:
    """The model in a saved file. Whatever a later format holds, its version comes first."""
    if version > FORMAT_VERSION:
        raise FairgateError(
            f"The saved model has format {version}, and this pytest-fairgate reads up to "
            f"{FORMAT_VERSION}. Upgrade pytest-fairgate."
        )
    checksum, content = parts
    if zlib.crc32(content) != checksum:  # a changed weight would load, and decide otherwise
        raise FairgateError(DAMAGED)
    return _Unpickler(io.BytesIO(content)).load()


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _public_call(name: str, *arguments: Any) -> _Call:
    """By itself, pickle would name a function by the module that defines it."""
    return _Call(operator.call, _Call(resolve_name, name), *arguments)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def persistent_id(self, value: Any) -> str | None:
        if not isinstance(value, type | FunctionType) or not is_ours(value.__module__):
            return None
        if name := name_of(value):
            return name
        raise pickle.PicklingError(f"{PACKAGE}'s {value.__qualname__} has no stable name")

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, MethodType) and is_ours(value.__module__):
            return getattr, (value.__self__, value.__name__)
        adapter = adapter_of(value)
        return (adapter and adapter.reduced()) or super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: Any) -> Any:
        return named(name)
