"""Opening any pickle or joblib file, whether it is a saved model, holds one, or neither.

This is the one place that touches joblib's private names.
"""

import pickle
import struct
import zlib
from pathlib import Path
from threading import RLock
from traceback import extract_tb
from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.files.format_1 import Migrating
from pytest_fairgate.models.files.pickling import DAMAGED
from pytest_fairgate.models.files.stable_names import is_ours

_swapping = RLock()


def load_pickle(file: Path) -> Any:
    """What `file` holds. The caller has checked that it is trusted."""
    try:
        return _load(file)
    except (EOFError, pickle.UnpicklingError, struct.error, zlib.error) as error:
        raise FairgateError(f"Cannot load {file}: {DAMAGED}") from error
    except LookupError as error:
        # How the unpickler meets a missing or unknown byte, unless the model's own code raised it.
        if extract_tb(error.__traceback__)[-1].filename != pickle.__file__:
            raise
        raise FairgateError(f"Cannot load {file}: {DAMAGED}") from error
    except FairgateError as error:
        raise FairgateError(f"Cannot load {file}: {error}") from error


def _load(file: Path) -> Any:
    import joblib

    try:
        return joblib.load(file)  # which reads plain pickles too
    except ModuleNotFoundError as error:
        # Format 1 states no version, but each of its files names modules that are gone.
        if not is_ours(error.name):
            raise
    return _load_format_1(file)


def _load_format_1(file: Path) -> Any:
    """Through joblib, which knows its own compression and arrays but takes no unpickler."""
    from joblib import load, numpy_pickle

    with _swapping:
        usual = numpy_pickle.NumpyUnpickler
        migrating = type("Unpickler", (Migrating, usual), {})

        def unpickler(name: str, *arguments: Any, **options: Any) -> Any:
            if name != str(file):  # another thread's
                return usual(name, *arguments, **options)
            numpy_pickle.NumpyUnpickler = usual
            return migrating(name, *arguments, **options)

        numpy_pickle.NumpyUnpickler = unpickler
        try:
            return load(file)
        finally:
            numpy_pickle.NumpyUnpickler = usual
