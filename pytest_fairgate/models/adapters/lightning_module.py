"""Lightning's modules, which are torch modules that are run as `Trainer.predict` runs them."""

import copy
import inspect
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.nested import leaves, map_leaves
from pytest_fairgate.models.runner import Runner

_PACKAGES = ("lightning.pytorch", "pytorch_lightning")
_BATCH_HOOKS = ("on_before_batch_transfer", "transfer_batch_to_device", "on_after_batch_transfer")
_OTHER_STAGES = ("training", "validating", "testing", "sanity_checking", "evaluating")
_PREDICTING = SimpleNamespace(predicting=True, **dict.fromkeys(_OTHER_STAGES, False))


class LightningAdapter(TorchAdapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        module = _uncompiled(value) if is_instance(value, "torch.nn", "Module") else None
        return any(is_instance(module, package, "LightningModule") for package in _PACKAGES)

    @cached_property
    def scores(self) -> Runner:
        return self._runner(self._forward) if self._uses(*_BATCH_HOOKS) else super().scores

    @cached_property
    def predict(self) -> Runner | None:
        """A `predict_step` of the module's own is where its cut-off is, so that decides."""
        if self._uses("predict_step"):
            return self._runner(self._predict_step, "the model's predict_step")
        return super().predict

    def contents(self) -> Any:
        """Without the trainer, whose data, logs and timers are no part of the model."""
        state = _uncompiled(self.original).__getstate__()
        return {name: value for name, value in state.items() if name != "training"}

    def _uses(self, *methods: str) -> bool:
        """Whether one of them is the user's own, and no `predict` goes round the trainer."""
        homes = (getattr(self.original, name).__module__ for name in methods)
        own = any(not home.startswith(_PACKAGES) for home in homes)
        return own and not hasattr(self.original, "predict")

    def _forward(self, inputs: Any) -> Any:
        from pytest_fairgate.models.torch.inputs import call_with

        return self._as_batch(
            inputs, lambda batch, listed: call_with(self.original, batch[0] if listed else batch)
        )

    def _predict_step(self, inputs: Any) -> Any:
        step = self.original.predict_step
        index = [0] if len(inspect.signature(step).parameters) > 1 else []
        return self._as_batch(inputs, lambda batch, listed: step(batch, *index))

    def _as_batch(self, inputs: Any, call: Callable[[Any, bool], Any]) -> Any:
        """Call with the first form of batch that the module takes, and whether that is a list."""
        first = leaves(inputs)[0]
        labels = first.new_zeros(len(first)).long()
        # Bare inputs come last, since code that unpacks them would take two rows for a pair.
        for batch in ([inputs, labels], [inputs], inputs):
            try:
                return call(self._through_hooks(batch), batch is not inputs)
            except Exception:
                continue
        raise FairgateError(
            "The module's predict_step or batch hooks fail on the inputs, both alone and in a list "
            "with labels. Check features and transform, or audit a function that calls it with a "
            "batch of the right kind."
        )

    def _through_hooks(self, batch: Any) -> Any:
        if not self._uses(*_BATCH_HOOKS):
            return batch
        # A hook may ask its trainer for the stage. Setting one would set the inner modules' too.
        module = copy.copy(_uncompiled(self.original))
        module.__class__ = type(type(module).__name__, (type(module),), {"trainer": _PREDICTING})
        # It may also edit a batch that it then fails on.
        batch = map_leaves(lambda leaf: leaf.clone() if hasattr(leaf, "clone") else leaf, batch)
        batch = module.on_before_batch_transfer(batch, 0)
        batch = module.transfer_batch_to_device(batch, module.device, 0)
        return module.on_after_batch_transfer(batch, 0)


def _uncompiled(module: Any) -> Any:
    """`torch.compile` wraps a module in one that hands on its methods."""
    return getattr(getattr(module, "predict_step", None), "__self__", module)
