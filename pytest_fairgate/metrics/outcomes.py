"""What a model decided for every row, and how that relates to `favorable` and the labels."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.models.checks.agreement import Agreement
from pytest_fairgate.models.checks.classes import (
    require_decisions_not_points,
    require_one_word_for_favorable,
    require_plain_numbering,
    require_scores_follow_decisions,
)
from pytest_fairgate.models.checks.consistency import Consistency
from pytest_fairgate.models.checks.probe import try_on
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.randomness import seeded
from pytest_fairgate.models.rule import INVALID
from pytest_fairgate.progress import Progress


class Outcomes:
    """Runs the model on all rows, once, and checks that its answers can be trusted.

    Attributes:
        classifier: The given one, with whatever makes these rows agree with its training.
    """

    def __init__(self, dataset: Dataset, classifier: Classifier) -> None:
        self.dataset, self.task = dataset, classifier.task
        # A column of decisions has no training, and cannot answer in another way.
        self._agreement = (
            None if classifier.model.original is None else Agreement(classifier, dataset)
        )
        self.classifier = self._agreement.classifier if self._agreement else classifier
        self.consistency = Consistency(self.classifier, dataset)
        self._label_classes: dict[int, Array] = {}
        progress = Progress("running the model", len(dataset))
        parts = []
        for span, rows in dataset.table.chunks(classifier.features):
            parts.append(self._decide(span, rows))
            progress.advance(len(rows))
        self.decisions = classifier.require_valid(np.concatenate(parts))
        if self._agreement:
            self._agreement.finish()
            require_plain_numbering(self.classifier, dataset)
        self.task.require_known_favorable(dataset, classifier.rule)
        require_decisions_not_points(classifier, dataset)
        require_one_word_for_favorable(classifier)
        self.favored = self.is_favorable(self.decisions)

    @property
    def notes(self) -> list[str]:
        """What a reader of any measure must know about the model."""
        if self._agreement is not None:
            return [*self.consistency.notes, *self._agreement.notes]
        is_own_label = self.classifier.features == [self.dataset.label]
        return (
            ["the label is the column of decisions, so none can be wrong"] if is_own_label else []
        )

    def require_independent_rows(self) -> None:
        """Call before comparing outputs from different batches."""
        self.consistency.require_same_alone()

    def answers_by_id(self) -> bool:
        """Whether the model looks its answers up, and so would never see a changed value."""
        return self._agreement is not None and self._agreement.answers_by_id()

    def run_again(self) -> None:
        """Run the model on a few rows, to see what running it changes."""
        if self._agreement is not None:
            try_on(self.classifier, self._agreement.sample)

    def _decide(self, span: slice, rows: pd.DataFrame) -> Array:
        classifier = self.classifier
        if self._agreement is None:
            return classifier.decide(rows)
        with seeded(span.start), self._agreement.watching():
            inputs = classifier.encode(rows)
            outputs = classifier.run(inputs, len(rows))
        decisions = classifier.rule.decide(outputs)
        if (decisions != INVALID).all():  # else they are counted over all rows, and refused
            self.consistency.check(span, rows, inputs, outputs)
            if span.start == 0:
                require_scores_follow_decisions(classifier, self._agreement.sample)
        return decisions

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
        return float(np.average(self.favored, weights=self.dataset.weights))

    @cached_property
    def only_decision(self) -> list[Any]:
        """The one decision that every row gets, in a list; empty if decisions vary."""
        counted = self.dataset.with_weight(self.decisions)
        return [self.classifier.rule.classes[counted[0]]] if (counted == counted[0]).all() else []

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
