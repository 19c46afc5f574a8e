"""Every metric of one model on one table. Each is computed once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS, Metric
from pytest_fairgate.metrics.counterfactuals import Counterfactuals
from pytest_fairgate.metrics.counts import Cells, make_cells
from pytest_fairgate.metrics.explanations.gaps import Ranking
from pytest_fairgate.metrics.explanations.quality import Explanations, explain, why_unexplainable
from pytest_fairgate.metrics.explanations.score import MEASURED_PARTS, Part, auc, f1, overall_score
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.rates import measure_rates, why_unmeasurable
from pytest_fairgate.models.classifier import Classifier


class Evaluation:
    def __init__(
        self,
        dataset: Dataset,
        classifier: Classifier,
        favorable: list[Any],
        *,
        allow_constant: bool = False,
        explaining: Explaining | None = None,
    ) -> None:
        self.outcomes = Outcomes(dataset, classifier, favorable)
        self.dataset, self.classifier = dataset, self.outcomes.classifier
        self.counterfactuals = Counterfactuals(self.outcomes)
        self.explaining = explaining or Explaining()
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

    @cached_property
    def explanations(self) -> Explanations:
        """Every row's explanation and its quality, for all metrics and attributes."""
        return explain(self.outcomes, self.explaining)

    def cells(self, metric: Metric, attributes: Sequence[Attribute]) -> Cells:
        """The cells in which `metric` counts the rows."""
        # A share is about individuals, so a small group is no reason to leave its members out.
        grouping = self.dataset.grouping(attributes, keep_small=metric.formula == "share")
        by_label = metric.strata[0].favorable_label is not None
        if by_label or metric.name == "accuracy":
            grouping = self.dataset.with_labels(grouping)
        labels = self.outcomes.favorable_labels if by_label else None
        return make_cells(metric, grouping, self.dataset.weights, labels)

    def _measure(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        if metric.name == "cds":
            return self._cds(metric, attributes)
        if metric.name in ("ref", "vef"):
            return self._explanation_gap(metric, attributes)
        if metric.name == "overall_score":
            return self._overall_score(metric, attributes)
        cells, outcomes = self.cells(metric, attributes), self.outcomes
        if metric.name == "accuracy":
            return measure_rates(cells, outcomes.decisions == outcomes.label_classes)
        return measure_rates(cells, outcomes.favored)

    def _cds(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        counterfactuals = self.counterfactuals
        if reason := counterfactuals.why_unmeasurable(attributes):
            return Measure(metric, tuple(one.name for one in attributes), None, reason=reason)
        measure = measure_rates(self.cells(metric, attributes), counterfactuals.changed(attributes))
        read = {attribute.name for attribute in counterfactuals.read_by_model(attributes)}
        notes = [f"{name} is not a feature" for name in measure.attributes if name not in read]
        return replace(measure, notes=(*measure.notes, *notes))

    def _explanation_gap(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        cells = self.cells(metric, attributes)
        names, notes = cells.grouping.attributes, tuple(map(str, cells.grouping.left_out))
        if reason := why_unexplainable(self.classifier) or why_unmeasurable(
            cells, cells.exact_sum()
        ):
            return Measure(metric, names, None, reason=reason, notes=notes)
        ranking = Ranking(cells, self.explanations, self.explaining.best_share)
        return ranking.ref() if metric.name == "ref" else ranking.vef()

    def _overall_score(self, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
        names = tuple(one.name for one in attributes)
        by_label = self.cells(METRICS["equalized_odds"], [])
        parts: dict[str, Part] = {}
        for name in MEASURED_PARTS:
            part = self._measure(METRICS[name], [] if name == "accuracy" else attributes)
            if part.exact is None:
                reason = f"it needs {part.metric.title}, and {part.reason}"
                return Measure(metric, names, None, reason=reason)
            parts[name] = Part(part.exact, *part.interval)
        if not by_label.exact_sum().all():
            return Measure(
                metric, names, None, reason="it needs AUC, and every label is favourable"
            )
        utility = {
            "auc": auc(by_label, self.explanations.favorable_probability),
            "f1": f1(by_label, self.outcomes.favored),
        }
        score = overall_score(names, utility | parts)
        left_out = self.cells(METRICS["equal_opportunity"], attributes).grouping.left_out
        return replace(score, notes=(*score.notes, *map(str, left_out)))

    def _unpooled(self, metric: Metric, attributes: Sequence[Attribute]) -> list[str]:
        """Pooling can hide a gap, so the value without it is always given too."""
        pooled = [one.unpooled for one in attributes if one.unpooled is not None]
        if metric.name == "cds" and self.classifier.recorded:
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
        if metric.formula != "share" and (favored.all() or not favored.any()):
            return f"{'every' if favored.all() else 'no'} row gets a favourable decision. {waiver}"
        return None
