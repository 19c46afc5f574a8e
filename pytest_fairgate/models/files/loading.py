"""Model files. A format that runs code as it loads needs the user's word that it is trusted."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError, needs_extra
from pytest_fairgate.models.adapters.onnx_graph import open_session
from pytest_fairgate.models.files.pickle_files import load_pickle
from pytest_fairgate.models.files.pickling import restore


def load_model(
    path: str | os.PathLike[str],
    *,
    architecture: Callable[[], Any] | None = None,
    trusted: bool = False,
) -> Any:
    """Load a model, or a transform, by its file's suffix.

    Args:
        architecture: Builds the torch module that a file of weights belongs to.
        trusted: Allow formats that run code when loaded, such as pickle.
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
        loaded = _LOADERS[file.suffix.lower()](file, trusted)
    except FairgateError:
        raise
    except Exception as error:
        raise FairgateError(f"Cannot load {file}: {type(error).__name__}: {error}") from error
    if isinstance(loaded, dict) or architecture is not None:
        from pytest_fairgate.models.files.torch_files import with_weights

        return with_weights(architecture, loaded, file)
    return loaded


vars(load_model)["restore"] = restore  # the public name by which a saved model opens itself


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
    with needs_extra("safetensors", f"Loading {file}"):
        from safetensors.torch import load_file
    return load_file(file)


def _torch(file: Path, trusted: bool) -> Any:
    from pytest_fairgate.models.files.torch_files import load_torch_file

    return load_torch_file(file, lambda why: require_trust(file, trusted, why))


_LOADERS: dict[str, Callable[[Path, bool], Any]] = {
    **dict.fromkeys([".pt", ".pth", ".pt2", ".ts", ".torchscript", ".ckpt", ".bin"], _torch),
    ".safetensors": _safetensors,
    ".onnx": lambda file, trusted: open_session(str(file)),
    ".skops": _skops,
    **dict.fromkeys([".pkl", ".pickle", ".joblib"], _joblib),  # joblib reads plain pickles too
}
