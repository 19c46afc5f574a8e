"""What a model decided for every row, and how that relates to `favorable` and the labels."""

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.cuts import SELECT_FORMS, Cut
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.facts import Facts, share_of
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.run import Run
from pytest_fairgate.metrics.scores.values import Scores, read_scores
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.rule import Rule
from pytest_fairgate.models.score_rules import UncutRule
from pytest_fairgate.models.scoring import Regression

_CACHED = ("favored", "favorable_rate", "only_decision", "favorable_labels", "_labels", "scores")


class Outcomes:
    """A model's answers for all rows, from which those at other cut-offs and in strata are made.

    Attributes:
        classifier: The given one, with whatever makes these rows agree with its training.
        shares: Where rows get no class: how much of the favourable decision each gets, from 0 to
            1. They are booleans if no row gets only a part.
        selection: The cut-off of `select` that `shares` come from, if they do.
        is_repeated: Whether the model is a service with repeats. Its scores are then their means.
        is_given: Whether the decisions were handed in, and so do not follow from the scores.
    """

    def __init__(self, dataset: Dataset, classifier: Classifier) -> None:
        run = self._run = Run(dataset, classifier)
        self.dataset, self.task, self.classifier = dataset, classifier.task, run.classifier
        self.consistency, self._decisions = run.consistency, run.decisions
        self.require_independent_rows = run.require_independent_rows
        self.answers_by_id, self.run_again = run.answers_by_id, run.run_again
        self.shares: Array | None = None
        self.selection: Cut | None = None
        self.is_given = False
        self._scored: Callable[[], tuple[Array, Rule]] = lambda: run.scored
        self._scores_from: Outcomes | None = None
        self._label_classes: dict[int, Array] = {}
        self.is_repeated = bool(run.repeats)
        self._repeated: Array | None = None  # the decisions behind `shares`, a row for each repeat
        self._count_repeats()

    def _count_repeats(self) -> "Outcomes":
        """Give each row its share of favourable answers, if it was asked about more than once."""
        if self.is_repeated and not self.is_given:
            classifier, rows = self.classifier, self.dataset.take
            decided = (classifier.rule.decide(outputs) for outputs in self._run.repeats)
            repeated = np.array([rows(classifier.require_valid(one)) for one in decided])
            if self.task.decides:
                self._repeated, self.shares = repeated, share_of(self.is_favorable(repeated))
        return self

    @property
    def notes(self) -> list[str]:
        """What a reader of any measure must know about the model."""
        return self._run.notes

    @property
    def is_regression(self) -> bool:
        return isinstance(self.task, Regression)

    def is_decided_for(self, metric: Metric) -> bool:
        """Whether `metric` reads decisions here, and not scores or a regression's numbers."""
        return not (metric.reads_scores or (self.is_regression and metric.needs_counterfactuals))

    def require_decided(self) -> None:
        """Raise unless `favored` has a meaning."""
        if self.shares is None and not self.task.decides:
            raise FairgateError(
                "The audit has scores, and this reads decisions, so it needs a threshold at which "
                "to cut them. For a metric of groups, select will do too: "
                f"{SELECT_FORMS}."
            )

    @property
    def decisions(self) -> Array:
        """Each row's position among the classes. There is none where rows get `shares`."""
        if self._decisions.dtype.kind != "f":  # else they are a regression's numbers
            self.require_decided()
        if self.shares is not None:
            raise FairgateError("This needs each row's class; with select or repeats it has none.")
        return self._decisions

    @cached_property
    def favored(self) -> Array:
        """Whether each row gets the favourable decision, or its share of that."""
        return self.is_favorable(self.decisions) if self.shares is None else self.shares

    def facts(self, flips: Array | None = None) -> Facts:
        """What is true of each row. Call `require_decided` before reading a decision from it."""
        return Facts(self, self._decisions, flips=flips, shares=self.shares, repeats=self._repeated)

    @cached_property
    def scores(self) -> Scores:
        """Each row's score. If the model's decisions come from another call, it runs again."""
        if self._scores_from is not None:
            scores = self._scores_from.scores
            return scores if scores.dataset is self.dataset else scores.part(self.dataset)
        outputs, rule = self._scored()
        self.task.require_known_favorable(self.dataset, rule)
        return read_scores(self.dataset, outputs, rule, self.task.favors(rule.classes))

    @property
    def residuals(self) -> Array:
        """Each row's label less its score. A class's label is 1 if it is favourable, else 0."""
        if self.is_regression:
            return self.dataset.label_numbers - self.scores.values
        return self.favorable_labels - self.scores.probabilities()

    def at(self, cut: Cut) -> "Outcomes":
        """The decisions that the scores give at this cut-off."""
        if cut.selects:
            shares = self.scores.ordering.shares(cut)
            return self._but(shares=shares, selection=cut, _scores_from=self)
        classifier = self.classifier.cutting_at(cut.value)
        decisions = classifier.rule.decide(self._scored()[0])
        return self._but(classifier, _decisions=decisions, _scores_from=self)._count_repeats()

    def favoring(self, name: Any) -> "Outcomes":
        """The same decisions, with only this class as favourable."""
        return self._but(self.classifier.favoring((name,)), _scores_from=None)._count_repeats()

    def part(self, rows: Array) -> "Outcomes":
        """Those of the rows at these positions."""
        shares = None if self.shares is None else self.shares[rows]
        dataset, decisions = self.dataset.part(rows), self._decisions[rows]
        part = self._but(dataset=dataset, _decisions=decisions, shares=shares, _scores_from=self)
        part._repeated = None if self._repeated is None else self._repeated[:, rows]
        return part

    def for_counterfactuals(self) -> "Outcomes":
        """In a regression, what a counterfactual may change is the number, and not a decision."""
        if not self.is_regression:
            return self
        classifier = self.classifier.giving_numbers()
        numbers = classifier.rule.decide(self._scored()[0])
        return self._but(classifier, _decisions=numbers, shares=None)

    def with_decisions(self, decisions: Array) -> "Outcomes":
        """As if the rows had been given these positions among the classes."""
        return self._but(_decisions=decisions, shares=None, is_given=True, _scores_from=self)

    def with_shares(self, shares: Array) -> "Outcomes":
        """As if each row had been given this much of the favourable decision."""
        return self._but(shares=shares, is_given=True, _scores_from=self)

    def with_outputs(self, outputs: Array) -> "Outcomes":
        """As if the model's scores had been these, in the form that it gives its own."""
        rule = self._scored()[1]
        if self.task.decides and isinstance(rule, UncutRule):
            raise FairgateError("Nothing says where this model cuts its scores. Give decisions.")
        outputs = outputs.reshape(len(self.dataset), rule.width)
        decisions = self.classifier.require_valid(rule.decide(outputs))
        known = self.classifier.rule.classes
        positions = np.array([known.index(name) for name in rule.classes], dtype=decisions.dtype)
        return self._but(
            _decisions=positions[decisions],
            _scored=lambda: (outputs, rule),
            _scores_from=None,
            shares=None,
            is_repeated=False,
        )

    def _but(self, classifier: Classifier | None = None, **changes: Any) -> "Outcomes":
        other = copy.copy(self)
        for name in _CACHED:
            vars(other).pop(name, None)
        vars(other).update(changes, _label_classes={}, _repeated=None)
        if classifier is not None:
            other.classifier, other.task = classifier, classifier.task
        return other

    def is_favorable(self, decisions: Array) -> Array:
        # Comparing is several times as fast as looking each decision up.
        first, *others = np.flatnonzero(
            self.task.favors(self.classifier.rule.classes)
        ).tolist() or [-2]
        favored: Array = decisions == first
        for other in others:
            favored |= decisions == other
        return favored

    @cached_property
    def favorable_rate(self) -> float:
        """The share of all rows that get the favourable decision; NaN without decisions."""
        if self.shares is None and not self.task.decides:
            return math.nan
        return float(np.average(self.favored, weights=self.dataset.weights))

    @cached_property
    def only_decision(self) -> list[Any]:
        """The one decision that every row gets, in a list; empty if decisions vary."""
        if self.shares is not None:
            return []
        counted = self.dataset.with_weight(self.decisions)
        is_one = len(counted) and (counted == counted[0]).all()
        return [self.classifier.rule.classes[counted[0]]] if is_one else []

    @cached_property
    def favorable_labels(self) -> Array:
        """Whether each row's true outcome is favourable."""
        codes, labels = self._labels
        return np.asarray(np.append(self.task.favors(labels), False)[codes])

    @property
    def label_classes(self) -> Array:
        """Each row's true outcome as a position among the classes; −1 if missing or unseen."""
        classes = self.classifier.rule.classes
        if len(classes) not in self._label_classes:  # a function can give a new class at any time
            codes, labels = self._labels
            positions = [classes.index(label) if label in classes else -1 for label in labels]
            self._label_classes[len(classes)] = np.array([*positions, -1], dtype=np.int32)[codes]
        return self._label_classes[len(classes)]

    @cached_property
    def _labels(self) -> tuple[Array, list[Any]]:
        return self.task.labels(self.dataset, self.classifier.rule)
