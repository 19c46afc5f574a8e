"""Every metric of one model on one table. Each is computed once."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.counting.changing import measure_flips
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.rates import measure_rate
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.explanations.gaps import measure_ref, measure_vef
from pytest_fairgate.metrics.explanations.score import measure_score
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.guards.chance import is_lopsided, skill_of
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.scores.averages import measure_mean, measure_standard_mean
from pytest_fairgate.metrics.scores.ranks import measure_auc, measure_worst_cut
from pytest_fairgate.metrics.segments.measuring import measure_segments
from pytest_fairgate.metrics.segments.statistic import SegmentGap
from pytest_fairgate.metrics.slicing.options import (
    Slicing,
    in_force,
    require_comparable,
    require_honoured,
    require_meaning,
)
from pytest_fairgate.metrics.slicing.slices import View, slices_of
from pytest_fairgate.metrics.slicing.views import Views
from pytest_fairgate.metrics.slicing.worst import IF_INTENDED, Measurer, measure_worst
from pytest_fairgate.models.classifier import Classifier

_MEASURERS: dict[type[statistics.Statistic], Measurer] = {
    statistics.Rate: measure_rate,
    statistics.FlipRate: measure_flips,
    statistics.Mean: measure_mean,
    statistics.MeanOfRanks: measure_mean,
    statistics.StandardMean: measure_standard_mean,
    statistics.AboveWorstCut: measure_worst_cut,
    statistics.Auc: measure_auc,
    SegmentGap: measure_segments,
    statistics.BestExplainedShare: measure_ref,
    statistics.BestExplainedQuality: measure_vef,
    statistics.OverallScore: measure_score,
}


class Evaluation(Evidence):
    """Measures a metric in each slice, and adds what every measure must carry.

    As `Evidence` it is the model's own answers for all rows, before any option is applied.
    """

    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        *,
        allow_constant: bool = False,
        explaining: Explaining | None = None,
        slicing: Slicing | None = None,
    ) -> None:
        self._allow_constant, self.slicing = allow_constant, slicing or Slicing()
        self._set_up(Outcomes(dataset, classifier), explaining)

    def _set_up(self, outcomes: Outcomes, explaining: Explaining | None) -> None:
        super().__init__(outcomes, explaining)
        self.views = Views(self.sliced(), self.slicing)
        self._measures: dict[tuple[object, ...], Measure] = {}
        self._skill = cache(skill_of)

    def of(self, outcomes: Outcomes) -> "Evaluation":
        """Other answers for the same rows, to be measured under the same options and guards.

        Args:
            outcomes: From `with_outputs`, `with_decisions` or `with_shares` of its own outcomes.
        """
        other = Evaluation.__new__(Evaluation)
        other._allow_constant, other.slicing = self._allow_constant, self.slicing
        if outcomes.is_given and self.slicing.cuts_afresh:
            raise FairgateError(
                "With select or a list of cut-offs, only other scores can be measured."
            )
        other._set_up(outcomes, self.explaining)
        return other

    def options(self, attributes: Sequence[Attribute]) -> list[str]:
        """The keys of `statistics.OPTIONS` that bear on a measure by `attributes`."""
        return in_force(self.outcomes, self.slicing, attributes)

    def require_only(
        self, honoured: Collection[str], subject: str, attributes: Sequence[Attribute]
    ) -> None:
        """Raise if an option is in force that `subject`, such as "A profile", would ignore."""
        require_honoured(self.options(attributes), honoured, subject)

    def cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        """Only of an audit without options. Under them, ask a slice, as from `deciding`."""
        self.require_only((), "Counting all rows as one slice", attributes)
        return super().cells(metric, attributes)

    @property
    def favorable_rate(self) -> float:
        """The share of rows with the favourable decision at the first cut-off; NaN without any."""
        return next(iter(self.views.at_cuts().values())).outcomes.favorable_rate

    def measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        key = (metric, *(attribute.name for attribute in attributes))
        if key not in self._measures:
            metric = metric.for_regression if self.outcomes.is_regression else metric
            require_meaning(metric, self.options(attributes), attributes)
            require_comparable(self.outcomes, attributes if metric.about_fairness else ())
            views = self.views.for_metric(metric)
            measure = _worst(views, metric, attributes, guarded=not self._allow_constant)
            measure = self._unless_guessing(measure)
            notes = (*measure.notes, *self._hidden(views, metric, attributes), *self.outcomes.notes)
            self._measures[key] = replace(measure, notes=notes, favorable_rate=self.favorable_rate)
        return self._measures[key]

    def deciding(self, measure: Measure) -> Evidence:
        """The evidence of the slice that gave `measure` its value."""
        attributes = [self.dataset.attributes[name] for name in measure.attributes]
        slices = slices_of(self.views.for_metric(measure.metric), attributes, adjusted=True)
        return next(one.evidence for one in slices if measure.slice in (None, one.name))

    def _hidden(
        self, views: Sequence[View], metric: Metric, attributes: Sequence[Attribute]
    ) -> Iterator[str]:
        """Pooling and adjusting can each hide a gap, so the value without them is given too."""
        if metric.needs_counterfactuals and self.classifier.recorded:
            return
        if any(one.unpooled and len(one.unpooled.groups) > 2 for one in attributes):
            unpooled = [one.unpooled or one for one in attributes]
            try:
                yield _aside("without pooling by privileged", _worst(views, metric, unpooled))
            except FairgateError as error:  # past a limit that the pooled groups are within
                yield f"without pooling it cannot be measured: {error}"
        if (strata := self.dataset.strata.get("adjust_for")) and metric.compares_groups:
            plain = _worst(views, metric, attributes, adjusted=False)
            yield _aside(f"this is adjusted for {strata.name}, and unadjusted", plain)
        if self.slicing.per_class and not metric.reads_favorable:
            yield "per_class does not change this, as it already tells every class apart"
        classes = self.outcomes.task.favorable
        pools_classes = len(classes) > 1 and metric.rates and metric.reads_favorable
        if (
            pools_classes
            and not self.slicing.per_class
            and views[0].evidence.outcomes.shares is None
        ):
            alone = _worst(self.views.for_metric(metric, classes), metric, attributes)
            yield _aside("without pooling the favourable classes", alone)

    def _unless_guessing(self, measure: Measure) -> Measure:
        """A model that does no better than chance must not pass."""
        if measure.reason or self._allow_constant:
            return measure
        cuts = self.views.at_cuts() if self.outcomes.is_decided_for(measure.metric) else {}
        skills = {
            cut: self._skill(one.outcomes)
            for cut, one in cuts.items()
            if not (self.slicing.cuts_afresh and is_lopsided(one.outcomes))
        }
        if not cuts or len(skills) < len(cuts):
            skills[""] = self._skill(self.outcomes, of_scores=True)
        for cut, skill in skills.items():
            if skill and skill.reason:
                where = f"for {cut}, " if cut else ""
                return replace(measure, reason=f"{where}{skill.reason}. {IF_INTENDED}")
        doubts = next((skill.notes for skill in skills.values() if skill and skill.notes), ())
        return replace(measure, notes=(*measure.notes, *doubts))


def _worst(
    views: Sequence[View],
    metric: Metric,
    attributes: Sequence[Attribute],
    *,
    guarded: bool = False,
    adjusted: bool = True,
) -> Measure:
    slices = slices_of(views, attributes, adjusted=adjusted)
    measurer = _MEASURERS[type(metric.statistics[0])]
    return measure_worst(slices, measurer, metric, attributes, guarded=guarded)


def _aside(how: str, measure: Measure) -> str:
    if measure.exact is None:
        return f"{how.removesuffix(' by privileged')} it cannot be measured: {measure.reason}"
    return f"{how} it is {measure.value:.3f}" + (f", for {measure.slice}" if measure.slice else "")
