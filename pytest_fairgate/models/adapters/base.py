"""What every kind of model is asked: what it was trained on, what it can do, and what it holds."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.models.libraries import listed
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.service.meter import Meter


@dataclass(frozen=True)
class Categories:
    """The values that one column had in training."""

    known: list[Any] | None  # None where the model did not keep them
    typed: bool = False  # the column must arrive with pandas' category type
    chosen: bool = False  # the user listed them, and may have left others out on purpose
    only_common: bool = False  # the model did not keep its rare ones


@dataclass(frozen=True)
class TrainedOn:
    """What a model or an encoder states about its input. Columns are keyed as they were given."""

    names: list[str] | None = None  # in order
    by_position: bool = False  # it takes columns as they come, whatever they are called
    categories: Mapping[Any, Categories] = field(default_factory=dict)
    numbers: Sequence[Hashable] = ()  # it would read these by their codes if they were categories


class Cells(NamedTuple):
    """The numbers in one call of a model, in the columns that it splits on."""

    values: Array  # NaN wherever the model sees a missing value
    drops_zeros: bool  # whether the input's form turns each 0 into one
    outputs_for: Callable[[Array], Array]  # the model's outputs, with other values in their place


class Reader:
    """Something that reads columns and remembers its training: a model, or an encoder."""

    # The methods through which it takes its input.
    calls: ClassVar[tuple[str, ...]] = ("predict", "predict_proba", "decision_function")
    # The constructors of any containers in which it takes a table, and which do not show it.
    carriers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, original: Any) -> None:
        self.original = original

    @classmethod
    def recognises(cls, value: Any) -> bool:
        """Whether `value` is of this kind. It must import no library that the user has not."""
        raise NotImplementedError

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the columns that it was trained on, in order, if it kept them."""
        return listed(self.original, "feature_names_in_")

    @cached_property
    def never_missing(self) -> set[int]:
        """The positions of columns that had no missing value in training, yet now take one."""
        return set()

    def given(self, arguments: Sequence[Any]) -> pd.DataFrame | None:
        """The input among the arguments of one of `calls`, if that is a table."""
        return as_table(arguments[0])

    def cells(self, arguments: Sequence[Any]) -> Cells | None:
        """That input's numbers, for a reader to which a 0 left out of a matrix is missing."""
        return None

    def recognised(self, arguments: Sequence[Any]) -> list[bool]:
        """For a reader with a vocabulary: whether it knows a word of each text in that input."""
        return []

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        """What it expects of the columns in `given`."""
        names = self.feature_names
        return TrainedOn(names, names is None and hasattr(self.original, "n_features_in_"))


class Network(NamedTuple):
    """A model as a torch module."""

    steps: Sequence[Any]  # what turns the model's input into the module's
    adapter: "Adapter"  # of the module


class Wiring(NamedTuple):
    """How an audit's rows reach a model, and what its outputs are called."""

    adapter: "Adapter"
    features: list[str]
    transforms: list[Any]
    classes: list[Any] | None


# From encoded rows, their labels, their weights and a seed to a newly trained model.
Refit = Callable[[Any, Array, Array, int], Any]


class Adapter(Reader):
    """One kind of model. A subclass has at least one of `scores` and `predict`."""

    @cached_property
    def scores(self) -> Runner | None:
        """The call that gives class scores, or the model's only call."""
        return None

    @cached_property
    def predict(self) -> Runner | None:
        """The call that gives the model's own decisions, where it has one beside `scores`."""
        return None

    @property
    def scores_are_margins(self) -> bool:
        """Whether `scores` are distances from a boundary, which are not probabilities."""
        return False

    @property
    def classes(self) -> list[Any] | None:
        """The names of the model's outputs, in order, if it kept them."""
        return listed(self.original, "classes_")

    @property
    def reads_text(self) -> bool:
        """Whether it takes any words, and passes over those that its vocabulary lacks."""
        return False

    @property
    def preprocessing(self) -> Sequence[Any]:
        """The steps of a pipeline that come before its estimator."""
        return ()

    @property
    def network(self) -> Callable[[], Network] | None:
        """Builds the torch module that makes the model's decisions, if there is one."""
        return None

    @property
    def is_module(self) -> bool:
        """Whether the model is itself a torch module, so that its neurons can be forced."""
        return False

    @property
    def meter(self) -> Meter | None:
        """What counts the model's calls, where each costs time or money."""
        return None

    @property
    def refit(self) -> Refit | None:
        """Trains a fresh copy of the model, if its library has a way."""
        return None

    @property
    def suits_fit(self) -> bool:
        """Whether the user's own `fit` can be given a copy of this model."""
        return True

    @property
    def unwrapped(self) -> Any:
        """The `Classifier` of a model inside that suits `fit` and decides alike; else None."""
        return None

    @property
    def needs_protected(self) -> list[str]:
        """The protected attributes that a mitigation inside the model decides by."""
        return []

    def wired(self, usual: Wiring, dataset: Dataset, favorable: Sequence[Any]) -> Wiring:
        """For a kind that needs more of the audit than its features."""
        return usual

    def ignore_inputs(self, ignored: Array, means: Array) -> None:
        """Where its kind has a way, make the model take the `ignored` inputs as their `means`."""

    def contents(self) -> Any:
        """What identifies the model's present state, where its attributes do not; else None."""
        return None

    def reduced(self) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
        """How to build the model again, as for `__reduce__`, where it cannot be pickled."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.original,)  # all the rest follows from the model


def as_table(inputs: Any) -> pd.DataFrame | None:
    """`inputs` as a DataFrame, whose columns are numbered if they have no names."""
    if isinstance(inputs, list) and inputs and isinstance(inputs[0], list | tuple | dict):
        return pd.DataFrame(inputs)
    if isinstance(inputs, np.ndarray) and inputs.ndim == 2:
        return pd.DataFrame(inputs, copy=False)
    if hasattr(inputs, "to_pandas") and hasattr(inputs, "columns"):  # polars, Arrow
        inputs = inputs.to_pandas()
    return inputs if isinstance(inputs, pd.DataFrame) and inputs.columns.is_unique else None
