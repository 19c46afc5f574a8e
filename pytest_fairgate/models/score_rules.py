"""Rules for scores that no threshold cuts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.rule import Rule


class UncutRule(Rule):
    """Parts the scores near their median, only so that the checks on a model have decisions."""

    def __init__(self, first: Array, classes: Sequence[Any] | None, detail: str | None) -> None:
        super().__init__("scores", first, classes, None, detail)
        if self.width <= 2:
            self.threshold = _near_the_median(first[:, -1].astype(float))

    def _wording(self) -> str:
        return "none, as the scores are not cut"


class NumberRule(Rule):
    """What happens to a row is its number itself, which is NaN where that is not valid."""

    def __init__(self, rule: Rule) -> None:
        vars(self).update(vars(rule))

    def decide(self, outputs: Array) -> Array:
        numbers = outputs[:, 0]
        return np.where(np.isfinite(numbers), numbers, np.nan)


def _near_the_median(scores: Array) -> float:
    """In a wide gap between two scores, so that rounding tips no row over it."""
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        return 0.0
    steps = np.unique(np.quantile(scores, np.linspace(0.4, 0.6, 5), method="nearest"))
    if len(steps) == 1 or np.isclose(steps[0], steps[-1], rtol=1e-4, atol=0):
        return float(scores.mean() + 1e-4 * abs(steps[0]))
    middle = np.unique(scores[(scores >= steps[0]) & (scores <= steps[-1])])
    widest = np.diff(middle).argmax()
    return float(middle[widest : widest + 2].mean())
