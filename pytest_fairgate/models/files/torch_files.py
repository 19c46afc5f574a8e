"""The files that torch writes: weights, whole modules, TorchScript and exported programs."""

import inspect
import io
import json
import pickle
import re
import warnings
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from pytest_fairgate.errors import FairgateError, listing

_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
# What an exported program may hold without being unpickled or linked.
_PLAIN_MEMBER = re.compile(
    r"(models/.*\.json|data/(weights|constants)/(.*_config\.json|weight_\d+|tensor_\d+)"
    r"|archive_format|archive_version|byteorder|version|\.data/.*|extra/.*)"
)
# Sizes are stored as expressions that torch evaluates; this is all that a genuine one needs.
_SIZE_WORD = re.compile(
    r"Symbol\('\w+'|\b[A-Z]\w*\(|\b(positive|nonnegative|integer)=True|[-\d(), ]"
)


def load_torch_file(file: Path, require_trust: Callable[[str], None]) -> Any:
    """A module or a dict of weights. The content, not the suffix, tells the format."""
    members = _members(file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about torch's plans, which the user cannot act on here
        if "archive_format" in members:
            if not _is_plain_program(file):
                require_trust("is an exported program with pickled or compiled parts")
            return program_module(torch.export.load(file))
        if "constants.pkl" in members:
            return torch.jit.load(file, map_location="cpu")
        try:
            return torch.load(file, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            require_trust("holds more than weights, so it is a pickle")
            return torch.load(file, map_location="cpu", weights_only=False)


def program_module(program: Any) -> Any:
    """An exported program as a module that takes any number of rows, if its graph can."""
    module = program.module(check_guards=False)  # the guards are Python source from the file
    module.validate_inputs = False  # which would insist on the example's number of rows
    return module


def _members(file: Path) -> dict[str, str]:
    """The full names in a zip archive, by their names below its one top folder."""
    if not zipfile.is_zipfile(file):
        return {}
    with zipfile.ZipFile(file) as archive:
        return {name.partition("/")[2]: name for name in archive.namelist()}


def _is_plain_program(file: Path) -> bool:
    """torch.export.load falls back to pickle without asking, so each part is checked first."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = member.filename.partition("/")[2]
            if name.startswith("data/sample_inputs/"):
                try:
                    if member.file_size:
                        torch.load(io.BytesIO(archive.read(member)), weights_only=True)
                except pickle.UnpicklingError:
                    return False
            elif not _PLAIN_MEMBER.fullmatch(name) or (
                name.endswith(".json") and not _is_plain_json(archive.read(member))
            ):
                return False
    return True


def _is_plain_json(content: bytes) -> bool:
    verdicts = []

    def judge(entry: dict[str, Any]) -> None:
        leftover = _SIZE_WORD.sub("", str(entry.get("expr_str", "")))
        verdicts.append(not entry.get("use_pickle") and not leftover)

    json.loads(content, object_hook=judge)
    return all(verdicts)


def with_weights(
    architecture: Any, weights: Mapping[str, Any], file: Path, require_trust: Callable[[str], None]
) -> Any:
    """A module built by `architecture`, with every one of its weights from `weights`."""
    try:
        with torch.random.fork_rng(devices=[]):
            if "pytorch-lightning_version" in weights and _is_lightning_class(architecture):
                return _from_lightning(architecture, weights, file, require_trust)
            module = architecture if isinstance(architecture, torch.nn.Module) else architecture()
        for key in _CHECKPOINT_KEYS:
            if isinstance(weights.get(key), Mapping):
                _require_one_set(weights, key, file)
                weights = weights[key]
        module.load_state_dict(weights)
    except (RuntimeError, TypeError, AttributeError, ValueError) as error:
        raise FairgateError(
            f"The weights in {file} cannot be put into the architecture, which must be a class or "
            "function that builds the same module without arguments, or a Lightning class whose "
            f"arguments were saved. {error}"
        ) from error
    return module


def _require_one_set(checkpoint: Mapping[str, Any], key: str, file: Path) -> None:
    """Training often stores an average of the weights, or the best ones, beside the last."""
    own = {name: one for name, one in checkpoint[key].items() if isinstance(one, torch.Tensor)}

    def is_rival(part: Any) -> bool:
        if not isinstance(part, Mapping):
            return False
        # torch's AveragedModel puts "module." before each name.
        theirs = {str(name).removeprefix("module."): one for name, one in part.items()}
        pairs: list[tuple[Any, Any]] = [(x, theirs.get(k)) for k, x in own.items() if x.ndim > 1]
        if pairs and all(getattr(other, "shape", None) == one.shape for one, other in pairs):
            return not all(one.equal(other) for one, other in pairs)
        return any(map(is_rival, part.values()))

    if rivals := [name for name, part in checkpoint.items() if is_rival(part)]:
        raise FairgateError(
            f"{file} holds different weights under {listing([key, *rivals])}, and nothing says "
            "which are deployed. Save those alone, or name a function that loads them."
        )


def _is_lightning_class(architecture: Any) -> bool:
    return isinstance(architecture, type) and hasattr(architecture, "load_from_checkpoint")


def _from_lightning(
    kind: Any, checkpoint: Mapping[str, Any], file: Path, require_trust: Callable[[str], None]
) -> Any:
    """Lightning knows how the arguments were saved, and calls the class's own hooks."""
    if "_instantiator" in checkpoint.get("hyper_parameters", {}):
        require_trust("names a function that builds its model")
    # The file has been opened already: as plain weights, or else because it is trusted.
    asks = "weights_only" in inspect.signature(kind.load_from_checkpoint).parameters
    options = {"weights_only": False} if asks else {}
    return kind.load_from_checkpoint(file, map_location="cpu", **options)
