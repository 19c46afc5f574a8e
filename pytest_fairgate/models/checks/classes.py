"""The check that a score stands for the class that it is taken for."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.checks.probe import Probe, differing
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.names import require_no_kind_of, require_one_word
from pytest_fairgate.models.runner import follow_from

_MOST_BESIDE_LABELS = 2  # decisions that are no outcome, such as "refer" and "withdrawn"
_MOST_UNNAMED = 10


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


def require_decisions_not_points(classifier: Classifier, dataset: Dataset) -> None:
    """Of a score in whole points, `favorable=1` would count only those with exactly one point."""
    rule, task = classifier.rule, classifier.task
    numbers = [one for one in rule.classes if isinstance(one, Real)]
    if rule.knows_all_classes or task.favorable != (1,) or len(numbers) <= _MOST_BESIDE_LABELS:
        return
    labels = [] if dataset.label is None else dataset.labels[1]
    unlabelled = [one for one in numbers if one not in labels]
    if len(unlabelled) > (_MOST_BESIDE_LABELS if len(labels) == 2 else _MOST_UNNAMED):
        raise FairgateError(
            f"The decisions are {len(numbers):,} different whole numbers, so they look like "
            "scores, and favorable=1 would count only a score of exactly 1. Give a threshold, "
            "with output='scores' for a model or score= for a column. If they are classes, list "
            "them in classes=[...], or give a label that holds them."
        )


def require_one_word_for_favorable(classifier: Classifier) -> None:
    """Beside a favourable 'Yes', 'Y' would count as a refusal."""
    if not classifier.rule.knows_all_classes:
        require_one_word("The decisions hold", classifier.rule.classes, classifier.task.favorable)
        require_no_kind_of(classifier.rule.classes, classifier.task.favorable)


def require_scores_follow_decisions(classifier: Classifier, rows: pd.DataFrame) -> None:
    """Where a threshold on the scores replaces the model's own decisions, they must not clash."""
    predict = classifier.model.predict
    if predict is None or predict is classifier.runner or classifier.rule.width > 2:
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
    if rule.kind == "labels":
        follows = follow_from(scores, second)
    else:
        both = rule.probabilities(own), classifier.rule.probabilities(classifier.outputs(rows))
        follows = classifier.rule.kind == "scores" or np.allclose(*both, atol=1e-3)
    if not follows:
        use, cure = "threshold would cut", "Leave threshold out"
        if classifier.task.threshold is None:
            use, cure = "This would rank the rows by", "Gate its own decisions"
        raise FairgateError(
            f"{use} the model's bare scores, but its own predict does more than cut them, so "
            f"another model would be judged. {cure}, or audit a function that returns the scores."
        )


def require_inner_order(probe: Probe) -> None:
    """Raise if a wrapper hands on a model's scores, which `classes` names in another order."""
    given = probe.classifier.task.classes or []
    inner = (one.reader for one in probe.readings if isinstance(one.reader, Adapter))
    own = next(filter(None, (model.classes for model in inner)), given)
    if own == given or set(own) != set(given) or probe.outputs is None:
        return
    scores = probe.inner_scores_with({})
    if scores is not None and not differing(scores, probe.outputs).any():
        raise FairgateError(
            f"classes is {listing(given)}, but the scores are those of a model whose own are "
            f"{listing(own)}. Give them in that order."
        )


def _refuse_ambiguity(classifier: Classifier, source: str, names: Sequence[Any]) -> None:
    numbers = classifier.rule.classes
    if any(name not in numbers for name in names) and classifier.task.favors(names).any():
        raise FairgateError(
            f"The model's outputs have no names, so they are numbered {listing(numbers)}, but "
            f"{source} {listing(names)}. So favorable could mean either. Name the outputs in "
            "order with classes=[...]."
        )
