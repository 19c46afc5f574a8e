"""The files that XGBoost, LightGBM and CatBoost write. None of them runs code as it loads."""

import re
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError

# The first key of XGBoost's one object, as JSON or as its binary form.
_XGBOOST_START = re.compile(rb'\s*\{(\s*"|L\x00{7}\x07)learner')


def load_xgboost(file: Path) -> Any:
    """A `Booster`, whether that or an `XGBClassifier` saved it."""
    content = file.read_bytes()
    if not _XGBOOST_START.match(content):
        raise FairgateError(
            f"{file} is not an XGBoost model, which is the only kind that is read from a "
            f"{file.suffix} file. Save the model with its save_model; for CatBoost, as .cbm."
        )
    import xgboost

    return xgboost.Booster(model_file=bytearray(content))


def load_lightgbm(file: Path) -> Any:
    """A `Booster`. LightGBM ends the process on a file that is cut short or has CRLF line ends."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if not text.startswith("tree\n"):
        raise FairgateError(
            f"{file} is not a LightGBM model, which is the only kind that is read from a .txt "
            "file. Save the model with booster.save_model, or model.booster_.save_model."
        )
    if "\nend of parameters\n" not in text:
        raise FairgateError(f"{file} is a LightGBM model that was cut short. Save it again.")
    import lightgbm

    return lightgbm.Booster(model_str=text)


def load_catboost(file: Path) -> Any:
    """A `CatBoostClassifier`, unless the model has no classes."""
    import catboost

    model = catboost.CatBoost().load_model(str(file))
    classifies = len(model.classes_) or model.get_all_params()["loss_function"] == "CrossEntropy"
    return catboost.CatBoostClassifier().load_model(str(file)) if classifies else model
