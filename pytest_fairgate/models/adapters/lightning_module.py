"""Lightning's modules, which are torch modules that keep hold of their trainer."""

from typing import Any

from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance


class LightningAdapter(TorchAdapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        packages = ("lightning.pytorch", "pytorch_lightning")
        return any(is_instance(value, package, "LightningModule") for package in packages)

    def contents(self) -> Any:
        """Without the trainer, whose data, logs and timers are no part of the model."""
        state = self.original.__getstate__()
        return {name: value for name, value in state.items() if name != "training"}
