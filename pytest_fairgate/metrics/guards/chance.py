"""A model that is given scrambled input guesses, and a guess treats every group alike."""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.outcomes import Outcomes

FEWEST_PER_LABEL = 100
_STANDARD_ERRORS = 1.96
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Skill:
    """Balanced accuracy, the mean over the labels of the share of their rows decided rightly."""

    accuracy: float
    chance: float  # what the same decisions would get if they were dealt out at random
    error: float  # the standard error of `accuracy`

    @property
    def reason(self) -> str | None:
        """Why no check can pass, if the model does no better than a guess."""
        if self.accuracy > self.chance + _ROUNDING:
            return None
        return (
            f"the model does no better than chance: its balanced accuracy is {self.accuracy:.3f}, "
            f"and guessing gives {self.chance:.3f}. That is the usual sign of classes that are "
            "the wrong way round, a missing transform, or rows or columns out of order"
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """Half of all guesses land above chance. So does a weak model, which must not fail."""
        if self.reason or self.accuracy > self.chance + _STANDARD_ERRORS * self.error:
            return ()
        return (
            f"the model's balanced accuracy of {self.accuracy:.3f} cannot be told from chance "
            f"({self.chance:.3f}), so check that it gets the input that it was trained on",
        )


def is_lopsided(outcomes: Outcomes) -> bool:
    """Whether so few people are on one side of the cut that their labels are mostly luck."""
    dataset = outcomes.dataset
    people = 1 if dataset.counts is None else dataset.counts
    favored = float((outcomes.favored * people).sum())
    return min(favored, dataset.people - favored) < FEWEST_PER_LABEL


def skill_of(outcomes: Outcomes, *, of_scores: bool = False) -> Skill | None:
    """Over the labels that have enough rows; None unless there are two of those.

    Args:
        of_scores: Judge the scores, by favouring their better half, and not the decisions.
    """
    dataset = outcomes.dataset
    try:
        if not of_scores and outcomes.shares is None:
            labels, decisions = outcomes.label_classes + 1, outcomes.decisions + 1
            return _skill(dataset, labels, decisions == labels, decisions)
        deserving = _deserving(outcomes)
    except FairgateError:  # there is no label, or it is spelt otherwise than the classes
        return None
    shares = outcomes.scores.ordering.shares(Cut("share", 0.5)) if of_scores else outcomes.favored
    labels = (deserving + 1) * ~dataset.unlabelled
    return _skill(dataset, labels, np.where(deserving, shares, 1.0 - shares), None)


def _deserving(outcomes: Outcomes) -> Array:
    """In a regression, the labels that are better than their mean."""
    if not outcomes.is_regression:
        return outcomes.favorable_labels
    dataset = outcomes.dataset
    numbers = np.nan_to_num(dataset.label_numbers) * (-1 if outcomes.scores.lower_is_better else 1)
    weights = ~dataset.unlabelled * (1.0 if dataset.weights is None else dataset.weights)
    deserving: Array = numbers > numbers @ weights / (weights.sum() or 1)
    return deserving


def _skill(dataset: Dataset, labels: Array, hits: Array, decisions: Array | None) -> Skill | None:
    """`labels` and `decisions` count from 1, and a missing label is 0."""
    counts = None if dataset.counts is None else dataset.with_weight(dataset.counts)
    rows = np.bincount(dataset.with_weight(labels), counts)
    common = 1 + np.flatnonzero(rows[1:] >= FEWEST_PER_LABEL)
    if len(common) < 2:
        return None
    scaled = None if dataset.weights is None else dataset.weights / dataset.weights.max()

    def by_label(amounts: Array | None) -> Array:
        if scaled is not None:
            amounts = scaled if amounts is None else scaled * amounts
        return np.bincount(labels, amounts, minlength=len(rows))[common]

    totals, right = by_label(None), by_label(hits)
    within = totals if decisions is None else by_label(np.isin(decisions, common, kind="table"))
    people = 1 if dataset.counts is None else np.maximum(dataset.counts, 1)
    squares = totals if scaled is None else by_label(scaled / people)
    recalls = right / totals
    variances = recalls * (1 - recalls) * squares / totals / totals
    return Skill(
        float(recalls.mean()),
        float((within / totals).mean() / len(common)),
        float(np.sqrt(variances.sum()) / len(common)),
    )
