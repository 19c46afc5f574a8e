"""The check that outputs are on the scale that they are taken to be on."""

from collections.abc import Sequence

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.scoring import Regression

_FEWEST_ROWS = 50
_FEWEST_POINTS = 20
_CLEAR_SHARE = 0.05
# Just past them, even in 32 bits.
_OVER_ONE, _OVER_POINTS = (one * (1 + 2**-22) for one in (1, _FEWEST_POINTS))


def require_fitting_rule(classifier: Classifier, dataset: Dataset, outputs: Array) -> None:
    """Raise if the first rows' `outputs` are not what they were taken for."""
    rule, task = classifier.rule, classifier.task
    if task.output or not rule.knows_all_classes:
        return
    if rule.width == 1 and rule.kind == "logits" and dataset.label is not None:
        codes, labels = dataset.labels
        known = np.flatnonzero(codes[: len(outputs)] >= 0)
        truth = np.array([one == rule.classes[1] for one in labels], dtype=bool)[codes[known]]
        if len(known) >= _FEWEST_ROWS and _estimate_the_label(outputs[known, 0], truth):
            raise FairgateError(
                "The model's one output was taken for a logit, which is cut at 0. But it follows "
                "the label's own 0 and 1, as after training with a squared error. To cut it as it "
                "is, set output='scores' and a threshold such as 0.5. If not, set output='logits'."
            )
    if rule.width > 1 and rule.threshold is None and _are_separate_chances(outputs):
        raise FairgateError(
            "The model's outputs were taken for rival classes, of which the highest wins. But many "
            "rows have several over 0.5, as with a model that answers several questions. Audit a "
            "function that returns the one output that decides. If the highest does win, set "
            "output='probabilities'."
        )


def require_threshold_in_scale(classifier: Classifier, dataset: Dataset, outputs: Array) -> None:
    """A threshold of 0.5 for scores from 0 to 100 would tell only 0 from the rest."""
    rule, scores = classifier.rule, outputs[:, -1]
    if rule.kind != "scores" or isinstance(classifier.task, Regression) or rule.threshold is None:
        return
    people = np.ones(len(scores)) if dataset.counts is None else dataset.counts[: len(scores)]
    are_points = (
        scores.min() >= 0
        and people @ (scores >= _OVER_ONE) > people.sum() / 2
        and scores.max() >= _OVER_POINTS
    )
    if are_points and 0 < rule.threshold < 1:
        raise FairgateError(
            f"threshold={rule.threshold:g} looks like a probability, but most scores are over 1, "
            f"and some over {_FEWEST_POINTS}. Give it on the scores' own scale, such as 50 for "
            "scores up to 100. If it is right as it is, multiply it and the scores by 100."
        )


def with_telling_scores(thresholds: Sequence[float]) -> list[float]:
    """Where to band scores that an engine only counts, so that their scale can still be checked."""
    marks = (0, _OVER_ONE, _OVER_POINTS) if any(0 < one < 1 for one in thresholds) else ()
    return list({*thresholds, *marks})


def _estimate_the_label(scores: Array, truth: Array) -> bool:
    at_half, at_zero = (((scores > cut) == truth).mean() for cut in (0.5, 0))
    errors = (scores - truth) ** 2
    return bool(
        at_half > at_zero + _CLEAR_SHARE and errors.mean() < (1 - _CLEAR_SHARE) * truth.var()
    )


def _are_separate_chances(outputs: Array) -> bool:
    if len(outputs) < _FEWEST_ROWS or not 0 <= outputs.min() < 0.2 < 0.8 < outputs.max() <= 1:
        return False
    return bool(((outputs > 0.55).sum(axis=1) > 1).mean() > _CLEAR_SHARE)
