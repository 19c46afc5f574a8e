"""What one profile is asked: a metric by some attributes, and the cells that it counts in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pytest_fairgate.data.attributes import MAX_GROUPS, Attribute
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric


@dataclass(frozen=True, eq=False)
class Question:
    evaluation: Evaluation
    metric: Metric
    protected: Sequence[Attribute]
    cells: Cells
    switched: Sequence[Attribute]  # the attributes whose counterfactuals go with each row
    facts: Facts  # without any intervention

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.protected)

    @property
    def subject(self) -> str:
        return subject(self.metric.name, self.names)

    @cached_property
    def under_test(self) -> set[Any]:
        """The columns that are not among this profile's variables."""
        return {column for attribute in self.protected for column in attribute.targets.columns}


def ask(evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]) -> Question:
    """The question, once it is known that it can have a profile."""
    cells = _cells(evaluation, metric, protected)
    if not metric.needs_counterfactuals:
        facts = evaluation.facts(metric, protected)
        return Question(evaluation, metric, protected, cells, (), facts)
    # A profile may try fewer values than a gate, and its baseline must come from the same ones.
    switched = evaluation.counterfactuals.switched(protected)
    flips = evaluation.counterfactuals.changed_under(switched)
    facts = Facts(evaluation.outcomes, evaluation.outcomes.decisions, flips=flips)
    return Question(evaluation, metric, protected, cells, switched, facts)


def _cells(evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]) -> Cells:
    if evaluation.classifier.recorded:
        raise FairgateError(
            "A profile intervenes on the model, and this audit has only recorded decisions. "
            "Build it with Audit(model, ...)."
        )
    measure = evaluation.measure(metric, protected)
    if measure.exact is None:
        name = subject(metric.name, measure.attributes)
        raise FairgateError(f"There is no profile, as {name} cannot be measured: {measure.reason}.")
    evaluation.outcomes.require_independent_rows()
    cells = evaluation.cells(metric, protected)
    if not metric.compares_groups:
        cells = cells.pooled()
    if cells.shape[1] > MAX_GROUPS:
        raise FairgateError(
            f"A profile takes at most {MAX_GROUPS:,} groups, and these attributes form "
            f"{cells.shape[1]:,}. Profile fewer of them at once."
        )
    return cells
