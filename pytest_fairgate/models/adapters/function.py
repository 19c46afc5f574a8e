"""A plain function from rows to outputs, and the column that stands in for a model."""

from functools import cached_property
from operator import itemgetter
from typing import Any

from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.runner import Runner


class FunctionAdapter(Adapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        return callable(value) and not isinstance(value, type)

    @cached_property
    def scores(self) -> Runner:
        return Runner(self.original)


class RecordedAdapter(Adapter):
    """Decisions or scores that are a column of the table, so that there is no model."""

    def __init__(self, column: str) -> None:
        super().__init__(None)
        self.column = column

    @cached_property
    def scores(self) -> Runner:
        return Runner(itemgetter(self.column), source=f"the column {self.column!r}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.column,)
