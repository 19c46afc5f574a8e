"""Measuring decisions that an engine has counted, and which metrics cannot do with that."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.guards.chance import FEWEST_PER_LABEL, Skill, skill_of
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.scores.values import Scores
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.settings import Settings


def needs_rows(metric: Metric, settings: Settings) -> bool:
    """Whether rows would give `metric` of recorded decisions something that counts cannot."""
    return settings.score is not None if metric.reads_scores else _reads_other_columns(metric)


def _reads_other_columns(metric: Metric) -> bool:
    return not (metric.rates or metric.reads_scores or metric.needs_explanations)


def evaluate(dataset: Dataset, classifier: Classifier, **options: Any) -> Evaluation:
    """An `Evaluation`, with these arguments, of rows or of an engine's counts."""
    if not isinstance(dataset, CountedDataset):
        return Evaluation(dataset, classifier, **options)
    [name] = classifier.features
    column = dataset.table.read([name])[name]
    cells = column.astype(object)  # Arrow refuses to look for numbers among texts
    undecided = cells.isna() | cells.isin([float("inf"), float("-inf")])
    with dataset.recounting({f"The column {name!r} is missing": undecided.to_numpy()}):
        return _CountedEvaluation(dataset, classifier, **options)


class _CountedEvaluation(Evaluation):
    def _set_up(self, outcomes: Outcomes, explaining: Explaining | None) -> None:
        counted = _CountedOutcomes.__new__(_CountedOutcomes)
        vars(counted).update(vars(outcomes))
        super()._set_up(counted, explaining)
        self._skill = cache(_skill_of_counts)

    def measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        if _reads_other_columns(metric):
            raise FairgateError(f"{metric.name} needs the rows, and the engine only counted them.")
        return super().measure(metric, attributes)

    def options(self, attributes: Sequence[Attribute]) -> list[str]:
        """The engine's counts are no option of the user's, and bar nothing that rows allow."""
        is_own = self.dataset.count in self.dataset.table.columns
        return [one for one in super().options(attributes) if one != "count" or is_own]


def _skill_of_counts(outcomes: Outcomes, *, of_scores: bool = False) -> Skill | None:
    """Only the rows can show whether scores beat chance, and only if they have enough labels."""
    skill = skill_of(outcomes)
    if skill is None or not of_scores:
        return skill
    assert isinstance(outcomes.dataset, CountedDataset)
    subject = f"A threshold with under {FEWEST_PER_LABEL} people on one side"
    rows = outcomes.dataset.collected(subject)
    return skill_of(Outcomes(rows, outcomes.classifier), of_scores=True)


class _CountedOutcomes(Outcomes):
    """Of a score only its side of each threshold is known, which nothing may take for a score."""

    @cached_property
    def scores(self) -> Scores:
        self._scored()  # which has the better words for a column of decisions
        raise FairgateError("This needs each row's score, and the engine has only counted them.")
