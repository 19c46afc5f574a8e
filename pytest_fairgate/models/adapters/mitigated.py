"""The models that this package's own mitigation methods leave."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from pytest_fairgate.models.adapters.base import Adapter, Categories, Network, TrainedOn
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
    def suits_fit(self) -> bool:
        return False

    @property
    def unwrapped(self) -> Any:
        return None if self.needs_protected else self.original.decider.retrained

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        groups = self.original.decider.known_groups.items()
        # A group that its training lacked is left as it is. Most rows cannot be of such groups.
        known = {
            name: Categories(values, only_common=True)
            for name, values in groups
            if name in given and given[name].dropna().isin(values).mean() <= 0.5
        }
        return TrainedOn(self.feature_names, categories=known)

    @property
    def needs_protected(self) -> list[str]:
        return list(self.original.needs_protected)
