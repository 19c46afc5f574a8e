"""From raw rows to decisions: the features, the transform, the model and its decision rule."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, stray_text
from pytest_fairgate.data.tables import Table
from pytest_fairgate.errors import FairgateError, counted, listing, require_known
from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.rule import INVALID, OUTPUT_KINDS, LabelRule, Rule, infer_kind
from pytest_fairgate.models.runner import Runner


@dataclass(eq=False)
class Classifier:
    """A model as it is deployed. What its outputs mean is worked out from the first rows seen."""

    model: Model
    features: list[str]
    transforms: Sequence[Any] = ()  # applied in turn; each a callable or has `.transform`
    output: str | None = None
    classes: list[Any] | None = None
    threshold: float | None = None
    recorded: bool = False  # the decisions are a column, and there is no model to ask again
    _rules: dict[Runner, Rule] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.output is not None and not self.recorded:
            require_known("output", self.output, OUTPUT_KINDS)
        for transform in self.transforms:
            if not callable(getattr(transform, "transform", transform)):
                raise FairgateError(
                    f"transform must be a function or have a transform method, not {transform!r}."
                )
        self._check_classes()
        self._check_threshold()

    @property
    def runner(self) -> Runner:
        """The call whose outputs decide."""
        predict, scores = self.model.predict, self.model.scores
        runner = scores if predict is None or self.threshold is not None else predict
        if runner is None:
            raise FairgateError("threshold needs probabilities, and the model has only predict.")
        return runner

    @property
    def rule(self) -> Rule:
        """The decision rule, once some rows have been decided."""
        return self._rules[self.runner]

    def encode(self, rows: pd.DataFrame, runner: Runner | None = None) -> Any:
        """The model's input for raw rows."""
        inputs: Any = rows[self.features].copy()  # a transform may edit what it is given
        for transform in self.transforms:
            with _blaming("The transform", self.features, rows):
                inputs = getattr(transform, "transform", transform)(inputs)
        return (runner or self.runner).prepare(inputs, len(rows))

    def innermost_input(self, rows: pd.DataFrame) -> Any:
        """As `encode`, and on through a pipeline's own preprocessing."""
        inputs = self.encode(rows)
        for step in self.model.preprocessing:
            inputs = step.transform(inputs)
        return inputs

    def outputs(self, rows: pd.DataFrame, runner: Runner | None = None) -> Array:
        """The model's outputs for raw rows, shaped (rows, outputs per row)."""
        return self.run(self.encode(rows, runner), len(rows), runner)

    def run(self, inputs: Any, rows: int, runner: Runner | None = None) -> Array:
        """The model's outputs for `rows` rows of encoded inputs."""
        runner = runner or self.runner
        with _blaming("The model", self.features, inputs):
            outputs = runner.run(inputs, rows)
            if runner not in self._rules:
                self._rules[runner] = self._make_rule(runner, inputs, outputs)
        return outputs

    def decide(self, rows: pd.DataFrame) -> Array:
        """Each row's position in `rule.classes`, or `INVALID`."""
        outputs = self.outputs(rows)
        return self.rule.decide(outputs)

    def predict(self, table: Table) -> Array:
        """Each row's decision, as a label."""
        for feature in self.features:
            require_known("column", feature, table.columns)
        parts = [self.decide(rows) for _, rows in table.chunks(self.features)]
        decisions = self.require_valid(np.concatenate(parts))
        labels: Array = pd.Series(self.rule.classes).to_numpy()[decisions]
        return labels

    def probabilities(self, rows: pd.DataFrame) -> Array:
        """Each class's probability, shaped (rows, classes)."""
        runner = self.model.scores or self.runner
        outputs = self.outputs(rows, runner)
        self.require_valid(self._rules[runner].decide(outputs))
        return self._rules[runner].probabilities(outputs)

    def require_valid(self, decisions: Array, what: str = "row") -> Array:
        invalid = int((decisions == INVALID).sum())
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
        if self.model.torch_twin is None:
            return self
        steps, module = self.model.torch_twin()
        return replace(
            self, model=adapt(module), transforms=[*self.transforms, *steps], output=None
        )

    def _make_rule(self, runner: Runner, inputs: Any, outputs: Array) -> Rule:
        # `output` describes the scores of a model that has both those and a `predict`.
        declared = self.output if runner is (self.model.scores or runner) else None
        kind = declared or runner.kind(inputs, len(outputs)) or infer_kind(outputs)
        if kind != "labels":
            return Rule(kind, outputs, self.classes, self.threshold)
        if self.threshold is not None:
            raise FairgateError(
                "threshold needs probabilities, and the model returns decisions. Remove it, or "
                "set output='probabilities'."
            )
        source = "the model's predict" if runner is self.model.predict else "the model's labels"
        if self.model.original is None:
            source = f"the column {self.features[0]!r}"
        return LabelRule(outputs, self.classes, self.model.classes, source)

    def _check_classes(self) -> None:
        own = self.model.classes
        if self.classes is None:
            self.classes = own
        elif len(set(self.classes)) != len(self.classes) or len(self.classes) < 2:
            raise FairgateError(f"classes must name each output once, not {self.classes!r}.")
        elif own is not None and (
            len(own) != len(self.classes) or (own != self.classes and set(own) == set(self.classes))
        ):
            raise FairgateError(
                f"classes is {listing(self.classes)}, but the model's own are {listing(own)}. "
                "Give them in that order, or leave classes out."
            )

    def _check_threshold(self) -> None:
        if self.threshold is None:
            return
        if not isinstance(self.threshold, Real) or not np.isfinite(self.threshold):
            raise FairgateError(f"threshold must be a number, not {self.threshold!r}.")
        self.threshold = float(self.threshold)
        if not self.recorded and not 0 <= self.threshold <= 1:
            raise FairgateError(f"threshold is a probability from 0 to 1, not {self.threshold}.")


@contextmanager
def _blaming(culprit: str, features: list[str], given: Any) -> Iterator[None]:
    try:
        yield
    except FairgateError:
        raise
    except Exception as error:
        raise FairgateError(
            f"{culprit} failed with {type(error).__name__}: {error}\nThe features are "
            f"{listing(features, most=30)}. Check that features and transform match its training."
            + stray_text(given)
        ) from error
