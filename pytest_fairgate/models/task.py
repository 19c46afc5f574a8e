"""What a model's outputs mean: how they become decisions, which are good, and when two differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pytest_fairgate.data.attributes import refuse_twins
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing, unknown
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.names import require_one_word
from pytest_fairgate.models.rule import LabelRule, Rule, infer_kind
from pytest_fairgate.models.runner import Runner

_MOST_CLASSES_TO_NAME = 30  # a column with more was named by mistake, and holds people's own values


class GuessedLogits(Rule):
    """For outputs that are taken for logits only because they cannot be probabilities."""


@dataclass(frozen=True)
class Classification:
    """The task of giving each row one of a few classes. A decision is a class's position.

    Attributes:
        favorable: The classes that are good for the person.
        classes: The names of the model's outputs, where the user or the model gives them.
        threshold: The score or probability from which a row gets the second class.
        output: What the model's scores are, where that was said.
    """

    favorable: tuple[Any, ...]
    classes: list[Any] | None = None
    threshold: float | None = None
    output: str | None = None

    def __post_init__(self) -> None:
        if self.threshold is None:
            return
        if not np.isfinite(self.threshold):
            raise FairgateError(f"threshold must be a number, not {self.threshold!r}.")
        if self.output != "scores" and not 0 <= self.threshold <= 1:
            raise FairgateError(
                f"threshold is a probability from 0 to 1, not {self.threshold}. To cut the model's "
                "own numbers, set output='scores'."
            )

    @property
    def cut(self) -> float:
        """Where the second class's score begins to decide for it."""
        return 0.5 if self.threshold is None else self.threshold

    @property
    def decides(self) -> bool:
        """Whether each row gets a class by itself. Scores do only at a threshold."""
        return self.output != "scores" or self.threshold is not None

    @property
    def decides_by_scores(self) -> bool:
        """Whether the scores decide even for a model that has a `predict` of its own."""
        return self.threshold is not None

    def for_model(self, model: Adapter) -> Self:
        """With the model's own classes, unless the user has given them other names."""
        own, given = model.classes, self.classes
        if given is None:
            return replace(self, classes=own)
        if len(set(given)) != len(given) or len(given) < 2:
            raise FairgateError(f"classes must name each output once, not {given!r}.")
        if own is not None and (
            len(own) != len(given) or (own != given and set(own) == set(given))
        ):
            raise FairgateError(
                f"classes is {listing(given)}, but the model's own are {listing(own)}. Give them "
                "in that order, or leave classes out."
            )
        return self

    def rule_for(self, model: Adapter, runner: Runner, inputs: Any, outputs: Array) -> Rule:
        """What `runner`'s outputs mean, going by the first that it gave."""
        named, given = runner.output_names, self.classes or list(range(outputs.shape[1]))
        if named and named != given and set(named) == set(given):
            raise FairgateError(
                f"The classes are {listing(given)}, but the model returns a table whose columns "
                f"are {listing(named)}. Give classes in that order."
            )
        # `output` and `threshold` describe the scores of a model that also has a `predict`.
        is_scores = runner is (model.scores or runner)
        threshold = self.threshold if is_scores else None
        kind = (self.output if is_scores else None) or runner.kind(inputs, len(outputs))
        if kind is None:
            kind = infer_kind(outputs)
            doubtful = outputs.shape[1] == 1 or model.scores_are_margins
            if kind == "logits" and doubtful and threshold is not None:
                raise FairgateError(
                    "The model's outputs are sometimes negative, so they are not probabilities, "
                    f"and threshold={threshold} could mean two things. Set output='scores' to cut "
                    "the outputs themselves there, or output='logits' to cut their probability."
                )
            if kind == "logits":
                return GuessedLogits(kind, outputs, self.classes, threshold, runner.detail)
        if kind != "labels":
            return Rule(kind, outputs, self.classes, threshold, runner.detail)
        if threshold is not None:
            raise FairgateError(
                "threshold needs probabilities, and the model returns decisions. Remove it, or "
                "set output='probabilities'."
            )
        return LabelRule(outputs, self.classes, model.classes, runner.source, runner.detail)

    def favors(self, classes: Sequence[Any]) -> Array:
        """Whether each of `classes` is good for the person."""
        return np.array([name in self.favorable for name in classes], dtype=bool)

    def differs(self, first: Array, second: Array) -> Array:
        """Whether each pair of decisions would be two different things to happen to a person."""
        return np.not_equal(first, second)

    def labels(self, dataset: Dataset, rule: Rule) -> tuple[Array, list[Any]]:
        """As `Dataset.labels`, once they are known to speak the same language as the decisions."""
        codes, labels = dataset.labels
        foreign = [label for label in labels if label not in rule.classes]
        unrelated = len(foreign) == len(labels) and not _binary([*labels, *rule.classes])
        if foreign and (rule.knows_all_classes or unrelated):
            raise FairgateError(
                f"The label {dataset.label!r} holds {_some(foreign)}, but the model's "
                f"classes are {_some(rule.classes)}. Name the model's outputs as the labels are "
                "spelt, with classes=[...], or correct those labels."
            )
        refuse_twins(f"{dataset.label} or the decision", [*rule.classes, *foreign])
        holding = f"The label {dataset.label!r} and the decisions hold"
        require_one_word(holding, [*rule.classes, *foreign] if foreign else [], self.favorable)
        return codes, labels

    def require_known_favorable(self, dataset: Dataset, rule: Rule) -> None:
        """Raise unless each favourable class is one that the model could decide for."""
        known = list(rule.classes)
        if not rule.knows_all_classes and any(name not in known for name in self.favorable):
            # A model may never make a decision that it could.
            if _binary(known):
                known = [0, 1]
            if dataset.label is not None:
                known += [label for label in self.labels(dataset, rule)[1] if label not in known]
        for name in self.favorable:
            if name not in known and len(known) > _MOST_CLASSES_TO_NAME:
                raise FairgateError(
                    f"The favorable class {name!r} is not among the {_some(known)} of the "
                    "decisions and labels. Check that the right columns are named."
                )
            if name not in known:
                raise FairgateError(
                    f"{unknown('favorable class', name, known)} If the model's outputs have "
                    "other names, give them in order with classes=[...]."
                )


def _some(values: Sequence[Any]) -> str:
    many = len(values) > _MOST_CLASSES_TO_NAME
    return f"{len(values):,} different values" if many else listing(values)


def _binary(values: list[Any]) -> bool:
    return all(value in (0, 1) for value in values)
