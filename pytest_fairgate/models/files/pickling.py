"""Pickling a model with whatever is inside it: lambdas, ONNX sessions and TorchScript."""

import io
import pickle
from typing import Any

import cloudpickle

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.registry import adapter_of


def pickled(model: Any) -> bytes:
    """Loaded once before it is returned, so that a file that cannot be opened is never shipped."""
    content = io.BytesIO()
    try:
        _Pickler(content).dump(model)
        pickle.loads(content.getvalue())
    except Exception as error:
        raise FairgateError(
            f"The model or its transform cannot be pickled ({type(error).__name__}: {error}). If "
            "it was exported, mitigate the Python model that it came from. Otherwise call it from "
            "a function of an importable module, and audit that."
        ) from error
    return content.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        adapter = adapter_of(value)
        return (adapter and adapter.reduced()) or super().reducer_override(value)
