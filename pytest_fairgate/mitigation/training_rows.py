"""The training rows, or some of them, with their labels, weights and groups."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals
from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.scores.ordering import Ordering
from pytest_fairgate.mitigation.training_cells import cells_of
from pytest_fairgate.models.checks.probe import PROBE_ROWS, differing, has_default_index, try_on
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Decider
from pytest_fairgate.models.task import Classification


@dataclass(frozen=True)
class _Truth:
    """The training rows' labels, among classes that include those the model never gave."""

    task: Classification
    favorable_classes: Array
    favorable_labels: Array
    label_classes: Array

    def is_favorable(self, decisions: Array) -> Array:
        return self.favorable_classes[decisions]


class TrainingRows:
    """Each array has a value for each of `rows`.

    Attributes:
        dataset: All the training rows with the audit's roles; `positions` are those of `rows`.
        classifier: The user's model with its transform and decision rule.
        classes: The names of the decisions; `favorable_classes` marks the favourable ones.
        labels: Each row's true outcome, as a position in `classes`.
        positive: Whether each row's true outcome is favourable.
        weights: Each row's weight, with a mean of about 1.
        decisions: What the untouched model decides.
        selects: The audit's ways to `select`. Methods learn at a threshold that favours as many.
    """

    _PER_ROW: tuple[str, ...] = ("positions", "labels", "positive", "weights", "decisions")

    def __init__(
        self, dataset: Dataset, classifier: Classifier, selects: Sequence[Cut] = ()
    ) -> None:
        outcomes, self.selects = Outcomes(dataset, classifier), selects
        if selects:
            classifier = _cutting_like(classifier, outcomes, selects[len(selects) // 2])
            outcomes = Outcomes(dataset, classifier)
        self.dataset, self.classifier = dataset, outcomes.classifier
        self.rows, self.positions = dataset.table.read(), np.arange(len(dataset))
        given = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
        self.weights: Array = given / given.mean()
        self.positive, self.decisions = outcomes.favorable_labels, outcomes.decisions
        known = list(classifier.rule.classes)  # a function may never have said some labels
        codes, labels = dataset.labels
        self.classes = known + [label for label in labels if label not in known]
        self.labels = np.array([self.classes.index(label) for label in labels])[codes]
        self.favorable_classes = classifier.task.favors(self.classes)
        truth = _Truth(classifier.task, self.favorable_classes, self.positive, self.labels)
        self._all = Facts(truth, self.decisions)
        self._cells: dict[Any, Cells] = {}  # of all rows, and shared with every part
        # A transform may look rows up by their index, or count on its being 0, 1, 2 and so on.
        self._renumbers = has_default_index(self.rows) and not self._takes_any_index()

    def _takes_any_index(self) -> bool:
        some = at_random(len(self.rows), PROBE_ROWS)
        outputs = try_on(self.classifier, self.rows.iloc[some])
        renumbered = try_on(self.classifier, self.rows.iloc[some].reset_index(drop=True))
        return outputs is not None and (
            renumbered is None or not differing(outputs, renumbered).any()
        )

    def part(self, chosen: Array) -> Self:
        """The same, for some positions in `rows`."""
        part = copy.copy(self)
        for name in self._PER_ROW:
            setattr(part, name, getattr(self, name)[chosen])
        part.rows = self.rows.iloc[chosen]
        part.rows = part.rows.reset_index(drop=True) if self._renumbers else part.rows
        return part

    @property
    def favored(self) -> Array:
        return self.favorable_classes[self.decisions]

    @property
    def favorable_rate(self) -> float:
        return float(np.average(self.favored, weights=self.weights))

    def facts(self, decisions: Array | None = None, flips: Array | None = None) -> Facts:
        """What is true of the rows under `decisions`; by default, under the untouched model's."""
        decisions = self.decisions if decisions is None else decisions
        return Facts(self._all.truth, decisions, self.positions, flips=flips)

    def answers(self, rows: pd.DataFrame, model: Decider | Classifier) -> Array:
        """What `outcomes` needs of a model: its decisions or, under `select`, its scores."""
        if not self.selects:
            return model.decide(rows)
        return np.asarray(model.probabilities(rows)[:, self.favorable_classes].sum(axis=1))

    def outcomes(self, answers: Array) -> list[Array]:
        """The decisions at each cut-off. Rows that tie for a place draw lots here."""
        if not self.selects:
            return [answers]
        queries = None if self.dataset.queries is None else self.dataset.queries[self.positions]
        ordering = Ordering(answers, queries, self.weights, None)
        lots, good = np.random.default_rng(0).random(len(answers)), self.favorable_classes.argmax()
        return [np.where(ordering.shares(cut) > lots, good, 1 - good) for cut in self.selects]

    @property
    def strata(self) -> list[str | None]:
        """Those of `within`, in each of which a limit must be met."""
        within = self.dataset.strata.get("within")
        return [None] if within is None else list(within.members)

    def cells_for(
        self, metric: Metric, attributes: Sequence[str], stratum: str | None = None
    ) -> Cells:
        """Where `metric` counts each row. Without attributes, all rows are one group."""
        key = metric, stratum, *attributes
        if key not in self._cells:
            self._cells[key] = cells_of(self.dataset, metric, attributes, stratum, self._all)
        cells = self._cells[key]
        weights = None if cells.weights is None else cells.weights[self.positions]
        return replace(cells, codes=cells.codes[self.positions], weights=weights)

    def counterfactuals(self, attributes: Sequence[str]) -> list[tuple[Array, pd.DataFrame]]:
        """Batches of the rows as they would be in other groups, each with the rows' positions."""
        dataset, features = self.dataset, self.classifier.features
        switched = [with_copies(one, dataset, features) for one in dataset.select(attributes)]
        sets = changing_sets(switched)
        return [pair for some in sets for pair in counterfactuals(some, self.rows, self.positions)]


def _cutting_like(classifier: Classifier, outcomes: Outcomes, select: Cut) -> Classifier:
    """With the threshold that favours as many of these rows as `select` does."""
    scores, rule = outcomes.scores, outcomes.classifier.rule
    if len(rule.classes) != 2:
        raise FairgateError("With select, mitigation takes a model of two classes.")
    refused = int(len(scores.merit) * (1 - scores.ordering.shares(select).mean()))
    value = float(scores.values[np.argsort(scores.merit)[min(refused, len(scores.merit) - 1)]])
    is_of_first = rule.kind != "scores" and outcomes.task.favors(rule.classes)[0]
    threshold = 1 - value if is_of_first else value
    task = Classification(outcomes.task.favorable, rule.classes, threshold, rule.kind)
    return replace(classifier, task=task)
