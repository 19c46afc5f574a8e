"""A digest of a model, for a report's provenance."""

import hashlib
import inspect
from pathlib import Path
from typing import Any

from pytest_fairgate.models.libraries import is_instance


def model_digest(model: Any) -> str | None:
    """Of its weights and structure, or of a function's source; None if it cannot be read."""
    digest = hashlib.sha256()
    try:
        if is_instance(model, "torch.nn", "Module"):
            import torch

            digest.update(repr([type(part).__name__ for part in model.modules()]).encode())
            for name, tensor in model.state_dict().items():
                digest.update(name.encode())
                digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        elif is_instance(model, "onnxruntime", "InferenceSession"):
            digest.update(model._model_bytes or Path(model._model_path).read_bytes())
        elif inspect.isroutine(model):
            digest.update(inspect.getsource(model).encode())
        else:
            import joblib

            digest.update(joblib.hash(model, hash_name="sha1").encode())
    except Exception:  # any object can be a model, and a report without the digest is still true
        return None
    return digest.hexdigest()
