"""Lightning's modules, which are torch modules that keep hold of their trainer."""

import inspect
from functools import cached_property
from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.nested import leaves
from pytest_fairgate.models.runner import Runner

_PACKAGES = ("lightning.pytorch", "pytorch_lightning")


class LightningAdapter(TorchAdapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        return any(is_instance(value, package, "LightningModule") for package in _PACKAGES)

    @cached_property
    def predict(self) -> Runner | None:
        """A `predict_step` of the module's own is where its cut-off is, so that decides."""
        inherited = self.original.predict_step.__module__.startswith(_PACKAGES)
        if inherited or hasattr(self.original, "predict"):
            return super().predict
        return self._runner(self._predict_step, "the model's predict_step")

    def _predict_step(self, inputs: Any) -> Any:
        step, first = self.original.predict_step, leaves(inputs)[0]
        index = [0] if len(inspect.signature(step).parameters) > 1 else []
        labels = first.new_zeros(len(first)).long()
        # Bare inputs come last, since a step that unpacks them would take two rows for a pair.
        for batch in ([inputs, labels], [inputs], inputs):
            try:
                return step(batch, *index)
            except Exception:
                continue
        raise FairgateError(
            "The module's predict_step takes neither the inputs nor a list of inputs and labels as "
            "its batch. Audit a function that calls it with a batch of the right kind."
        )

    def contents(self) -> Any:
        """Without the trainer, whose data, logs and timers are no part of the model."""
        state = self.original.__getstate__()
        return {name: value for name, value in state.items() if name != "training"}
