"""The methods of `Audit` that find the people behind a number."""

from collections.abc import Callable, Sequence

import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.metric_methods import MetricMethods
from pytest_fairgate.metrics.search.finds import search
from pytest_fairgate.metrics.switching import Switching
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.privacy import hiding_rows

# These change how rows are counted, and not which inputs are discriminated.
_FOR_SEARCH = ("within", "adjust_for", "per_class", "count", "reference")


class PeopleMethods(MetricMethods):
    """Who is harmed, where a metric says only how many."""

    dataset: Dataset
    _classifier: Classifier
    _build: Callable[[], Classifier]

    def _reserve_calls(self, attributes: Sequence[Attribute]) -> None:
        """Before the model first runs: raise if CDS would take a service past its `max_calls`."""
        meter = self._classifier.model.meter
        if meter and meter.max_calls is not None:
            switching = Switching(self.dataset, self._build())
            switching.reserve(switching.sets(attributes))

    @hiding_rows
    def search(
        self, *attributes: str, changes: int = 3, max_calls: int = 1_000_000, seed: int = 0
    ) -> pd.DataFrame:
        """Discriminated inputs that are not in the data, but are close to rows that are.

        An input is discriminated if it gets another decision when only its protected attributes
        change. Each find is a real row that is not, with a few unprotected features set to values
        that other rows have. Undoing any one of those changes ends the discrimination.

        Args:
            attributes: The protected attributes; by default, all.
            changes: The most features in which a find may differ from its real row.
            max_calls: The most inputs to give the model, besides the audit's own run and checks.
            seed: The same seed gives the same finds.

        Returns:
            A row for each find, and at most one for each real row: the input's features, `row`
            (the real row's position), `counterfactual` (in words), `counterfactual_<column>` (the
            value that it sets), `decision`, `counterfactual_decision` and `changed` (the features
            that differ from the real row's). It holds rows' values. No finds is no proof of none.

        Raises:
            FairgateError: An argument is wrong, the model fails, or CDS could not be measured
                for these attributes, so that finding nothing would mean nothing.
        """
        evaluation = self.evaluation
        chosen = evaluation.dataset.select(attributes)
        evaluation.require_only(_FOR_SEARCH, "A search", chosen)
        return search(evaluation, chosen, changes, max_calls, seed)
