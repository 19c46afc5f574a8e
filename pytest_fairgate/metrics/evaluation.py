"""Every metric of one model on one table. Each is computed once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.counting.rates import measure_flips, measure_rate
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.explanations.gaps import measure_ref, measure_vef
from pytest_fairgate.metrics.explanations.score import measure_score
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.guards.chance import Skill, skill_of
from pytest_fairgate.metrics.guards.near_constant import why_constant
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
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
        *,
        allow_constant: bool = False,
        explaining: Explaining | None = None,
    ) -> None:
        super().__init__(dataset, classifier, explaining)
        self._allow_constant = allow_constant
        self._measures: dict[tuple[str, ...], Measure] = {}

    def measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        key = (metric.name, *(attribute.name for attribute in attributes))
        if key not in self._measures:
            measure = self._guarded(self._measure(metric, attributes), attributes)
            notes = (*measure.notes, *self._unpooled(metric, attributes), *self.outcomes.notes)
            self._measures[key] = replace(
                measure, notes=notes, favorable_rate=self.outcomes.favorable_rate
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

    def _guarded(self, measure: Measure, attributes: Sequence[Attribute]) -> Measure:
        """A check that could not have failed must not pass."""
        if measure.reason or self._allow_constant:
            return measure
        skill = self._skill
        reason = why_constant(self.outcomes, self.cells(measure.metric, attributes))
        if reason := reason or (skill.reason if skill else None):
            return replace(
                measure, reason=f"{reason}. If that is intended, pass allow_constant=True"
            )
        return replace(measure, notes=(*measure.notes, *(skill.notes if skill else ())))

    @cached_property
    def _skill(self) -> Skill | None:
        return skill_of(self.outcomes)
