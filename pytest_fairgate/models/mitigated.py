"""The model that a mitigation method leaves: it takes raw rows, and can be saved and gated."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.models.adapters.base import Network
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.files.pickling import pickled
from pytest_fairgate.models.files.saving import native_bytes
from pytest_fairgate.storage import write_atomically

PICKLES = (".pkl", ".pickle")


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

    @property
    def known_groups(self) -> dict[str, list[Any]]:
        """The values of each of those that it was fitted on. It leaves other rows as they are."""
        return {}

    @property
    def network(self) -> Callable[[], Network] | None:
        """As `Adapter.network`, from raw rows."""
        return None

    @property
    def retrained(self) -> Classifier | None:
        """The user's model with new weights, if that is all that decides."""
        return None

    @property
    def draws_lots(self) -> bool:
        """Whether chance has a say in some rows' decisions."""
        return False

    @abstractmethod
    def decide(self, rows: pd.DataFrame) -> Array:
        """Each row's position among the classes."""

    @abstractmethod
    def probabilities(self, rows: pd.DataFrame) -> Array:
        """Shaped (rows, classes)."""


@dataclass(frozen=True)
class Retrained(Decider):
    """A copy of the user's model with new weights, behind the same transform and rule."""

    classifier: Classifier
    looks_at: Sequence[str] = ()

    @property
    def features(self) -> list[str]:
        return self.classifier.features

    @property
    def needs_protected(self) -> list[str]:
        return list(self.looks_at)

    @property
    def known_groups(self) -> dict[str, list[Any]]:
        found = (getattr(step, "known_groups", {}) for step in self.classifier.transforms)
        return next(filter(None, found), {})

    @property
    def network(self) -> Callable[[], Network] | None:
        return None if self.classifier.model.network is None else self._as_network

    @property
    def retrained(self) -> Classifier:
        return self.classifier

    def _as_network(self) -> Network:
        from pytest_fairgate.models.torch.logits import deciding_module

        network = self.classifier.network
        # An MLPClassifier's probabilities come from a twin that stops at the logits.
        is_own = network is self.classifier
        module = deciding_module(network, network.rule.kind if is_own else "logits")
        return Network([itemgetter(network.features), *network.transforms], TorchAdapter(module))

    def decide(self, rows: pd.DataFrame) -> Array:
        return self.classifier.require_valid(self.classifier.decide(rows))

    def probabilities(self, rows: pd.DataFrame) -> Array:
        return self.classifier.probabilities(rows)


class Native(Retrained):
    """Its model is of the user's own class, and decides alike behind the user's own transform."""


