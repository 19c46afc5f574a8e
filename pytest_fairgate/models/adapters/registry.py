"""Recognise a user's model without importing any library that the user has not."""

import os
from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.adapters.estimators import adapt_estimator
from pytest_fairgate.models.adapters.onnx import adapt_session, open_session
from pytest_fairgate.models.files.loading import load_model
from pytest_fairgate.models.libraries import is_instance, listed
from pytest_fairgate.models.mitigated import MitigatedModel, adapt_mitigated
from pytest_fairgate.models.runner import Runner


def adapt(model: Any) -> Model:
    """`model` behind the common interface."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if isinstance(model, MitigatedModel):
        return adapt_mitigated(model)
    if is_instance(model, "torch.export", "ExportedProgram"):
        from pytest_fairgate.models.files.torch_files import program_module

        model = program_module(model)
    if is_instance(model, "onnx", "ModelProto"):
        model = open_session(model.SerializeToString())
    if is_instance(model, "onnxruntime", "InferenceSession"):
        return adapt_session(model)
    classes, names = listed(model, "classes_"), listed(model, "feature_names_in_")
    if is_instance(model, "torch.nn", "Module"):
        from pytest_fairgate.models.torch.runner import adapt_module

        return adapt_module(model, classes, names)
    if hasattr(model, "predict") and not isinstance(model, type):
        return adapt_estimator(model)
    if callable(model) and not isinstance(model, type):
        return Model(model, Runner(model), classes=classes, feature_names=names)
    raise FairgateError(
        f"The model is a {type(model).__name__}, which cannot make decisions. Give a torch "
        "module, an object with predict, or a function from rows to outputs."
    )
