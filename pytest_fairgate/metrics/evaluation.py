"""Every metric of one model on one table. Each is computed once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.explanations.gaps import measure_ref, measure_vef
from pytest_fairgate.metrics.explanations.score import measure_score
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.rates import measure_flips, measure_rate
from pytest_fairgate.models.classifier import Classifier

_Measurer = Callable[[Evidence, Metric, Sequence[Attribute]], Measure]
_MEASURERS: dict[type[statistics.Statistic], _Measurer] = {
    statistics.Rate: measure_rate,
    statistics.FlipRate: measure_flips,
    statistics.BestExplainedShare: measure_ref,
    statistics.BestExplainedQuality: measure_vef,
    statistics.OverallScore: measure_score,
}


class Evaluation(Evidence):
    """Measures a metric by its kind of statistic, and adds what every measure must carry."""

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        favorable: list[Any],
        *,
        allow_constant: bool = False,
        explaining: Explaining | None = None,
    ) -> None:
        super().__init__(dataset, classifier, favorable, explaining)
        self._allow_constant = allow_constant
        self._measures: dict[tuple[str, ...], Measure] = {}

    def measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        key = (metric.name, *(attribute.name for attribute in attributes))
        if key not in self._measures:
            measure = self._measure(metric, attributes)
            reason = measure.reason or self._constant_model(metric)
            notes = (*measure.notes, *self._unpooled(metric, attributes), *self.outcomes.notes)
            self._measures[key] = replace(
                measure, reason=reason, notes=notes, favorable_rate=self.outcomes.favorable_rate
            )
        return self._measures[key]

    def _measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        return _MEASURERS[type(metric.statistics[0])](self, metric, attributes)

    def _unpooled(self, metric: Metric, attributes: Sequence[Attribute]) -> list[str]:
        """Pooling can hide a gap, so the value without it is always given too."""
        pooled = [one.unpooled for one in attributes if one.unpooled is not None]
        if metric.needs_counterfactuals and self.classifier.recorded:
            return []
        if all(len(one.groups) <= 2 for one in pooled):
            return []
        try:
            measure = self._measure(metric, [one.unpooled or one for one in attributes])
        except FairgateError as error:  # past a limit that the pooled groups are within
            return [f"without pooling it cannot be measured: {error}"]
        if measure.exact is None:
            return [f"without pooling it cannot be measured: {measure.reason}"]
        return [f"without pooling by privileged it is {measure.value:.3f}"]

    def _constant_model(self, metric: Metric) -> str | None:
        if self._allow_constant:
            return None
        waiver = "If that is intended, pass allow_constant=True"
        if only := self.outcomes.only_decision:
            return (
                f"the model is constant: every row gets the decision {only[0]!r}. That is the "
                f"usual sign of a missing transform or a wrong threshold. {waiver}"
            )
        favored = self.dataset.with_weight(self.outcomes.favored)
        if metric.compares_groups and (favored.all() or not favored.any()):
            return f"{'every' if favored.all() else 'no'} row gets a favourable decision. {waiver}"
        return None
