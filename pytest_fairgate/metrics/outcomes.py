"""What a model decided for every row, and how that relates to `favorable` and the labels."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import refuse_twins
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing, unknown
from pytest_fairgate.models.checks.agreement import Agreement
from pytest_fairgate.models.checks.classes import (
    require_plain_numbering,
    require_scores_follow_decisions,
)
from pytest_fairgate.models.checks.consistency import Consistency
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.randomness import seeded
from pytest_fairgate.models.rule import INVALID
from pytest_fairgate.progress import Progress


class Outcomes:
    """Runs the model on all rows, once, and checks that its answers can be trusted.

    Attributes:
        classifier: The given one, with whatever makes these rows agree with its training.
    """

    def __init__(self, dataset: Dataset, classifier: Classifier, favorable: list[Any]) -> None:
        self.dataset, self.favorable = dataset, favorable
        # A column of decisions has no training, and cannot answer in another way.
        self._agreement = (
            None if classifier.model.original is None else Agreement(classifier, dataset)
        )
        self.classifier = self._agreement.classifier if self._agreement else classifier
        self.consistency = Consistency(self.classifier, dataset)
        progress = Progress("running the model", len(dataset))
        parts = []
        for span, rows in dataset.table.chunks(classifier.features):
            parts.append(self._decide(span, rows))
            progress.advance(len(rows))
        self.decisions = classifier.require_valid(np.concatenate(parts))
        if self._agreement:
            self._agreement.finish()
            require_plain_numbering(self.classifier, dataset, favorable)
        self._check_favorable()
        self.favored = self.is_favorable(self.decisions)

    @property
    def notes(self) -> list[str]:
        """What a reader of any measure must know about the model."""
        return [*self.consistency.notes, *(self._agreement.notes if self._agreement else ())]

    def require_independent_rows(self) -> None:
        """Call before comparing outputs from different batches."""
        self.consistency.require_same_alone()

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
                require_scores_follow_decisions(classifier, self._agreement.sample, self.favorable)
        return decisions

    def is_favorable(self, decisions: Array) -> Array:
        classes = self.classifier.rule.classes
        first, *others = [at for at, name in enumerate(classes) if name in self.favorable] or [-2]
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
        return np.asarray(np.array([*(x in self.favorable for x in labels), False])[codes])

    @cached_property
    def label_classes(self) -> Array:
        """Each row's true outcome as a position among the classes; −1 if missing or unseen."""
        codes, labels = self._labels
        classes = self.classifier.rule.classes
        positions = [classes.index(label) if label in classes else -1 for label in labels]
        return np.asarray(np.array([*positions, -1], dtype=np.int32)[codes])

    @cached_property
    def _labels(self) -> tuple[Array, list[Any]]:
        """The labels, once they are known to speak the same language as the decisions."""
        codes, labels = self.dataset.labels
        rule = self.classifier.rule
        foreign = [label for label in labels if label not in rule.classes]
        unrelated = len(foreign) == len(labels) and not _binary([*labels, *rule.classes])
        if foreign and (rule.knows_all_classes or unrelated):
            raise FairgateError(
                f"The label {self.dataset.label!r} holds {listing(foreign)}, but the model's "
                f"classes are {listing(rule.classes)}. Name the model's outputs as the labels are "
                "spelt, with classes=[...], or correct those labels."
            )
        refuse_twins(f"{self.dataset.label} or the decision", [*rule.classes, *foreign])
        return codes, labels

    def _check_favorable(self) -> None:
        rule = self.classifier.rule
        known = list(rule.classes)
        if not rule.knows_all_classes and any(name not in known for name in self.favorable):
            # A model may never make a decision that it could.
            if _binary(known):
                known = [0, 1]
            if self.dataset.label is not None:
                known += [label for label in self._labels[1] if label not in known]
        for name in self.favorable:
            if name not in known:
                raise FairgateError(
                    f"{unknown('favorable class', name, known)} If the model's outputs have "
                    "other names, give them in order with classes=[...]."
                )


def _binary(values: list[Any]) -> bool:
    return all(value in (0, 1) for value in values)
