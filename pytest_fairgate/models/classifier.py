"""From raw rows to decisions: the features, the transform, the model and its decision rule."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, only, stray_text
from pytest_fairgate.data.tables import Table
from pytest_fairgate.errors import FairgateError, counted, listing, require_known
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.alignment import call_in_order
from pytest_fairgate.models.conforming import Conforming
from pytest_fairgate.models.randomness import seeded
from pytest_fairgate.models.rule import INVALID, Rule
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.score_rules import NumberRule
from pytest_fairgate.models.task import Classification
from pytest_fairgate.privacy import blaming


@dataclass(eq=False)
class Classifier:
    """A model as it is deployed. What its outputs mean is worked out from the first rows seen."""

    model: Adapter
    features: list[str]
    task: Classification
    transforms: Sequence[Any] = ()  # applied in turn; each a callable or has `.transform`
    recorded: bool = False  # the decisions are a column, and there is no model to ask again
    guessed: bool = False  # nobody named the features, so they are just the table's columns
    by_scores: bool = False  # the scores decide, although the model has a `predict`
    _rules: dict[str, Rule] = field(default_factory=dict, init=False)  # by `_role`

    def __post_init__(self) -> None:
        for transform in self.transforms:
            if not callable(getattr(transform, "transform", transform)):
                raise FairgateError(
                    f"transform must be a function or have a transform method, not {transform!r}."
                )
        self.task = self.task.for_model(self.model)

    @property
    def runner(self) -> Runner:
        """The call whose outputs decide."""
        predict, scores = self.model.predict, self.model.scores
        by_scores = predict is None or self.task.decides_by_scores or self.by_scores
        runner = scores if by_scores else predict
        if runner is None:
            raise FairgateError("threshold needs probabilities, and the model has only predict.")
        return runner

    @property
    def rule(self) -> Rule:
        """The decision rule, once some rows have been decided."""
        return self.rule_of(self.runner)

    def rule_of(self, runner: Runner) -> Rule:
        """What one of the model's calls means, once it has run."""
        return self._rules[self._role(runner)]

    def with_steps(self, before: Sequence[Conforming], after: Sequence[Conforming]) -> "Classifier":
        """With more transforms around its own. The two go on sharing their decision rules."""
        extended = copy.copy(self)
        extended.transforms = [*before, *self.transforms, *after]
        return extended

    def favoring(self, favorable: tuple[Any, ...]) -> "Classifier":
        """The same decisions, of which other ones may be the good ones."""
        other = copy.copy(self)
        other.task = replace(self.task, favorable=favorable)
        return other

    def cutting_at(self, threshold: float) -> "Classifier":
        """The same scores at another threshold, once some rows have been decided."""
        rule = copy.copy(self.rule)
        rule.threshold = threshold
        other = self._ruled_by(rule)
        other.task = replace(self.task, threshold=threshold)
        return other

    def giving_numbers(self) -> "Classifier":
        """A regressor whose `decide` gives its numbers, once some rows have been run."""
        return self._ruled_by(NumberRule(self.rule))

    def _ruled_by(self, rule: Rule) -> "Classifier":
        other = copy.copy(self)
        other._rules = self._rules | {self._role(self.runner): rule}
        return other

    def transformed(self, rows: pd.DataFrame) -> Any:
        """What the transforms make of raw rows."""
        inputs: Any = only(rows, self.features).copy()  # a transform may edit what it is given
        for transform in self.transforms:
            with self._blaming("The transform", rows):
                inputs = call_in_order(getattr(transform, "transform", transform), inputs)
        return inputs

    def encode(self, rows: pd.DataFrame, runner: Runner | None = None) -> Any:
        """The model's input for raw rows."""
        return self.prepared(self.transformed(rows), rows, runner)

    def prepared(self, inputs: Any, rows: pd.DataFrame, runner: Runner | None = None) -> Any:
        """What the transforms made of `rows`, in the form that the model takes."""
        with self._blaming("Converting the model's input", rows):
            return (runner or self.runner).prepare(inputs, len(rows))

    def innermost_input(self, rows: pd.DataFrame) -> Any:
        """As `encode`, and on through a pipeline's own preprocessing."""
        inputs = self.encode(rows)
        for step in self.model.preprocessing:
            with self._blaming("The model", rows):
                inputs = step.transform(inputs)
        return inputs

    def outputs(self, rows: pd.DataFrame, runner: Runner | None = None) -> Array:
        """The model's outputs for raw rows, shaped (rows, outputs per row)."""
        return self.run(self.encode(rows, runner), len(rows), runner)

    def run(self, inputs: Any, rows: int, runner: Runner | None = None) -> Array:
        """The model's outputs for `rows` rows of encoded inputs."""
        runner = runner or self.runner
        outputs = self.call(inputs, rows, runner)
        if self._role(runner) not in self._rules:
            with self._blaming("The model", inputs):
                self._rules[self._role(runner)] = self.task.rule_for(
                    self.model, runner, inputs, outputs
                )
        return outputs

    def call(self, inputs: Any, rows: int, runner: Runner) -> Array:
        """As `run`, for rows that are too few or too odd to settle what the outputs mean."""
        with self._blaming("The model", inputs):
            return runner.run(inputs, rows)

    def decide(self, rows: pd.DataFrame) -> Array:
        """Each row's position in `rule.classes`, or `INVALID`."""
        outputs = self.outputs(rows)
        return self.rule.decide(outputs)

    def predict(self, table: Table) -> Array:
        """Each row's decision, as a label; its number, where that is what `decide` gives."""
        for feature in self.features:
            require_known("column", feature, table.columns)
        parts = []
        for span, rows in table.chunks(self.features):
            with seeded(span.start):
                parts.append(self.decide(rows))
        decisions = self.require_valid(np.concatenate(parts))
        if decisions.dtype.kind == "f":
            return decisions
        labels: Array = pd.Series(self.rule.classes).to_numpy()[decisions]
        return labels

    def probabilities(self, rows: pd.DataFrame) -> Array:
        """Each class's probability, shaped (rows, classes)."""
        runner = self.model.scores or self.runner
        outputs = self.outputs(rows, runner)
        self.require_valid(self.rule_of(runner).decide(outputs))
        return self.rule_of(runner).probabilities(outputs)

    def require_valid(self, decisions: Array, what: str = "row") -> Array:
        invalid = int(
            (np.isnan(decisions) if decisions.dtype.kind == "f" else decisions == INVALID).sum()
        )
        if invalid:
            source = f"The column {self.features[0]!r}" if self.recorded else "The model's output"
            raise FairgateError(
                f"{source} is missing, NaN or infinite for {counted(invalid, what)}, so there is "
                "no decision to judge. Look for empty cells, or values that the transform does "
                "not know."
            )
        return decisions

    @property
    def network(self) -> "Classifier":
        """The same decisions from a torch module if that is possible; else this classifier."""
        if self.model.network is None or self.model.is_module:
            return self
        steps, module = self.model.network()
        task = replace(self.task, output=None)
        return replace(self, model=module, task=task, transforms=[*self.transforms, *steps])

    def _role(self, runner: Runner) -> str:
        return "predict" if runner is self.model.predict else "scores"

    def _blaming(self, culprit: str, given: Any) -> AbstractContextManager[None]:
        def advice() -> str:
            return (
                f"The features are {listing(self.features, most=30)}. Check that features and "
                f"transform match its training.{stray_text(given)}"
            )

        return blaming(culprit, given, advice)
