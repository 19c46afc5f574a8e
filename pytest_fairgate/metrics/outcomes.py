"""What a model decided for every row, and how that relates to `favorable` and the labels."""

from functools import cached_property
from typing import Any

import numpy as np

from pytest_fairgate.data.attributes import refuse_twins
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing, unknown
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.encoders import require_same_spelling
from pytest_fairgate.models.independence import Witnesses
from pytest_fairgate.progress import Progress


class Outcomes:
    """Runs the model on all rows, once."""

    def __init__(self, dataset: Dataset, classifier: Classifier, favorable: list[Any]) -> None:
        self.dataset, self.classifier, self.favorable = dataset, classifier, favorable
        self.notes: list[str] = []  # what a reader of any measure must know about the model
        parts = []
        progress = Progress("running the model", len(dataset))
        for span, rows in dataset.table.chunks(classifier.features):
            require_same_spelling((*classifier.transforms, classifier.model.original)[0], rows)
            inputs = classifier.encode(rows)
            outputs = classifier.run(inputs, len(rows))
            parts.append(classifier.rule.decide(outputs))
            if span.start == 0:
                self._witnesses = Witnesses(rows, inputs, outputs, self._unlike_rows(span))
            progress.advance(len(rows))
        self.decisions = classifier.require_valid(np.concatenate(parts))
        if len(parts) > 1:
            self.require_independent_rows()
        self._check_favorable()
        self.favored = self.is_favorable(self.decisions)

    def require_independent_rows(self) -> None:
        """Call before comparing outputs from different batches."""
        self._witnesses.require_same_alone(self.classifier)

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

    def _unlike_rows(self, span: slice) -> list[int]:
        """Rows from both ends of the table and of each attribute's groups."""
        rows = [0, span.stop - 1]
        for attribute in self.dataset.attributes.values():
            codes = (attribute.unpooled or attribute).codes[span]
            rows += [int(codes.argmin()), int(codes.argmax())]
        return rows


def _binary(values: list[Any]) -> bool:
    return all(value in (0, 1) for value in values)
