"""The models that this package's own mitigation methods leave."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pytest_fairgate.models.adapters.base import Adapter, Network
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner


class MitigatedAdapter(Adapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        # By name, because a mitigated model holds other models, and so imports the adapters.
        return is_instance(value, "pytest_fairgate.models.mitigated", "MitigatedModel")

    @cached_property
    def scores(self) -> Runner | None:
        model = self.original
        return Runner(model.predict_proba, "probabilities") if model.gives_probabilities else None

    @cached_property
    def predict(self) -> Runner:
        return Runner(self.original.predict, "labels", source="the model's predict")

    @property
    def network(self) -> Callable[[], Network] | None:
        build: Callable[[], Network] | None = self.original.decider.network
        return build

    @property
    def needs_protected(self) -> list[str]:
        return list(self.original.needs_protected)
