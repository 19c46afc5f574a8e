"""What a saved model calls each of our classes and functions, wherever the code lives.

A name is kept for good, since users' files hold it. When code moves, change only its place.
The places are text, because most of them are in layers above this one.
"""

from pkgutil import resolve_name
from typing import Any

from pytest_fairgate.errors import FairgateError

PACKAGE = "pytest_fairgate"

PLACES = {
    "mitigated-model": "pytest_fairgate.models.mitigated:MitigatedModel",
    # Deciders
    "retrained": "pytest_fairgate.models.mitigated:Retrained",
    "native": "pytest_fairgate.models.mitigated:Native",
    "base-rates": "pytest_fairgate.mitigation.post.calibrated_equalized_odds:BaseRates",
    "group-cuts": "pytest_fairgate.mitigation.deciders.cuts:GroupCuts",
    "meta-fair": "pytest_fairgate.mitigation.inprocessing.meta_fair:MetaFair",
    "mixture": "pytest_fairgate.mitigation.inprocessing.exponentiated_gradient:Mixture",
    # Their parts
    "coin": "pytest_fairgate.mitigation.deciders.membership:Coin",
    "membership": "pytest_fairgate.mitigation.deciders.membership:Membership",
    "protected": "pytest_fairgate.data.protected:Protected",
    "quantile-map": "pytest_fairgate.mitigation.pre.disparate_impact_remover:_QuantileMap",
    "scorer": "pytest_fairgate.mitigation.deciders.scoring:Scorer",
    "shift": "pytest_fairgate.mitigation.inprocessing.meta_fair:Shift",
    "summary": "pytest_fairgate.mitigation.inprocessing.meta_fair:Summary",
    # From raw rows to decisions
    "classification": "pytest_fairgate.models.task:Classification",
    "classifier": "pytest_fairgate.models.classifier:Classifier",
    "deciding-module": "pytest_fairgate.models.torch.logits:_Deciding",
    "label-rule": "pytest_fairgate.models.rule:LabelRule",
    "open-onnx": "pytest_fairgate.models.adapters.onnx_graph:open_session",
    "rule": "pytest_fairgate.models.rule:Rule",
    "torch-runner": "pytest_fairgate.models.torch.runner:TorchRunner",
    # Transforms
    "arranged": "pytest_fairgate.models.conforming:Arranged",
    "repair": "pytest_fairgate.mitigation.pre.disparate_impact_remover:Repair",
    "respelt": "pytest_fairgate.models.conforming:Respelt",
    "typed": "pytest_fairgate.models.conforming:Typed",
    # Adapters
    "estimator": "pytest_fairgate.models.adapters.estimator:EstimatorAdapter",
    "function": "pytest_fairgate.models.adapters.function:FunctionAdapter",
    "lightgbm": "pytest_fairgate.models.adapters.lightgbm_booster:LightGbmAdapter",
    "mitigated": "pytest_fairgate.models.adapters.mitigated:MitigatedAdapter",
    "onnx": "pytest_fairgate.models.adapters.onnx_session:OnnxAdapter",
    "onnx-format-1": "pytest_fairgate.models.files.format_1:RawOnnxAdapter",
    "recorded": "pytest_fairgate.models.adapters.function:RecordedAdapter",
    "service": "pytest_fairgate.models.adapters.service:ServiceAdapter",
    "torch": "pytest_fairgate.models.adapters.torch_module:TorchAdapter",
    "xgboost": "pytest_fairgate.models.adapters.xgboost_booster:XgBoostAdapter",
    # Adapters of further libraries
    "catboost": "pytest_fairgate.models.adapters.catboost_model:CatBoostAdapter",
    "fairlearn-mitigator": "pytest_fairgate.models.adapters.fairlearn_mitigators:MitigatorAdapter",
    "fairlearn-remover": (
        "pytest_fairgate.models.adapters.fairlearn_mitigators:CorrelationRemoverAdapter"
    ),
    "fairlearn-thresholds": "pytest_fairgate.models.adapters.fairlearn_thresholds:_GroupedAdapter",
    "fairlearn-ungrouped": "pytest_fairgate.models.adapters.fairlearn_thresholds:ThresholdAdapter",
    "groups-beside": "pytest_fairgate.models.adapters.fairlearn_thresholds:_beside",
    "keras": "pytest_fairgate.models.adapters.keras_model:KerasAdapter",
    "lightning": "pytest_fairgate.models.adapters.lightning_module:LightningAdapter",
    "text-pipeline": "pytest_fairgate.models.adapters.hugging_face:PipelineAdapter",
    "transformers": "pytest_fairgate.models.adapters.hugging_face:TransformersAdapter",
    # What a user's own function, which is saved with its globals, may refer to
    "error": "pytest_fairgate.errors:FairgateError",
    "load-model": "pytest_fairgate.models.files.loading:load_model",
}
_NAMES = {place: name for name, place in PLACES.items()}


def is_ours(module: str | None) -> bool:
    """Whether `module` is this package or a part of it."""
    return str(module).partition(".")[0] == PACKAGE


def name_of(code: Any) -> str | None:
    """The stable name of a class or a function, if it has one."""
    return _NAMES.get(f"{code.__module__}:{code.__qualname__}")


def named(name: str) -> Any:
    """The class or function with this stable name."""
    if name not in PLACES:
        raise FairgateError(
            f"It holds a {name!r}, which this pytest-fairgate does not know. Upgrade "
            "pytest-fairgate."
        )
    return resolve_name(PLACES[name])
