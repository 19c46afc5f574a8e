"""The model that a mitigation method leaves: it takes raw rows, and can be saved and gated."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner

if TYPE_CHECKING:
    from pytest_fairgate.models.classifier import Classifier

_PICKLES = (".pkl", ".pickle")


class Decider(ABC):
    """What a method returns. Both calls must treat each raw row by itself."""

    @property
    @abstractmethod
    def features(self) -> list[str]:
        """The columns that it reads."""

    @property
    def needs_protected(self) -> list[str]:
        """The protected attributes that the method itself looks at when deciding."""
        return []

    def state(self) -> object:
        """As `Model.state`, for a method that goes on using the user's own model."""
        return None

    @abstractmethod
    def decide(self, rows: pd.DataFrame) -> Array:
        """Each row's position among the classes."""

    @abstractmethod
    def probabilities(self, rows: pd.DataFrame) -> Array:
        """Shaped (rows, classes)."""


@dataclass(frozen=True)
class Retrained(Decider):
    """A copy of the user's model with new weights, behind the same transform and rule."""

    classifier: "Classifier"
    looks_at: Sequence[str] = ()

    @property
    def features(self) -> list[str]:
        return self.classifier.features

    @property
    def needs_protected(self) -> list[str]:
        return list(self.looks_at)

    def decide(self, rows: pd.DataFrame) -> Array:
        return self.classifier.require_valid(self.classifier.decide(rows))

    def probabilities(self, rows: pd.DataFrame) -> Array:
        return self.classifier.probabilities(rows)


class MitigatedModel:
    """A classifier of raw rows. The original's transform and threshold are inside it.

    Attributes:
        method: The name of the method that made it.
        needs_protected: The protected attributes that the method uses at decision time.
    """

    def __init__(
        self,
        method: str,
        decider: Decider,
        classes: Sequence[Any],
        needs_protected: Sequence[str],
        gives_probabilities: bool,
    ) -> None:
        self.method, self.decider = method, decider
        self.classes_: Array = pd.Series(list(classes)).to_numpy()
        self.feature_names_in_: Array = np.array(decider.features, dtype=object)
        self.needs_protected = list(needs_protected)
        self.gives_probabilities = gives_probabilities

    def predict(self, rows: Any) -> Array:
        """The decision for each raw row, as a label."""
        labels: Array = self.classes_[self.decider.decide(self._read(rows))]
        return labels

    def predict_proba(self, rows: Any) -> Array:
        """The probability of each of `classes_`, on the side of the cut that `predict` takes."""
        if not self.gives_probabilities:
            raise FairgateError("The model that was mitigated gives no probabilities. Use predict.")
        return self.decider.probabilities(self._read(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a pickle, which `load_model(path, trusted=True)` opens."""
        from pytest_fairgate.models.files.pickling import pickled

        file = Path(path)
        if file.suffix.lower() not in _PICKLES:
            raise FairgateError(f"A mitigated model is a pickle. Name it {file.stem}.pkl.")
        content = pickled(self)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def _read(self, rows: Any) -> pd.DataFrame:
        if hasattr(rows, "shape") and not hasattr(rows, "columns"):
            raise FairgateError(
                "A mitigated model takes raw rows with named columns, since it holds the "
                "transform itself. Give it a DataFrame, and remove transform from its audit."
            )
        features = self.decider.features
        frame = rows if isinstance(rows, pd.DataFrame) else open_table(rows, features).read()
        for feature in features:
            require_known("column", feature, list(frame.columns))
        return frame

    def __repr__(self) -> str:
        needs = f", needs {', '.join(self.needs_protected)}" if self.needs_protected else ""
        return f"<MitigatedModel by {self.method}{needs}>"


def adapt_mitigated(model: MitigatedModel) -> Model:
    inner = model.decider.classifier if isinstance(model.decider, Retrained) else None
    is_network = inner is not None and (
        inner.model.torch_twin is not None
        or is_instance(inner.model.original, "torch.nn", "Module")
    )

    def twin() -> tuple[Sequence[Any], Any]:
        from pytest_fairgate.models.torch.logits import deciding_module

        assert inner is not None
        network = inner.network
        return [itemgetter(network.features), *network.transforms], deciding_module(network)

    return Model(
        model,
        scores=Runner(model.predict_proba, "probabilities") if model.gives_probabilities else None,
        predict=Runner(model.predict, "labels"),
        classes=model.classes_.tolist(),
        feature_names=model.decider.features,
        state=model.decider.state,
        torch_twin=twin if is_network else None,
    )
