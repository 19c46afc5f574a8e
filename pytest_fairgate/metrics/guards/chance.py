"""A model that is given scrambled input guesses, and a guess treats every group alike."""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array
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


def skill_of(outcomes: Outcomes) -> Skill | None:
    """Over the labels that have enough rows; None unless there are two of those."""
    try:
        labels = outcomes.label_classes + 1  # 0 for a missing one
    except FairgateError:  # there is no label, or it is spelt otherwise than the classes
        return None
    dataset, decisions = outcomes.dataset, outcomes.decisions
    rows = np.bincount(dataset.with_weight(labels))
    common = 1 + np.flatnonzero(rows[1:] >= FEWEST_PER_LABEL)
    if len(common) < 2:
        return None
    scaled = None if dataset.weights is None else dataset.weights / dataset.weights.max()

    def by_label(chosen: Array | bool, weights: Array | None = scaled) -> Array:
        return np.bincount(labels * chosen, weights, minlength=len(rows))[common]

    totals, right = by_label(True), by_label(decisions + 1 == labels)
    within = by_label(np.isin(decisions + 1, common, kind="table"))
    squares = totals if scaled is None else by_label(True, scaled**2)
    recalls = right / totals
    variances = recalls * (1 - recalls) * squares / totals / totals
    return Skill(
        float(recalls.mean()),
        float((within / totals).mean() / len(common)),
        float(np.sqrt(variances.sum()) / len(common)),
    )