class MitigatedModel:
    """A classifier of raw rows, as mitigation leaves it: the `model` of a mitigated audit.

    The original's transform and threshold are inside it.

    Attributes:
        method: The name of the method that made it.
        needs_protected: The protected attributes that the method uses at decision time.
        classes_: The decisions that it can give, in the order of `predict_proba`'s columns.
        feature_names_in_: The columns that it reads.
        gives_probabilities: Whether `predict_proba` can be used.

    Example:
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> rows = pd.DataFrame({"male": [0, 0, 0, 1, 1, 1], "skill": [2, 2, 3, 1, 2, 3]})
        >>> rows["hired"] = [0, 0, 1, 0, 1, 1]
        >>> train = pd.concat([rows] * 100, ignore_index=True)
        >>> tree = DecisionTreeClassifier().fit(train[["male", "skill"]], train["hired"])
        >>> audit = Audit(tree, rows, protected="male", label="hired", favorable=1, train=train)
        >>> model = audit.mitigate("drop-features", metric="cds", limit=0.01).model
        >>> model.method, model.needs_protected, type(model.native).__name__
        ('drop-features', [], 'DecisionTreeClassifier')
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

    @property
    def native(self) -> Any:
        """An object of the user's own model class that decides alike, or None if there is none.

        It takes the same inputs as the user's model, through the same transform and threshold, and
        needs nothing of this package.
        """
        return self.decider.classifier.model.original if isinstance(self.decider, Native) else None

    def predict(self, rows: Any) -> Array:
        """The decision for each raw row.

        Args:
            rows: A table with the columns `feature_names_in_`, or the path of a file with one.

        Returns:
            An array with one of `classes_` for each row.

        Raises:
            FairgateError: The rows have no named columns or lack a feature, or the model fails.

        Example:
            The tree hired men at a skill of 2, but not women. Mitigated, it treats them alike.

            >>> import pandas as pd
            >>> from sklearn.tree import DecisionTreeClassifier
            >>> rows = pd.DataFrame({"male": [0, 0, 0, 1, 1, 1], "skill": [2, 2, 3, 1, 2, 3]})
            >>> rows["hired"] = [0, 0, 1, 0, 1, 1]
            >>> train = pd.concat([rows] * 100, ignore_index=True)
            >>> tree = DecisionTreeClassifier().fit(train[["male", "skill"]], train["hired"])
            >>> audit = Audit(tree, rows, protected="male", label="hired", favorable=1, train=train)
            >>> model = audit.mitigate("drop-features", metric="cds", limit=0.01).model
            >>> model.predict({"male": [0, 1, 1], "skill": [2, 2, 3]}).tolist()
            [0, 0, 1]
        """
        labels: Array = self.classes_[self.decider.decide(self._read(rows))]
        return labels

    def predict_proba(self, rows: Any) -> Array:
        """The probability of each class for each raw row.

        Where a method moved the cut-off, they are rescaled to agree with `predict`.

        Args:
            rows: A table with the columns `feature_names_in_`, or the path of a file with one.

        Returns:
            An array with a row for each of `rows`, and a column for each of `classes_`.

        Raises:
            FairgateError: The model that was mitigated gives no probabilities, the rows have no
                named columns or lack a feature, or the model fails.

        Example:
            In training, everyone with a skill of 3 was hired, and no one with a skill of 1.

            >>> import pandas as pd
            >>> from sklearn.tree import DecisionTreeClassifier
            >>> rows = pd.DataFrame({"male": [0, 0, 0, 1, 1, 1], "skill": [2, 2, 3, 1, 2, 3]})
            >>> rows["hired"] = [0, 0, 1, 0, 1, 1]
            >>> train = pd.concat([rows] * 100, ignore_index=True)
            >>> tree = DecisionTreeClassifier().fit(train[["male", "skill"]], train["hired"])
            >>> audit = Audit(tree, rows, protected="male", label="hired", favorable=1, train=train)
            >>> model = audit.mitigate("drop-features", metric="cds", limit=0.01).model
            >>> model.predict_proba({"male": [0, 1], "skill": [3, 1]}).tolist()
            [[0.0, 1.0], [1.0, 0.0]]
        """
        if not self.gives_probabilities:
            raise FairgateError("The model that was mitigated gives no probabilities. Use predict.")
        return self.decider.probabilities(self._read(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the format that the file's suffix names.

        Args:
            path: With `.pkl`, all of this model, which `load_model(path, trusted=True)` opens. With
                any other suffix, such as `.json`, `.safetensors` or `.joblib`, just its `native`.
                A file that is there is replaced whole or not at all.

        Raises:
            FairgateError: The format does not suit the model, or the file cannot be written.

        Example:
            >>> import pandas as pd
            >>> from sklearn.tree import DecisionTreeClassifier
            >>> rows = pd.DataFrame({"male": [0, 0, 0, 1, 1, 1], "skill": [2, 2, 3, 1, 2, 3]})
            >>> rows["hired"] = [0, 0, 1, 0, 1, 1]
            >>> train = pd.concat([rows] * 100, ignore_index=True)
            >>> tree = DecisionTreeClassifier().fit(train[["male", "skill"]], train["hired"])
            >>> audit = Audit(tree, rows, protected="male", label="hired", favorable=1, train=train)
            >>> model = audit.mitigate("drop-features", metric="cds", limit=0.01).model
            >>> model.save("fair.pkl")
            >>> load_model("fair.pkl", trusted=True)
            <MitigatedModel by drop-features>
            >>> model.save("fair.joblib")
            >>> type(load_model("fair.joblib", trusted=True)).__name__
            'DecisionTreeClassifier'
        """
        file = Path(path)
        if file.suffix.lower() in PICKLES:
            write_atomically(file, pickled(self))
        elif self.native is not None:
            write_atomically(file, native_bytes(self.native, file.name))
        else:
            raise FairgateError(
                f"The model of {self.method} is more than an object of your own class, so it can "
                f"only be a pickle that needs pytest-fairgate. Name it {file.stem}.pkl."
            )

    def _read(self, rows: Any) -> pd.DataFrame:
        if hasattr(rows, "shape") and not hasattr(rows, "columns"):
            raise FairgateError(
                "A mitigated model takes raw rows with named columns, since it holds the "
                "transform itself. Give it a DataFrame, and remove transform from its audit."
            )
        features = self.decider.features
        frame = rows if isinstance(rows, pd.DataFrame) else open_table(rows, features).read()
        columns = frame.columns.tolist()
        for feature in features:
            require_known("column", feature, columns)
        return frame

    def __repr__(self) -> str:
        needs = f", needs {', '.join(self.needs_protected)}" if self.needs_protected else ""
        return f"<MitigatedModel by {self.method}{needs}>"
