"""Writing a model in its own library's format, which opens without this package."""

import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pytest_fairgate.errors import FairgateError, listing, needs_extra
from pytest_fairgate.models.libraries import is_instance


class Format(NamedTuple):
    """`keeps_classes` says whether the file holds the names of an estimator's classes."""

    suffixes: tuple[str, ...]
    suits: Callable[[Any], bool]
    write: Callable[[Any, str], object]
    keeps_classes: bool = True


def _of(module: str, *names: str) -> Callable[[Any], bool]:
    return lambda model: any(is_instance(model, module, name) for name in names)


def _is_whole_in_xgboosts_file(model: Any) -> bool:
    """The file forgets a number that stands for missing values, and then decides otherwise."""
    missing = getattr(model, "missing", None)
    return _of("xgboost", "Booster", "XGBModel")(model) and (missing is None or math.isnan(missing))


def _is_module(model: Any) -> bool:
    return is_instance(model, "torch.nn", "Module") and not is_instance(model, "keras", "Model")


def _write_skops(model: Any, file: str) -> None:
    with needs_extra("skops", "Saving a .skops file"):
        from skops.io import dump
    dump(model, file)


def _write_safetensors(module: Any, file: str) -> None:
    with needs_extra("safetensors", "Saving a .safetensors file"):
        from safetensors.torch import save_file
    save_file({name: one.contiguous().clone() for name, one in module.state_dict().items()}, file)


def _write_joblib(model: Any, file: str) -> None:
    import joblib

    joblib.dump(model, file)


# The first that suits a model is the one to suggest.
FORMATS = (
    Format((".json", ".ubj"), _is_whole_in_xgboosts_file, lambda m, f: m.save_model(f), False),
    Format(
        (".txt",),
        _of("lightgbm", "Booster", "LGBMModel"),
        lambda model, file: getattr(model, "booster_", model).save_model(file),
        keeps_classes=False,
    ),
    Format((".cbm",), _of("catboost", "CatBoost"), lambda model, file: model.save_model(file)),
    Format((".keras",), _of("keras", "Model"), lambda model, file: model.save(file)),
    Format(
        (".pt", ".pth", ".ts", ".torchscript"),
        _of("torch.jit", "ScriptModule"),
        lambda m, f: m.save(f),
    ),
    Format(
        (".pt", ".pth", ".bin"),
        _is_module,
        lambda m, f: sys.modules["torch"].save(m.state_dict(), f),
    ),
    Format((".safetensors",), _is_module, _write_safetensors),
    Format((".joblib",), lambda _: True, _write_joblib),
    Format((".skops",), _of("sklearn.base", "BaseEstimator"), _write_skops),
)


def formats_for(model: Any) -> dict[str, Format]:
    """By suffix, the formats that suit `model`."""
    suiting = [(suffix, one) for one in FORMATS if one.suits(model) for suffix in one.suffixes]
    return {suffix: next(one for own, one in suiting if own == suffix) for suffix, _ in suiting}


def deployed(model: Any) -> Any:
    """What decides for `model`: of a search over settings, the estimator that it chose."""
    return getattr(model, "best_estimator_", model)


def format_of(model: Any, name: str) -> Format:
    """The format of a file called `name`, if that can hold `model`."""
    suffix, formats = Path(name).suffix.lower(), formats_for(model)
    if suffix not in formats:
        raise FairgateError(
            f"A {type(model).__name__} cannot be saved as {name}. End the name in one of "
            f"{listing([*formats, '.pkl'])}."
        )
    return formats[suffix]


def native_bytes(model: Any, name: str) -> bytes:
    """The content of a file called `name` that holds `model`."""
    write = format_of(model, name).write
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"model{Path(name).suffix.lower()}"
        try:
            write(model, str(file))
        except FairgateError:
            raise
        except Exception as error:
            raise FairgateError(
                f"Cannot save {name} ({type(error).__name__}: {error}). A .pkl file can hold more, "
                "such as a lambda, but needs pytest-fairgate to open."
            ) from error
        return file.read_bytes()


def usual_suffix(model: Any) -> str:
    """That of the model's own library if its file keeps the classes' names, or there are none."""
    named = getattr(model, "classes_", None) is not None and list(model.classes_) != [0, 1]
    return next(key for key, one in formats_for(model).items() if one.keeps_classes or not named)
