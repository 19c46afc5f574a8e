"""Pickling a model with whatever is inside it: lambdas, ONNX sessions and TorchScript."""

import io
import pickle
import sys
from pathlib import Path
from typing import Any

import cloudpickle

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.onnx import open_session
from pytest_fairgate.models.libraries import is_instance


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
        if is_instance(value, "onnxruntime", "InferenceSession"):
            return open_session, (value._model_bytes or Path(value._model_path).read_bytes(),)
        if is_instance(value, "torch.jit", "ScriptModule"):
            archive = io.BytesIO()
            sys.modules["torch"].jit.save(value, archive)
            return sys.modules["torch"].jit.load, (io.BytesIO(archive.getvalue()),)
        return super().reducer_override(value)
