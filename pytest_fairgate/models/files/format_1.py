"""The migration of format 1: version 0.1.0's plain pickles of its own objects.

Most of those objects are of today's classes, which have only moved. What wrapped the user's model
is built anew from that model, so the functions in the wrappers are read past and never run.
"""

import re
from collections.abc import Callable
from functools import cached_property, partial
from types import CodeType
from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.onnx_session import OnnxAdapter
from pytest_fairgate.models.files.stable_names import is_ours, name_of, named
from pytest_fairgate.models.runner import Runner

# From a name in format 1, where no two modules share one, to the stable name.
_KEPT = {
    "Classifier": "classifier",
    "Coin": "coin",
    "FairgateError": "error",
    "GroupCuts": "group-cuts",
    "LabelRule": "label-rule",
    "Membership": "membership",
    "MetaFair": "meta-fair",
    "MitigatedModel": "mitigated-model",
    "Mixture": "mixture",
    "Protected": "protected",
    "Repair": "repair",
    "Retrained": "retrained",
    "Rule": "rule",
    "Scorer": "scorer",
    "Shift": "shift",
    "Summary": "summary",
    "TorchRunner": "torch-runner",
    "_Deciding": "deciding-module",
    "_QuantileMap": "quantile-map",
    "load_model": "load-model",
    "open_session": "open-onnx",
}
_WRAPPERS = ("Model", "Runner", "_OnnxRunner")
_WRAPPERS_FUNCTIONS = re.compile(r"_state|_fitted_state|_torch_twin|\w+\.(state|_in_batches)")
_SAVED_BY_VALUE = (
    "Model.<lambda>",
    "_xgboost_booster.<locals>.run",
    "adapt_mitigated.<locals>.twin",
    "recorded_classifier.<locals>.<lambda>",
)
# The kinds that there were, as they were tried. A later kind may call the same model otherwise.
_KINDS = ("mitigated", "onnx-format-1", "torch", "xgboost", "lightgbm", "estimator", "function")


class Migrating:
    """To be mixed into one of pickle's unpicklers that are written in Python."""

    memo: dict[int, Any]  # every object that has been read

    def find_class(self, module: str, name: str) -> Any:
        if is_ours(module):
            return _ours(name)
        found = super().find_class(module, name)  # type: ignore[misc]
        if module.startswith("cloudpickle") and name in _WITHOUT_OUR_CODE:
            return partial(_WITHOUT_OUR_CODE[name], found)
        return found

    def load(self) -> Any:
        loaded = super().load()  # type: ignore[misc]
        for value in self.memo.values():
            if upgrade := _UPGRADES.get(name_of(type(value))):
                upgrade(vars(value))
        return loaded


class RawOnnxAdapter(OnnxAdapter):
    """Leaves a graph's margins with the sign that they had when the method's cuts were chosen."""

    @cached_property
    def scores(self) -> Runner | None:
        runner = super().scores
        if runner is not None:
            vars(runner)["_negated"] = False
        return runner


class _Wrapper:
    """Holds the attributes of a class that is gone."""


def _retired(*_: Any) -> Any:
    raise AssertionError("A function of format 1 was called.")


def _ours(name: str) -> Any:
    if name in _WRAPPERS:
        return _Wrapper
    if _WRAPPERS_FUNCTIONS.fullmatch(name):
        return _retired
    owner, _, method = name.partition(".")
    if owner not in _KEPT:
        raise FairgateError(
            f"It holds pytest-fairgate's {owner}, which is no part of a model of format 1. Open it "
            "with the version that wrote it, and write the model with its own save method."
        )
    found = named(_KEPT[owner])
    return getattr(found, method) if method else found


def _code(*parts: Any) -> Any:
    """Bytecode belongs to one version of Python, so what may be ours is not made an object yet."""
    may_be_ours = any(isinstance(part, str) and part in _SAVED_BY_VALUE for part in parts)
    return parts if may_be_ours else CodeType(*parts)


def _function(usual: Callable[..., Any], code: Any, scope: dict[str, Any], *rest: Any) -> Any:
    if is_ours(scope.get("__name__")):
        return _retired
    return usual(CodeType(*code) if isinstance(code, tuple) else code, scope, *rest)


# Around the calls with which cloudpickle builds a function that was saved by value.
_WITHOUT_OUR_CODE: dict[str, Callable[..., Any]] = {
    "_builtin_type": lambda usual, name: _code if name == "CodeType" else usual(name),
    "_make_function": _function,
    "_function_setstate": lambda usual, one, state: one is _retired or usual(one, state),
}


def _classifier(state: dict[str, Any]) -> None:
    old = state["model"]
    if state["recorded"]:
        adapter = named("recorded")(state["features"][0])
    else:
        kind = next(one for one in map(named, _KINDS) if one.recognises(old.original))
        adapter = kind(old.original)
    options = {name: state.pop(name) for name in ("classes", "threshold", "output")}
    state.update(
        model=adapter,
        # Deciding does not need the favourable classes, and an audit brings its own.
        task=named("classification")(favorable=(), **options),
        guessed=False,
        by_scores=False,
        _rules={
            "predict" if runner is old.predict else "scores": rule
            for runner, rule in state["_rules"].items()
        },
    )


def _shift(state: dict[str, Any]) -> None:
    gaussian = state.pop("gaussian")
    state.update(mean=gaussian.mean, covariance=gaussian.cov)


_UPGRADES: dict[str | None, Callable[[dict[str, Any]], None]] = {
    "classifier": _classifier,
    "shift": _shift,
    "rule": lambda state: state.update(detail=None),
    "label-rule": lambda state: state.update(detail=None),
    "torch-runner": lambda state: state.update(source="the model's labels", detail=None),
}
