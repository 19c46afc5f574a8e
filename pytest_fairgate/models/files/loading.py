"""Model files. A format that runs code as it loads needs the user's word that it is trusted."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError, needs_extra
from pytest_fairgate.models.adapters.onnx_graph import open_session
from pytest_fairgate.models.files.boosters import load_catboost, load_lightgbm, load_xgboost
from pytest_fairgate.models.files.keras_files import load_keras
from pytest_fairgate.models.files.pickle_files import load_pickle

# The extra that installs each library which a file, or a pickle inside it, may need.
_EXTRAS = {
    **{name: name for name in ("torch", "xgboost", "lightgbm", "catboost", "keras", "lightning")},
    "pytorch_lightning": "lightning",
    "transformers": "huggingface",
}


def load_model(
    path: str | os.PathLike[str],
    *,
    architecture: Callable[[], Any] | None = None,
    trusted: bool = False,
) -> Any:
    """Load a model, or a transform, in the format that its file's suffix names.

    Args:
        path: A file of torch (`.pt`, `.pth`, `.pt2`, `.ts`, `.torchscript`, `.ckpt`, `.bin`,
            `.safetensors`), ONNX (`.onnx`), Keras (`.keras`), XGBoost (`.json`, `.ubj`), LightGBM
            (`.txt`), CatBoost (`.cbm`) or skops (`.skops`), or a pickle (`.pkl`, `.pickle`,
            `.joblib`).
        architecture: Builds the torch module that a file of weights belongs to. For a
            Lightning checkpoint it is the class, which is given the saved hyper-parameters.
        trusted: Allow formats that can run any code when loaded, such as pickle. Set it only if you
            know where the file came from.

    Returns:
        The model or the transform, ready to be given to `Audit`.

    Raises:
        FairgateError: The file is missing, unreadable or of an unknown kind, its library is not
            installed, it needs `trusted`, or `architecture` is missing or does not fit it.

    Example:
        >>> import joblib
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> _ = joblib.dump(DecisionTreeClassifier().fit([[1], [3]], ["no", "yes"]), "tree.joblib")
        >>> load_model("tree.joblib", trusted=True).predict([[3]]).tolist()
        ['yes']
        >>> load_model("tree.joblib")
        Traceback (most recent call last):
        pytest_fairgate.errors.FairgateError: tree.joblib is a pickle, which can run any code ...
    """
    file = Path(path)
    if file.suffix.lower() not in _LOADERS:
        raise FairgateError(
            f"{file.name!r} is neither a model file ({', '.join(_LOADERS)}) nor, in configuration, "
            "a 'package.module:attribute' with a colon."
        )
    if not file.is_file():
        raise FairgateError(f"There is no model file at {file.absolute()}. Check the path.")
    try:
        with _naming_extras(file):
            loaded = _LOADERS[file.suffix.lower()](file, trusted)
    except FairgateError:
        raise
    except Exception as error:
        raise FairgateError(f"Cannot load {file}: {type(error).__name__}: {error}") from error
    if architecture is None and isinstance(loaded, dict):
        raise FairgateError(
            f"{file} holds only weights. Name the class or function that builds the module, as in "
            'architecture = "myproject.models:Net".'
        )
    if architecture is None:
        return loaded
    if not isinstance(loaded, Mapping):
        raise FairgateError(f"{file} holds a whole model, so leave architecture out.")
    with _naming_extras(file):
        from pytest_fairgate.models.files.torch_files import with_weights
    return with_weights(architecture, loaded, file, partial(require_trust, file, trusted))


@contextmanager
def _naming_extras(file: Path) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        with needs_extra(extra, f"Loading {file}") if extra else nullcontext():
            raise


def require_trust(file: Path, trusted: bool, why: str) -> None:
    if trusted is not True:
        raise FairgateError(
            f"{file} {why}, which can run any code when loaded. If you know where it came from, "
            "add `trusted = true` to the audit's configuration, or call "
            "load_model(path, trusted=True)."
        )


def _joblib(file: Path, trusted: bool) -> Any:
    require_trust(file, trusted, "is a pickle")
    return load_pickle(file)


def _skops(file: Path, trusted: bool) -> Any:
    with needs_extra("skops", f"Loading {file}"):
        from skops import io
    foreign = io.get_untrusted_types(file=file)
    if foreign:
        require_trust(file, trusted, f"refers to {', '.join(foreign)}")
    return io.load(file, trusted=foreign)


def _safetensors(file: Path, trusted: bool) -> Any:
    with needs_extra("torch", f"Loading {file}"):
        import torch  # noqa: F401
    with needs_extra("safetensors", f"Loading {file}"):
        from safetensors.torch import load_file
    return load_file(file)


def _torch(file: Path, trusted: bool) -> Any:
    from pytest_fairgate.models.files.torch_files import load_torch_file

    return load_torch_file(file, partial(require_trust, file, trusted))


_LOADERS: dict[str, Callable[[Path, bool], Any]] = {
    **dict.fromkeys([".pt", ".pth", ".pt2", ".ts", ".torchscript", ".ckpt", ".bin"], _torch),
    ".safetensors": _safetensors,
    ".onnx": lambda file, trusted: open_session(str(file)),
    ".keras": lambda file, trusted: load_keras(file, partial(require_trust, file, trusted)),
    **dict.fromkeys([".json", ".ubj"], lambda file, trusted: load_xgboost(file)),
    ".txt": lambda file, trusted: load_lightgbm(file),
    ".cbm": lambda file, trusted: load_catboost(file),
    ".skops": _skops,
    **dict.fromkeys([".pkl", ".pickle", ".joblib"], _joblib),  # joblib reads plain pickles too
}
