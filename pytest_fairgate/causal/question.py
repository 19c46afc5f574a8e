"""What one profile is asked: a metric by some attributes, and the cells that it counts in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pytest_fairgate.causal.summands import Summands
from pytest_fairgate.data.attributes import MAX_GROUPS, Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.catalog import METRICS, subject
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.slicing.slices import Slice, slices_of
from pytest_fairgate.metrics.statistics import Mean, MeanOfRanks
from pytest_fairgate.models.classifier import Classifier

# Under the other options a row's part in a metric depends on the other rows' answers or strata.
_HONOURED = ("regression", "cut-offs", "within", "per_class", "count", "reference")


@dataclass(frozen=True, eq=False)
class Question:
    dataset: Dataset
    classifier: Classifier  # whose `decide` gives what the metric reads
    protected: Sequence[Attribute]
    cells: Cells
    switched: Sequence[Attribute]  # the attributes whose counterfactuals go with each row
    facts: Facts  # without any intervention
    cut: str  # the name of the cut-off, where there are several
    notes: tuple[str, ...]

    @property
    def metric(self) -> Metric:
        return self.cells.metric

    @property
    def reads_numbers(self) -> bool:
        """Whether a regression's numbers take the place of decisions."""
        return self.facts.decisions.dtype.kind == "f"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.protected)

    @property
    def subject(self) -> str:
        return subject(self.metric.name, self.names)

    @cached_property
    def summands(self) -> Summands:
        return Summands(self.metric, self.dataset)

    @cached_property
    def under_test(self) -> set[Any]:
        """The columns that are not among this profile's variables."""
        return {column for attribute in self.protected for column in attribute.targets.columns}


def has_profile(evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]) -> bool:
    """Whether a metric of this kind has a profile, for this kind of audit and its options."""
    is_honoured = set(evaluation.options(protected)) <= set(_HONOURED)
    able = _adds_up(metric, regression=evaluation.outcomes.is_regression)
    return able and is_honoured and not evaluation.classifier.recorded


def _adds_up(metric: Metric, *, regression: bool) -> bool:
    """Whether `metric` follows from sums, to which each row adds whatever the others get."""
    statistic = metric.statistics[0]
    is_mean = isinstance(statistic, Mean) and not isinstance(statistic, MeanOfRanks)
    return metric.profiled or (regression and is_mean)


def ask(evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]) -> Question:
    """The question about the slice that decides the metric, if that can have a profile."""
    metric, worst = _worst_slice(evaluation, metric, protected)
    evidence = worst.view.evidence  # of all rows
    outcomes = evidence.outcomes
    if not outcomes.is_decided_for(metric):
        outcomes = outcomes.for_counterfactuals()
    switched, flips = [], None
    if metric.needs_counterfactuals:
        # A profile may try fewer values than a gate, and its baseline must come from the same ones.
        switched = evidence.counterfactuals.switched(protected)
        flips = evidence.counterfactuals.changed_under(switched)
    return Question(
        evaluation.dataset,
        outcomes.classifier,
        protected,
        _cells(evaluation.dataset, worst, metric, protected),
        switched,
        outcomes.facts(flips),
        worst.view.cut,
        (f"It is for {worst.name}, where the metric is worst.",) if worst.name else (),
    )


def _worst_slice(
    evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]
) -> tuple[Metric, Slice]:
    if evaluation.classifier.recorded:
        raise FairgateError(
            "A profile intervenes on the model, and this audit has only recorded decisions. "
            "Build it with Audit(model, ...)."
        )
    regression = evaluation.outcomes.is_regression
    if not _adds_up(metric, regression=regression):
        able = [name for name, one in METRICS.items() if _adds_up(one, regression=regression)]
        raise FairgateError(
            f"{metric.name} has no profile in this audit. These have: {listing(able, most=20)}."
        )
    evaluation.require_only(_HONOURED, "A profile", protected)
    measure = evaluation.measure(metric, protected)
    if measure.exact is None:
        name = subject(metric.name, measure.attributes)
        raise FairgateError(f"There is no profile, as {name} cannot be measured: {measure.reason}.")
    evaluation.outcomes.require_independent_rows()
    slices = slices_of(evaluation.views.for_metric(measure.metric), protected, adjusted=True)
    return measure.metric, next(one for one in slices if one.name == (measure.slice or ""))


def _cells(dataset: Dataset, worst: Slice, metric: Metric, protected: Sequence[Attribute]) -> Cells:
    """The slice's cells, with a code for every row of the table."""
    cells = worst.evidence.cells(metric, protected)
    if not metric.compares_groups:
        cells = cells.pooled()
    if cells.shape[1] > MAX_GROUPS:
        raise FairgateError(
            f"A profile takes at most {MAX_GROUPS:,} groups, and these attributes form "
            f"{cells.shape[1]:,}. Profile fewer of them at once."
        )
    if not worst.stratum:
        return cells
    codes = np.full(len(dataset), -1, dtype=cells.codes.dtype)
    codes[dataset.strata["within"].members[worst.stratum]] = cells.codes
    return replace(cells, codes=codes, weights=dataset.weights)
