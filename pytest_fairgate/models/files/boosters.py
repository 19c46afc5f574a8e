"""The files that XGBoost, LightGBM and CatBoost write. None of them runs code as it loads."""

import re
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError

# The first key of XGBoost's one object, as JSON or as its binary form.
_XGBOOST_START = re.compile(rb'\s*\{(\s*"|L\x00{7}\x07)learner')


def load_xgboost(file: Path) -> Any:
    """A `Booster`, unless that would decide otherwise than the `XGBClassifier` that saved it."""
    content = file.read_bytes()
    if not _XGBOOST_START.match(content):
        raise FairgateError(
            f"{file} is not an XGBoost model, which is the only kind that is read from a "
            f"{file.suffix} file. Save the model with its save_model; for CatBoost, as .cbm."
        )
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(content))
    is_estimators = "classifier" in (booster.attr("scikit_learn") or "")
    if not (is_estimators and "binary:logitraw" in booster.save_config()):
        return booster
    estimator = xgboost.XGBClassifier()  # which cuts such logits at 0.5, and not at 0
    estimator.load_model(bytearray(content))
    return estimator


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
    """A classifier or a regressor. A plain `CatBoost` gives Tweedie's numbers as logarithms."""
    import catboost

    model = catboost.CatBoost().load_model(str(file))
    classifies = len(model.classes_) or model.get_all_params()["loss_function"] == "CrossEntropy"
    kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
    return kind().load_model(str(file))
