"""Everything that a method is given. It holds training rows only, never the audit's own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.data.sampling import by_weight
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import make_cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.flips import flipped
from pytest_fairgate.metrics.counting.formulas import unfairness
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.mitigation.tuning import is_near_constant
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.task import Classification

Fit = Callable[[Any, pd.DataFrame, Array, int], Any]


@dataclass(frozen=True)
class _Truth:
    """The training rows' labels, among classes that include those the model never gave."""

    task: Classification
    favorable_classes: Array
    favorable_labels: Array
    label_classes: Array

    def is_favorable(self, decisions: Array) -> Array:
        return self.favorable_classes[decisions]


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
        cells: Where the metric counts each row. If it compares no groups' rates, they are those
            of parity, for a method that needs groups to train against before `merit` chooses.
    """

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        attributes: Sequence[str],
        metric: Metric,
        *,
        fit: Fit | None = None,
        explaining: Explaining | None = None,
        seed: int = 0,
        shared_columns: Sequence[str] = (),
    ) -> None:
        self.outcomes = Outcomes(dataset, classifier)
        self.dataset, self.classifier = dataset, self.outcomes.classifier
        self.metric, self.fit, self.seed = metric, fit, seed
        self.explaining = explaining or Explaining()
        self.shared_columns = shared_columns
        self.rows = dataset.table.read()
        self.attributes = dataset.select(attributes)
        self.grouping = dataset.grouping(self.attributes)
        self.groups = self.grouping.codes
        given = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
        self.weights: Array = given / given.mean()
        self.positive = self.outcomes.favorable_labels
        known = list(classifier.rule.classes)  # a function may never have said some labels
        self.classes = known + [label for label in dataset.labels[1] if label not in known]
        self.labels = np.array([self.classes.index(x) for x in dataset.labels[1]])[
            dataset.labels[0]
        ]
        self.favorable_classes = classifier.task.favors(self.classes)
        self._truth = _Truth(classifier.task, self.favorable_classes, self.positive, self.labels)
        by_group = metric if metric.rates and metric.compares_groups else METRICS["gds"]
        self.cells = make_cells(by_group, self.grouping, self.weights, self.facts())
        everyone = dataset.grouping(self.attributes, keep_small=not metric.compares_groups)
        self._measured = make_cells(metric, everyone, self.weights, self.facts())

    def facts(self, decisions: Array | None = None, flips: Array | None = None) -> Facts:
        """What is true of the rows under `decisions`; by default, under the untouched model's."""
        decisions = self.outcomes.decisions if decisions is None else decisions
        return Facts(self._truth, decisions, flips=flips)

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
                "MLPClassifier. exponentiated-gradient serves the same end for other models."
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
        cells = make_cells(METRICS["equalized_odds"], self.grouping, None, self.facts())
        lacking = np.flatnonzero((cells.count(weights=self.weights) == 0).any(axis=0))
        if len(lacking):
            names = listing(group_text(self.grouping.names[group]) for group in lacking)
            raise FairgateError(
                f"It needs both kinds of label in every group, and {names} has only one in "
                "train. Add rows, or leave small groups out with min_group_size."
            )

    @cached_property
    def _counterfactuals(self) -> list[tuple[Array, pd.DataFrame]]:
        if not self.metric.needs_counterfactuals:
            return []
        switched = [
            with_copies(one, self.dataset, self.classifier.features) for one in self.attributes
        ]
        sets = changing_sets(switched)
        return [pair for some in sets for pair in counterfactuals(some, self.rows, slice(None))]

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
        owners = (owners for owners, _ in self._counterfactuals)
        flips = flipped(own, zip(owners, others, strict=True), self.classifier.task.differs)
        cells, hit = self._measured.select(self.facts(own, flips))
        hits, totals = cells.count(hit, self.weights), cells.count(weights=self.weights)
        accuracy = np.average(own == self.labels, weights=self.weights)
        # Refusing a whole group would take it out of a rate that only favoured rows count for.
        emptied = self.metric.decided_among and not totals.all()
        gap = 1 if emptied else unfairness(self.metric, hits, totals)
        return float(accuracy - np.nan_to_num(gap, nan=1))

    def equally_weighted(self) -> Array:
        """Positions of rows in a group, repeated by weight, for libraries that take no weights."""
        inside = np.flatnonzero(self.groups >= 0)
        return inside if self.dataset.weights is None else inside[by_weight(self.weights[inside])]
