"""What all metrics of one model on one table are measured from. Each part is computed once."""

from collections.abc import Sequence
from functools import cached_property

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.metrics.counterfactuals import Counterfactuals
from pytest_fairgate.metrics.counting.counts import Cells, make_cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.explanations.quality import Explanations, explain
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.models.classifier import Classifier


class Evidence:
    """The model's decisions, their counterfactuals and their explanations."""

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        explaining: Explaining | None = None,
    ) -> None:
        self.outcomes = Outcomes(dataset, classifier)
        self.dataset, self.classifier = dataset, self.outcomes.classifier
        self.counterfactuals = Counterfactuals(self.outcomes)
        self.explaining = explaining or Explaining()
        self._latest_cells: dict[object, Cells] = {}  # one only, since each has a code per row

    @cached_property
    def explanations(self) -> Explanations:
        """Every row's explanation and its quality, for all metrics and attributes."""
        return explain(self.outcomes, self.explaining)

    def facts(self, metric: Metric, attributes: Sequence[Attribute]) -> Facts:
        """What is true of each row under the model's own decisions, as far as `metric` asks."""
        flips = self.counterfactuals.changed(attributes) if metric.needs_counterfactuals else None
        return Facts(self.outcomes, self.outcomes.decisions, flips=flips)

    def cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        """The cells in which `metric` counts the rows."""
        key = metric, *attributes
        if key not in self._latest_cells:
            self._latest_cells = {key: self._make_cells(metric, attributes)}
        return self._latest_cells[key]

    def _make_cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        grouping = self.dataset.grouping(attributes, keep_small=not metric.compares_groups)
        if metric.counts_labels:
            grouping = self.dataset.with_labels(grouping)
        facts = Facts(self.outcomes, self.outcomes.decisions)
        return make_cells(metric, grouping, self.dataset.weights, facts)
