"""What is true of rows under some decisions: the model's own, an intervention's or a method's."""

from dataclasses import dataclass, field
from typing import Protocol

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.task import Classification


class Truth(Protocol):
    """What decisions are held against. The labels are read only if a metric needs them."""

    @property
    def task(self) -> Classification: ...

    def is_favorable(self, decisions: Array) -> Array: ...

    @property
    def favorable_labels(self) -> Array: ...

    @property
    def label_classes(self) -> Array: ...


@dataclass(frozen=True)
class Facts:
    """The last axis of `decisions` runs over `rows`, which are positions in the table."""

    truth: Truth
    decisions: Array
    rows: Array | slice = field(default_factory=lambda: slice(None))
    flips: Array | None = None  # given only where counterfactuals were decided

    @property
    def favored(self) -> Array:
        return self.truth.is_favorable(self.decisions)

    @property
    def deserving(self) -> Array:
        return self.truth.favorable_labels[self.rows]

    @property
    def right(self) -> Array:
        right: Array = self.decisions == self.truth.label_classes[self.rows]
        return right

    @property
    def flipped(self) -> Array:
        assert self.flips is not None
        return self.flips
