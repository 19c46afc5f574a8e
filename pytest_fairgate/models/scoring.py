"""The tasks in which a model's outputs are read as scores: ranking and regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.rule import Rule
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.score_rules import UncutRule
from pytest_fairgate.models.task import Classification

DIRECTIONS = ["lower", "higher"]  # a regression's classes: the two sides of its threshold
NEEDS_SCORES = (
    "This needs scores, and the audit has only decisions. Audit a model that gives probabilities "
    "or scores, or name a column of them with score=. If the model's whole numbers are scores, "
    "set output='scores'."
)


@dataclass(frozen=True)
class Ranking(Classification):
    """A classifier whose rows are put in order of their scores, and not each given a class."""

    @property
    def decides(self) -> bool:
        return False

    @property
    def decides_by_scores(self) -> bool:
        return True

    def for_model(self, model: Adapter) -> Self:
        if model.scores is None:
            raise FairgateError(NEEDS_SCORES)
        return super().for_model(model)

    def rule_for(self, model: Adapter, runner: Runner, inputs: Any, outputs: Array) -> Rule:
        if runner is not model.scores:  # its own `predict`, which the scores are checked against
            return super().rule_for(model, runner, inputs, outputs)
        kind = self.output or runner.kind(inputs, len(outputs))
        is_number = outputs.dtype.kind == "f" and outputs.shape[1] == 1
        if kind is None and model.scores_are_margins:
            kind = "scores"
        elif is_number and kind in (None, "labels") and self.output is None:
            finite = outputs[np.isfinite(outputs)]
            are_logits = kind is None and (finite < 0).any()  # as they are without `select`
            if (finite != finite.round()).any() and not are_logits:  # they put the rows in order
                kind = "scores"
        if kind == "scores":
            return UncutRule(outputs, self.classes, runner.detail)
        rule = super().rule_for(model, runner, inputs, outputs)
        if rule.kind == "labels":
            raise FairgateError(NEEDS_SCORES)
        return rule


@dataclass(frozen=True)
class Regression(Classification):
    """The task of giving each row a number. A threshold parts the numbers into `DIRECTIONS`.

    Attributes:
        tolerance: How far a row's number may move without that counting as a change.
    """

    tolerance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.favorable) != 1 or self.favorable[0] not in DIRECTIONS:
            raise FairgateError(
                "In a regression, favorable says which numbers are good for the person: 'higher' "
                f"or 'lower', and not {listing(self.favorable)}."
            )

    @property
    def decides_by_scores(self) -> bool:
        return False  # a regressor's own `predict` gives its numbers

    def for_model(self, model: Adapter) -> Self:
        if model.classes is not None:
            raise FairgateError(
                f"task is 'regression', but the model is a classifier of {listing(model.classes)}. "
                "Leave task out, and name the class that is good for the person in favorable."
            )
        return self

    def rule_for(self, model: Adapter, runner: Runner, inputs: Any, outputs: Array) -> Rule:
        if outputs.shape[1] != 1:
            raise FairgateError(
                f"A regression has one number for each row, and the model gives "
                f"{outputs.shape[1]}. Audit a function that returns the one to judge."
            )
        if self.threshold is None:
            return UncutRule(outputs, self.classes, runner.detail)
        return Rule("scores", outputs, self.classes, self.threshold, runner.detail)

    def differs(self, first: Array, second: Array) -> Array:
        """Whether each pair of the model's numbers is further apart than the tolerance."""
        if self.tolerance is None:
            raise FairgateError(
                "For a regression, CDS counts the rows whose number moves by more than a "
                "tolerance. Give one in the output's own units, as in tolerance=50."
            )
        # Else rounding would decide for every row of a model that moves by just the tolerance.
        rounding = 4 * np.spacing(np.maximum(np.abs(first), np.abs(second)))
        moved: Array = np.abs(first - second) > self.tolerance + rounding
        return moved

    def labels(self, dataset: Dataset, rule: Rule) -> tuple[Array, list[Any]]:
        """Each true number's side of the threshold."""
        numbers = dataset.label_numbers
        if self.threshold is None:
            raise FairgateError(
                "This needs to know whose true outcome is favourable, and a regression's labels "
                "are numbers. Give a threshold, which cuts the labels too, or use error_gap or "
                "calibration_gap."
            )
        return np.where(dataset.unlabelled, -1, numbers >= self.threshold), DIRECTIONS
