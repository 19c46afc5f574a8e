"""What all metrics of one model on one table are measured from. Each part is computed once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counterfactuals import Counterfactuals
from pytest_fairgate.metrics.counting.counts import Cells, make_cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.explanations.quality import Explanations, explain
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.scores.crossing import Crossings
from pytest_fairgate.metrics.slicing.standard import standardised


class Evidence:
    """The model's decisions, their counterfactuals and their explanations.

    In a stratum, `outcomes`, `dataset`, `facts` and `cells` are of its rows alone, while
    `counterfactuals` and `explanations` are still of all rows.
    """

    def __init__(self, outcomes: Outcomes, explaining: Explaining | None = None) -> None:
        self.outcomes = outcomes
        self.dataset, self.classifier = outcomes.dataset, outcomes.classifier
        trying = Counterfactuals if outcomes.selection is None else Crossings
        self.counterfactuals = trying(outcomes.for_counterfactuals())
        self.explaining = explaining or Explaining()
        self._explain = cache(partial(explain, outcomes, self.explaining))
        self._latest_cells: dict[object, Cells] = {}  # one only, since each has a code per row
        self._slices, self._fitted, self._adjusted = 1, False, True

    @property
    def explanations(self) -> Explanations:
        """Every row's explanation and its quality, for all metrics and attributes."""
        return self._explain()

    def sliced(
        self,
        rows: Array | None = None,
        slices: int = 1,
        *,
        fitted: bool = False,
        adjusted: bool = True,
    ) -> "Evidence":
        """One slice of this evidence, which shares what has been computed for all rows.

        Args:
            rows: The positions of its stratum's rows, if it has one.
            slices: How many slices there are, for which the intervals must allow.
            fitted: Whether groups that are given as probabilities are estimated by a fit.
            adjusted: Whether `adjust_for` applies.
        """
        part = Evidence.__new__(Evidence)
        vars(part).update(vars(self), _latest_cells={})
        part._slices, part._fitted, part._adjusted = slices, fitted, adjusted
        if rows is not None:
            part.outcomes = self.outcomes.part(rows)
            part.dataset = part.outcomes.dataset
        return part

    def facts(self, metric: Metric, attributes: Sequence[Attribute]) -> Facts:
        """What is true of each row under the model's own decisions, as far as `metric` asks."""
        if not metric.needs_counterfactuals:
            return self.outcomes.facts()
        return self.outcomes.facts(self.dataset.take(self.counterfactuals.changed(attributes)))

    def cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        """The cells in which `metric` counts the rows."""
        key = metric, *attributes
        if key not in self._latest_cells:
            self._latest_cells = {key: self._make_cells(metric, attributes)}
        return self._latest_cells[key]

    def _make_cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        dataset, standard = self.dataset, None
        grouping = dataset.grouping(attributes, keep_small=not metric.compares_groups)
        if metric.counts_labels:
            grouping = dataset.with_labels(grouping)
        if metric.needs_counterfactuals:
            untested = dataset.take(self.counterfactuals.untested(attributes))
            grouping = grouping.without(untested, "untested, with no word to swap").compact()
        # Over all rows together, the mix of strata is already the standard one.
        if self._adjusted and "adjust_for" in dataset.strata and metric.compares_groups:
            grouping, standard = standardised(dataset, attributes, grouping)
        cells = make_cells(metric, grouping, dataset.weights, self.outcomes.facts())
        return replace(cells, standard=standard, fitted=self._fitted, slices=self._slices)
