"""The check that a score stands for the class that it is taken for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.classifier import Classifier


def require_plain_numbering(classifier: Classifier, dataset: Dataset) -> None:
    """With labels 1 and 2, `favorable=1` could mean the first output or the second."""
    if (
        classifier.task.classes is None
        and dataset.label is not None
        and classifier.rule.knows_all_classes
    ):
        labels = dataset.labels[1]
        if len(labels) == len(classifier.rule.classes):
            _refuse_ambiguity(classifier, f"{dataset.label!r} holds", labels)


def require_scores_follow_decisions(classifier: Classifier, rows: pd.DataFrame) -> None:
    """Where a threshold on the scores replaces the model's own decisions, they must not clash."""
    predict = classifier.model.predict
    if predict is None or predict is classifier.runner:
        return
    scores, own = classifier.outputs(rows)[:, -1], classifier.outputs(rows, predict)
    rule = classifier.rule_of(predict)
    positions = rule.decide(own)
    decided = [rule.classes[at] for at in np.unique(positions)]
    _refuse_ambiguity(classifier, "the model's predict gives", decided)
    second = np.array([name == classifier.rule.classes[-1] for name in rule.classes])[positions]
    if 0 < second.sum() < len(second) and scores[second].mean() < scores[~second].mean():
        raise FairgateError(
            f"The model's last score is lower for the rows that its predict calls "
            f"{classifier.rule.classes[-1]!r}, so it is not that class's score. Name the scores "
            "in their own order with classes=[...], or leave threshold out."
        )


def _refuse_ambiguity(classifier: Classifier, source: str, names: Sequence[Any]) -> None:
    numbers = classifier.rule.classes
    if any(name not in numbers for name in names) and classifier.task.favors(names).any():
        raise FairgateError(
            f"The model's outputs have no names, so they are numbered {listing(numbers)}, but "
            f"{source} {listing(names)}. So favorable could mean either. Name the outputs in "
            "order with classes=[...]."
        )
