"""Everything that a method is given. It holds training rows only, never the audit's own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.data.sampling import by_weight
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.mitigation.aiming.aim import Aim
from pytest_fairgate.mitigation.aiming.judge import Judge
from pytest_fairgate.mitigation.training_rows import TrainingRows
from pytest_fairgate.models.classifier import Classifier

Fit = Callable[[Any, pd.DataFrame, Array, int], Any]


class Problem(TrainingRows):
    """A model, the rows to learn from and the unfairness to remove. Methods only read it.

    Attributes:
        attributes: The protected attributes to be fair to.
        groups: Each row's position in `grouping.names`; −1 for a row that no group counts.
        shared_columns: The columns that the audit's own rows have too.
        judge: Weighs the method's settings, on rows that are held out for that.
        whole: The same with all training rows, for fitting the chosen setting once more.
        stand_ins: Where the model has learnt its training rows by heart: refits of it, each with
            a mask of the rows that it did not see.
        is_compared: Whether the judge must weigh the method even if it has no setting to choose.
        shared: What one method of a trial has worked out and another can use.
    """

    _PER_ROW = (*TrainingRows._PER_ROW, "groups")

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        aim: Aim,
        *,
        fit: Fit | None = None,
        explaining: Explaining | None = None,
        seed: int = 0,
        shared_columns: Sequence[str] = (),
    ) -> None:
        super().__init__(dataset, classifier, aim.selects)
        self.aim, self.metric, self.fit, self.seed = aim, aim.metric, fit, seed
        self.explaining = explaining or Explaining()
        self.shared_columns = shared_columns
        self.attributes = dataset.select(aim.attributes)
        self.grouping = dataset.grouping(self.attributes)
        self.groups = self.grouping.codes
        self.judge = Judge(self, aim, lambda: self.answers(self.rows, self.classifier))
        self.whole: Problem = self
        self.stand_ins: Sequence[tuple[Array, Classifier]] = ()
        self.is_compared = False
        self.shared: dict[Any, Any] = {}

    @property
    def cells(self) -> Cells:
        """Where the metric counts each row; for one that compares no groups' rates, parity does."""
        by_group = self.metric.rates and self.metric.compares_groups
        return self.cells_for(self.metric if by_group else METRICS["gds"], self.protected)

    @property
    def protected(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def already_needs(self) -> list[str]:
        """The protected attributes that an earlier mitigation of the model looks at."""
        return self.classifier.model.needs_protected

    @property
    def is_network(self) -> bool:
        return self.classifier.model.network is not None

    @property
    def gives_probabilities(self) -> bool:
        classifier = self.classifier
        scored = classifier.model.scores not in (None, classifier.runner)
        return scored or classifier.rule.kind in ("logits", "probabilities")

    def require_model(self) -> None:
        if self.classifier.recorded:
            raise FairgateError(
                "It retrains the model, and this audit has only recorded decisions. Build it "
                "with Audit(model, ...), or use a post-processing method."
            )

    def require_network(self) -> None:
        self.require_model()
        if not self.is_network:
            raise FairgateError(
                "It adds a term to a network's loss, and this model is not a torch module or an "
                "MLPClassifier. constrained-training serves the same end for other models."
            )

    def require_own_decisions(self) -> None:
        if self.selects:
            raise FairgateError(
                "It sets its own cut-offs, and under select the best scores are favoured whatever "
                "those are. Use a method that changes the scores, such as constrained-training."
            )

    def require_two_classes(self) -> None:
        if len(self.classes) != 2:
            raise FairgateError(
                f"It is defined for two classes, and the model has {listing(self.classes)}. Use "
                "another method, such as reweighing or group-thresholds."
            )

    def require_two_groups(self) -> None:
        if len(self.grouping.names) != 2:
            raise FairgateError(
                f"It is defined for two groups, and there are {len(self.grouping.names)}. Name "
                "one attribute, and pool its values with privileged."
            )

    def require_scores(self) -> None:
        if not self.gives_probabilities and self.classifier.rule.kind != "scores":
            raise FairgateError(
                "It needs scores to tell which decisions are unsure, and there are only "
                "decisions. Use group-thresholds or equalized-odds."
            )

    def require_both_labels(self) -> None:
        cells = self.whole.cells_for(METRICS["equalized_odds"], self.protected)
        lacking = np.flatnonzero((cells.count(weights=self.whole.weights) == 0).any(axis=0))
        if len(lacking):
            names = listing(group_text(self.grouping.names[group]) for group in lacking)
            raise FairgateError(
                f"It needs both kinds of label in every group, and {names} has only one in "
                "train. Add rows, or leave small groups out with min_group_size."
            )

    def dealt(self) -> tuple[Array, Array, Array]:
        """The rows in random order; each one's place among its like, and their number."""
        shuffled = np.random.default_rng(self.seed).permutation(len(self.rows))
        kinds = [one[shuffled] for one in (self.groups, self.labels, self.weights > 0)]
        alike = pd.Series(shuffled).groupby(kinds)
        return shuffled, alike.cumcount().to_numpy(), alike.transform("size").to_numpy()

    def equally_weighted(self) -> Array:
        """Positions of rows in a group, repeated by weight, for libraries that take no weights."""
        inside = np.flatnonzero(self.groups >= 0)
        return inside if self.dataset.weights is None else inside[by_weight(self.weights[inside])]
