"""A trial's two tables for the page, in the words and units of the rest of it."""

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import CandidateRecord, TrialRecord
from pytest_fairgate.report.record import AuditRecord
from pytest_fairgate.report.text import trial_table
from pytest_fairgate.report.text.phrases import capital, phrase_of
from pytest_fairgate.report.text.units import NUMBER, PERCENT, POINTS, Unit

Cells = dict[str, str]  # one method's, by their headings


class TrialView:
    def __init__(self, trial: TrialRecord, audit: AuditRecord) -> None:
        self.trial, self._audit = trial, audit
        self.metric, self.phrase = METRICS[trial["metric"]], phrase_of(trial["metric"], audit)
        self.methods = trial_table.measured(trial)

    def value(self, one: CandidateRecord) -> float | None:
        """The trial's metric as its limit has it, since `gap` is turned so that lower is better."""
        return None if one["gap"] is None else self.metric.unfairness(one["gap"])

    def results(self, one: CandidateRecord) -> Cells:
        """What a method gains and costs."""
        found = self._of_metric(self.metric.name, self.value(one))
        if not self.metric.is_like(METRICS["spd"]):
            found |= self._of_metric(trial_table.group_metric(self.trial).name, one["group_gap"])
        found |= self._of_metric("cds", one["cds"]) | self._of_metric("accuracy", one["accuracy"])
        if price := one.get("price"):
            unit = PERCENT if self.trial.get("keep_rate") else POINTS
            found |= _cell(trial_table.cost_title(self.trial), unit, price["cost"])
        return found | {"Gates": trial_table.gates_text(one)}

    def rates(self, one: CandidateRecord) -> Cells:
        """How many a method favours. Like `other_metrics`, this needs a record with prices."""
        price = one["price"]
        found = _cell("All favoured", PERCENT, price["favorable_rate"])
        for name in trial_table.extreme_groups(self.trial):
            found |= _cell(f"{name} favoured", PERCENT, price["rates"].get(name))
        return found

    def other_metrics(self, one: CandidateRecord) -> Cells:
        found: Cells = {}
        for name, value in one["price"]["other_metrics"].items():
            found |= self._of_metric(name, value)
        return found | _cell("AUC lost", NUMBER, one["price"]["auc_lost"])

    def _of_metric(self, name: str, value: float | None) -> Cells:
        phrase = phrase_of(name, self._audit)
        return _cell(capital(phrase.name), phrase.unit, value)


def _cell(heading: str, unit: Unit, value: float | None) -> Cells:
    """The word 'points' goes in the heading, which keeps a wide table narrow."""
    if unit != POINTS:
        return {heading: unit.text(value)}
    return {f"{heading}, in points": "n/a" if value is None else unit.number(value)}
