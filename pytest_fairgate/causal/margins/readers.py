"""The models that have a fast path, and how each is read. A new kind is a new entry."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pytest_fairgate.causal.margins.linear import read_linear
from pytest_fairgate.causal.margins.sums import Reading
from pytest_fairgate.causal.trees.readers.catboost_trees import read_catboost
from pytest_fairgate.causal.trees.readers.lightgbm_trees import read_lightgbm
from pytest_fairgate.causal.trees.readers.scikit_trees import (
    read_forest,
    read_gradient_boosting,
    read_histogram_boosting,
)
from pytest_fairgate.causal.trees.readers.xgboost_trees import read_xgboost


class Reader(NamedTuple):
    """The model's own class must be from `package`, since a user's subclass may do anything."""

    package: str
    classes: tuple[str, ...]  # how their names start; with none, any class of the package
    read: Callable[[Any], Reading | None]  # None for a variant that it does not know


READERS = (
    Reader("lightgbm", (), read_lightgbm),
    Reader("xgboost", (), read_xgboost),
    Reader("catboost", (), read_catboost),
    Reader("sklearn", ("DecisionTree", "ExtraTree", "RandomForest"), read_forest),
    Reader("sklearn", ("GradientBoosting",), read_gradient_boosting),
    Reader("sklearn", ("HistGradientBoosting",), read_histogram_boosting),
    Reader("sklearn.linear_model", (), read_linear),
    Reader("sklearn", ("LinearSV", "SVC", "LinearDiscriminantAnalysis"), read_linear),
)


def read(model: Any) -> Reading | None:
    kind = type(model)
    for reader in READERS:
        in_package = kind.__module__.startswith(f"{reader.package}.")
        if in_package and kind.__name__.startswith(reader.classes or ""):
            return reader.read(model)
    return None
