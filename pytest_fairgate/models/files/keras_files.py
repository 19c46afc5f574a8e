"""Keras's `.keras` archive."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError


def load_keras(file: Path, require_trust: Callable[[str], None]) -> Any:
    """In Keras's safe mode, unless the file needs more and is trusted."""
    try:
        import keras
    except ModuleNotFoundError as error:
        if error.name == "keras":
            raise
        raise FairgateError(
            f"Loading {file} needs a backend for Keras, and {error.name} is not installed. Install "
            "it, or set KERAS_BACKEND to the one that you have: tensorflow, jax or torch."
        ) from error
    try:
        return keras.saving.load_model(file, safe_mode=True)
    except (ValueError, TypeError) as error:
        if "safe_mode" not in str(error):
            raise
    require_trust("holds a Python lambda")
    return keras.saving.load_model(file, safe_mode=False)
