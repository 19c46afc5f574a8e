"""Everything that a method is given. It holds training rows only, never the audit's own."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.catalog import METRICS, Metric
from pytest_fairgate.metrics.counts import make_cells
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.formulas import unfairness
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.mitigation.tuning import is_near_constant
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.mitigated import MitigatedModel

Fit = Callable[[Any, pd.DataFrame, Array, int], Any]


class Problem:
    """A model, its training rows and the unfairness to remove. Methods only read it.

    Attributes:
        dataset: The training rows with the audit's roles; `rows` is its table.
        classifier: The user's model with its transform and decision rule.
        attributes: The protected attributes to be fair to.
        classes: The names of the decisions; `favorable_classes` marks the favourable ones.
        labels: Each row's true outcome, as a position in `classes`.
        positive: Whether each row's true outcome is favourable.
        groups: Each row's position in `grouping.names`; −1 for a row that no group counts.
        weights: Each row's weight, with a mean of 1.
        shared_columns: The columns that the audit's own rows have too.
        outcomes: What the untouched model decides for the rows.
    """

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        favorable: list[Any],
        attributes: Sequence[str],
        metric: Metric,
        *,
        fit: Fit | None = None,
        explaining: Explaining | None = None,
        seed: int = 0,
        shared_columns: Sequence[str] = (),
    ) -> None:
        self.dataset, self.classifier, self.favorable = dataset, classifier, favorable
        self.metric, self.fit, self.seed = metric, fit, seed
        self.explaining = explaining or Explaining()
        self.shared_columns = shared_columns
        self.rows = dataset.table.read()
        self.attributes = dataset.select(attributes)
        self.grouping = dataset.grouping(self.attributes)
        self.groups = self.grouping.codes
        given = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
        self.weights: Array = given / given.mean()
        self.outcomes = Outcomes(dataset, classifier, favorable)
        self.positive = self.outcomes.favorable_labels
        known = list(classifier.rule.classes)  # a function may never have said some labels
        self.classes = known + [label for label in dataset.labels[1] if label not in known]
        self.labels = np.array([self.classes.index(x) for x in dataset.labels[1]])[
            dataset.labels[0]
        ]
        self.favorable_classes = np.array([name in favorable for name in self.classes])
        # A metric that is not a count of decisions leaves parity as the thing to tune for.
        counted = metric.name == "cds" or (metric.profiled and metric.formula != "share")
        self.tuned_for = metric if counted else METRICS["gds"]
        self.by_label = self.tuned_for.strata[0].favorable_label is not None
        self.cells = make_cells(
            METRICS["gds"] if metric.name == "cds" else self.tuned_for,
            self.grouping,
            self.weights,
            self.positive if self.by_label else None,
        )

    @property
    def protected(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def already_needs(self) -> list[str]:
        """The protected attributes that an earlier mitigation of the model looks at."""
        model = self.classifier.model.original
        return model.needs_protected if isinstance(model, MitigatedModel) else []

    @property
    def is_network(self) -> bool:
        model = self.classifier.model
        return model.torch_twin is not None or is_instance(model.original, "torch.nn", "Module")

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
                "MLPClassifier. exponentiated-gradient serves the same end for other models."
            )

    def require_two_classes(self) -> None:
        if len(self.classes) != 2:
            raise FairgateError(
                f"It is defined for two classes, and the model has {listing(self.classes)}. Use "
                "another method, such as reweighing or group-thresholds."
            )

    def require_both_labels(self) -> None:
        cells = make_cells(METRICS["equalized_odds"], self.grouping, None, self.positive)
        lacking = np.flatnonzero((cells.count(weights=self.weights) == 0).any(axis=0))
        if len(lacking):
            names = listing(group_text(self.grouping.names[group]) for group in lacking)
            raise FairgateError(
                f"It needs both kinds of label in every group, and {names} has only one in "
                "train. Add rows, or leave small groups out with min_group_size."
            )

    @cached_property
    def _counterfactuals(self) -> list[tuple[Array, pd.DataFrame]]:
        changing = changing_sets(self.attributes) if self.tuned_for.name == "cds" else ()
        return [pair for some in changing for pair in counterfactuals(some, self.rows, slice(None))]

    @property
    def frames(self) -> list[pd.DataFrame]:
        """The rows whose decisions `merit` needs: `rows` and, for CDS, their counterfactuals."""
        return [self.rows, *(frame for _, frame in self._counterfactuals)]

    def merit(self, decisions: Sequence[Array]) -> float:
        """Accuracy minus the metric, given the decisions for each of `frames`."""
        own, *others = decisions
        favored = self.favorable_classes[own]
        rate = float(np.average(favored, weights=self.weights))
        if (own < 0).any() or is_near_constant(rate, self.outcomes.favorable_rate):
            return -math.inf
        if self.tuned_for.name == "cds":
            changed = np.zeros(len(own), dtype=bool)
            for (owners, _), altered in zip(self._counterfactuals, others, strict=True):
                changed[owners] |= altered != own[owners]
            gap = np.average(changed, weights=self.weights)
        else:
            hits = self.cells.count(favored, self.weights)
            gap = unfairness(self.tuned_for, hits, self.cells.count(weights=self.weights))
        accuracy = np.average(own == self.labels, weights=self.weights)
        return float(accuracy - np.nan_to_num(gap, nan=1))

    def equally_weighted(self) -> Array:
        """Positions of rows in a group, repeated by weight, for libraries that take no weights."""
        inside = np.flatnonzero(self.groups >= 0)
        return inside if self.dataset.weights is None else inside[by_weight(self.weights[inside])]


def by_weight(weights: Array) -> Array:
    """As many positions as there are weights, each repeated in proportion to its own."""
    marks = (np.arange(len(weights)) + 0.5) * weights.mean()
    return np.asarray(np.searchsorted(np.cumsum(weights), marks))
