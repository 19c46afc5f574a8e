"""The methods of `Audit` that find the people behind a number."""

from collections.abc import Callable, Sequence

import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.metric_methods import MetricMethods
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.switching import Switching
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.privacy import hiding_rows

# These change how rows are counted, and not which inputs are discriminated.
_FOR_SEARCH = ("within", "adjust_for", "per_class", "count", "reference", "swap")


class PeopleMethods(MetricMethods):
    """Who is harmed, where a metric says only how many."""

    dataset: Dataset
    _classifier: Classifier
    _build: Callable[[], Classifier]

    def _reserve_calls(self, attributes: Sequence[Attribute], more: int = 0) -> None:
        """Before the model first runs: raise if a service would pass its `max_calls`.

        The work is the rows, their counterfactuals under `attributes`, and `more` calls.
        """
        meter = self._classifier.model.meter
        if meter and meter.max_calls is not None:
            switching = Switching(self.dataset, self._build())
            switching.reserve(switching.sets(attributes), more)

    @hiding_rows
    def segment_gap(self, *attributes: str, depth: int = 2) -> Measure:
        """The widest gap in favourable rate that the data proves inside any segment.

        A segment is the rows that meet some conditions on their features, such as "region is north
        and age > 50". The measure's `groups` lists those with a proven gap, worst first.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.
            depth: The most conditions that describe a segment, from 1 to 5.

        Returns:
            The lower end of a 95% interval that allows for the search; 0 if no gap is proven.

        Raises:
            FairgateError: An attribute is unknown, `depth` is wrong, the audit's options rule this
                out, or the model fails.

        Example:
            In the north only men get offers, and in the south only women do.

            >>> rows = {"sex": list("FMFM") * 100, "offer": [0, 1, 1, 0] * 100}
            >>> rows["region"] = ["north", "north", "south", "south"] * 100
            >>> roles = {"prediction": "offer", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.spd("sex").value
            0.0
            >>> gap = audit.segment_gap("sex")
            >>> gap.groups["gap"].tolist()  # what is seen in each region
            [1.0, 1.0]
            >>> round(gap, 1)  # the part of it that 100 men and 100 women prove
            0.9
        """
        return self.measure("segment_gap", *attributes, depth=depth)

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

        Example:
            Being male decides only where skill and years add up to 5, and no real row's do.

            >>> rows = {"male": [0, 1], "skill": [1, 4], "years": [1, 4]}
            >>> def model(x):
            ...     return x.skill + x.years + x.male > 5
            >>> audit = Audit(model, rows, protected="male", favorable=True, features=list(rows))
            >>> audit.cds("male").value
            0.0
            >>> finds = audit.search("male", max_calls=1000)
            >>> (finds["skill"] + finds["years"]).tolist()  # one find near each real row
            [5, 5]
        """
        from pytest_fairgate.metrics.search.finds import require_arguments, search

        require_arguments(changes, max_calls, seed)
        chosen = self.dataset.select(attributes)
        self._reserve_calls([], max_calls)
        evaluation = self.evaluation
        evaluation.require_only(_FOR_SEARCH, "A search", chosen)
        return search(evaluation, chosen, changes, max_calls, seed)
