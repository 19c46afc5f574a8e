"""Each row's score: its probability of the favourable class, its recorded score or its number."""

from dataclasses import dataclass, replace
from functools import cached_property

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.scores.ordering import Ordering
from pytest_fairgate.models.rule import Rule
from pytest_fairgate.models.task import GuessedLogits

_SATURATED = 1e-12  # from 0 or 1


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores of the rows of `dataset`.

    Attributes:
        merit: Puts the rows in the order of `values`, but with the best for the person highest.
        lower_is_better: Whether that turns the order round.
        whole: Where these are a stratum's, the scores of all rows, among which they are ranked.
        only_ordered: Whether `values` rest on a doubtful guess, so that only their order is known.
    """

    dataset: Dataset
    values: Array
    merit: Array
    lower_is_better: bool = False
    whole: "Scores | None" = None
    only_ordered: bool = False

    @cached_property
    def ordering(self) -> Ordering:
        dataset = self.dataset
        queries = None if self.whole else dataset.queries
        return Ordering(self.merit, queries, dataset.weights, dataset.counts)

    @property
    def exposure(self) -> Array:
        """Each row's 1 / log2(1 + rank)."""
        return self.dataset.take((self.whole or self).ordering.exposure)

    def part(self, dataset: Dataset) -> "Scores":
        """Those of a part of the rows."""
        values, merit = dataset.take(self.values), dataset.take(self.merit)
        return replace(self, dataset=dataset, values=values, merit=merit, whole=self)

    def require_scale(self) -> None:
        """Raise unless the distances between `values` have a meaning."""
        if self.only_ordered:
            raise FairgateError(
                "This reads the size of each score, and the model's outputs could be logits or "
                "points on a scale of its own. Set output='logits' to compare their "
                "probabilities, or output='scores' to compare the outputs themselves."
            )

    def probabilities(self) -> Array:
        """The scores as probabilities of the favourable class."""
        self.require_scale()
        if self.values.min() < -0.01 or self.values.max() > 1.01:
            raise FairgateError(
                "Calibration compares probabilities with labels, and these scores go below 0 or "
                "above 1. Give probabilities, or set task='regression' if the labels are numbers."
            )
        return 1 - self.values if self.lower_is_better else self.values


def read_scores(dataset: Dataset, outputs: Array, rule: Rule, favors: Array) -> Scores:
    """The scores in a model's `outputs`. `favors` says which of the rule's classes are good."""
    if favors.all():
        raise FairgateError("Every class is favourable, so no score is better than another.")
    if rule.kind != "scores":
        values = rule.probabilities(outputs)[:, favors].sum(axis=1)
        doubtful = isinstance(rule, GuessedLogits) and (rule.width == 1 or _saturate(values))
        if rule.kind != "logits" or rule.width > 2:
            return Scores(dataset, values, values, only_ordered=doubtful)
        # Large logits that differ can have the same probability in a float.
        margins = outputs[:, -1].astype(float) - (outputs[:, 0] if rule.width == 2 else 0)
        return Scores(dataset, values, margins if favors[1] else -margins, only_ordered=doubtful)
    if rule.width > 2 and favors.sum() > 1:
        raise FairgateError(
            "Several classes are favourable, and their scores cannot be added up, as they are not "
            "probabilities. Name one class, or audit a model that gives probabilities."
        )
    values = outputs[:, favors.argmax() if rule.width > 2 else -1].astype(float)
    lower = rule.width <= 2 and not favors[1]
    return Scores(dataset, values, -values if lower else values, lower)


def _saturate(probabilities: Array) -> bool:
    """Whether most are as good as 0 or 1, as they are when points are taken for logits."""
    return bool((abs(probabilities - 0.5) > 0.5 - _SATURATED).mean() > 0.5)
