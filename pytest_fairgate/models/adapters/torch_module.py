"""torch modules, TorchScript and exported programs."""

import io
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter, Network, TrainedOn
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner


class TorchAdapter(Adapter):
    calls = ()  # by then its input is a tensor, of which nothing can be checked

    def __init__(self, original: Any) -> None:
        if is_instance(original, "torch.export", "ExportedProgram"):
            from pytest_fairgate.models.files.torch_files import program_module

            original = program_module(original)
        super().__init__(original)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        exported = is_instance(value, "torch.export", "ExportedProgram")
        return exported or is_instance(value, "torch.nn", "Module")

    @cached_property
    def scores(self) -> Runner:
        return self._runner(self.original)

    @cached_property
    def predict(self) -> Runner | None:
        module = self.original
        if type(module).__module__.startswith("torch."):  # such as DataParallel, which hides it
            module = getattr(module, "module", module)
        method = getattr(self.original, "predict", None) or getattr(module, "predict", None)
        return None if method is None else self._runner(method, "the model's predict")

    @property
    def network(self) -> Callable[[], Network]:
        return lambda: Network((), self)

    @property
    def is_module(self) -> bool:
        return True

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        return TrainedOn(self.feature_names, by_position=True)

    def ignore_inputs(self, ignored: Array, means: Array) -> None:
        weights = {name: one.data for name, one in self.original.named_parameters()}
        name = next((name for name, one in weights.items() if one.ndim > 1), "")
        weight, bias = weights.get(name), weights.get(name.removesuffix("weight") + "bias")
        if weight is not None and bias is not None and weight.shape[1:] == ignored.shape:
            columns = np.flatnonzero(ignored).tolist()
            bias += weight[:, columns] @ weight.new_tensor(means[ignored])
            weight[:, columns] = 0

    def contents(self) -> Any:
        module = self.original
        if self._is_script or is_instance(module, "torch.fx", "GraphModule"):
            return [getattr(part, "code", None) for part in module.modules()], module.state_dict()
        return {name: value for name, value in vars(module).items() if name != "training"}

    def reduced(self) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
        if not self._is_script:
            return None
        archive, jit = io.BytesIO(), sys.modules["torch"].jit
        jit.save(self.original, archive)
        return jit.load, (io.BytesIO(archive.getvalue()),)

    @property
    def _is_script(self) -> bool:
        return is_instance(self.original, "torch.jit", "ScriptModule")

    def _runner(self, function: Any, source: str | None = None) -> Runner:
        from torch import nn

        from pytest_fairgate.models.torch.runner import TorchRunner

        if any(map(nn.parameter.is_lazy, self.original.parameters())):
            raise FairgateError(
                "The module's lazy layers have no weights yet. Train or load it first."
            )
        return TorchRunner(self.original, function, source)
