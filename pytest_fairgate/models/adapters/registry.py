"""The kinds of model, in the order in which they are tried. A new kind is a new entry."""

from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.adapters.catboost_model import CatBoostAdapter
from pytest_fairgate.models.adapters.estimator import EstimatorAdapter
from pytest_fairgate.models.adapters.fairlearn_mitigators import (
    CorrelationRemoverAdapter,
    MitigatorAdapter,
)
from pytest_fairgate.models.adapters.fairlearn_thresholds import ThresholdAdapter
from pytest_fairgate.models.adapters.function import FunctionAdapter
from pytest_fairgate.models.adapters.hugging_face import PipelineAdapter, TransformersAdapter
from pytest_fairgate.models.adapters.keras_model import KerasAdapter
from pytest_fairgate.models.adapters.lightgbm_booster import LightGbmAdapter
from pytest_fairgate.models.adapters.lightning_module import LightningAdapter
from pytest_fairgate.models.adapters.mitigated import MitigatedAdapter
from pytest_fairgate.models.adapters.onnx_session import OnnxAdapter
from pytest_fairgate.models.adapters.service import ServiceAdapter
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.adapters.xgboost_booster import XgBoostAdapter

# The particular come before the general: most models have `predict`, or can be called.
ADAPTERS: tuple[type[Adapter], ...] = (
    MitigatedAdapter,
    ServiceAdapter,
    OnnxAdapter,
    KerasAdapter,
    TransformersAdapter,
    LightningAdapter,
    TorchAdapter,
    PipelineAdapter,
    XgBoostAdapter,
    LightGbmAdapter,
    CatBoostAdapter,
    ThresholdAdapter,
    MitigatorAdapter,
    CorrelationRemoverAdapter,
    EstimatorAdapter,
    FunctionAdapter,
)


def adapter_of(value: Any) -> Adapter | None:
    """The first adapter that recognises `value`, if any does."""
    return next((kind(value) for kind in ADAPTERS if kind.recognises(value)), None)


def adapt(model: Any) -> Adapter:
    """`model` behind the common interface."""
    adapter = adapter_of(model)
    if adapter is None:
        raise FairgateError(
            f"The model is a {type(model).__name__}, which cannot make decisions. Give a torch "
            "module, an object with predict, or a function from rows to outputs."
        )
    return adapter
