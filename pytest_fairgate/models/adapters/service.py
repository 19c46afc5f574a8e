"""A `Service`: a model whose calls cost time or money."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.models.adapters.base import Adapter, Wiring
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.service.meter import Meter


class ServiceAdapter(Adapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        # By name, since a service watches its function through the table of adapters.
        return is_instance(value, "pytest_fairgate.models.service.service", "Service")

    @property
    def meter(self) -> Meter:
        meter: Meter = self.original.meter
        return meter

    @cached_property
    def scores(self) -> Runner:
        return Runner(lambda inputs: [answers[0] for answers in self.meter.answers(inputs)])

    @property
    def suits_fit(self) -> bool:
        return False

    def wired(self, usual: Wiring, dataset: Dataset, favorable: Sequence[Any]) -> Wiring:
        self.original.refresh()
        return usual

    def contents(self) -> Any:
        return self.meter.function, self.meter.version, self.meter.repeats
