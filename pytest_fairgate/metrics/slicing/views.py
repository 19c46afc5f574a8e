"""The answers for all rows at each cut-off, and with each class as the favourable one."""

from collections.abc import Sequence
from typing import Any

from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.slicing.options import Slicing
from pytest_fairgate.metrics.slicing.slices import View


class Views:
    """Each cut-off's decisions, and their counterfactuals, are made once for all metrics."""

    def __init__(self, evidence: Evidence, slicing: Slicing) -> None:
        self._evidence, self._slicing = evidence, slicing
        self._at: dict[Cut, Evidence] = {}

    def at_cuts(self) -> dict[str, Evidence]:
        """The decisions at each cut-off, by its name; that is empty if there is only one."""
        cuts, own = self._slicing.cuts, self._evidence
        if not self._slicing.cuts_afresh:
            return {"": own}
        for cut in cuts:
            if cut not in self._at:
                self._at[cut] = Evidence(own.outcomes.at(cut), own.explaining)
        return {str(cut) if cuts[1:] else "": self._at[cut] for cut in cuts}

    def for_metric(self, metric: Metric, classes: Sequence[Any] | None = None) -> list[View]:
        """The views in which `metric` is measured; with `classes`, each of those in turn."""
        outcomes = self._evidence.outcomes
        at_cuts = {"": self._evidence}
        if outcomes.is_decided_for(metric):
            at_cuts = self.at_cuts()
            next(iter(at_cuts.values())).outcomes.require_decided()
        if classes is None and self._slicing.per_class and metric.reads_favorable:
            classes = list(outcomes.classifier.rule.classes)
        if classes is None:
            return [View(cut, "", evidence) for cut, evidence in at_cuts.items()]
        return [
            View(cut, f"class {name!r}", Evidence(evidence.outcomes.favoring(name)))
            for cut, evidence in at_cuts.items()
            for name in classes
        ]
