"""Trying a drafted audit, and saying what would make it work if it does not."""

import shlex
from itertools import permutations
from typing import Any

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.columns import distinct
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.data.tables import Table
from pytest_fairgate.data.tables.outcomes import with_outcomes
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import Config, parse_config
from pytest_fairgate.gate.project import Project
from pytest_fairgate.gate.scaffold.starting_limits import accuracy_of, main_metric
from pytest_fairgate.metrics.measure import Measure

_INVERTED_BELOW = 0.4


class Draft:
    """An audit that is not yet in pyproject.toml. Trying it may add `classes` to its `keys`."""

    def __init__(self, config: Config, name: str, keys: dict[str, Any], table: Table) -> None:
        self.name, self.keys, self._table = name, keys, table
        self._config = config

    def tried(self) -> Audit:
        """The audit, once it is seen that it could pass."""
        column = self.keys.get("prediction")
        if column and len(outcomes_in(self._table, column, self.keys["favorable"])) == 1:
            raise FairgateError(
                f"The column {column!r} is constant: every row has the same decision, so it cannot "
                "show a gap. Name the column that holds the decisions with --prediction, or give "
                "rows that got both."
            )
        audit = self._with_classes_in_order()
        # A model that is all but constant can match few labels without being inverted.
        varies = 0.01 < audit.evaluation.favorable_rate < 0.99
        # Under some options, such as select, a sound model can match few labels too.
        is_plain = not {*audit.evaluation.options([])} - {"count", "adjust_for"}
        if "label" in self.keys and varies and is_plain and len(audit.classifier.rule.classes) == 2:
            self._refuse_inverted(audit)
        for measure in _main_measures(audit):
            if measure.reason:
                raise FairgateError(f"This audit could never pass, because {measure.reason}.")
        return audit

    def _audit(self, **changes: Any) -> Audit:
        draft = parse_config(self._config.path, {"audits": {self.name: self.keys | changes}})
        project, configured = Project(draft), draft.audits[self.name]
        audit = project.audit(configured, project.model(configured), self._table)
        _main_measures(audit)
        return audit

    def _with_classes_in_order(self) -> Audit:
        """Where two outputs are numbered and the labels are words, accuracy tells the order."""
        try:
            return self._audit()
        except FairgateError:
            labels = outcomes_in(self._table, self.keys.get("label"), self.keys["favorable"])
            if "classes" in self.keys or len(labels) != 2 or self.keys["favorable"] not in labels:
                raise
        orders = {order: self._audit(classes=list(order)) for order in permutations(labels)}
        best = max(orders, key=lambda order: _skill(orders[order]))
        self.keys["classes"] = list(best)
        return orders[best]

    def _refuse_inverted(self, audit: Audit) -> None:
        accuracy, label = accuracy_of(audit), self.keys["label"]
        if accuracy >= _INVERTED_BELOW:
            return
        swapped = list(audit.classifier.rule.classes)[::-1]
        try:
            helps = accuracy_of(self._audit(classes=swapped)) > accuracy
        except FairgateError:  # a model that knows its own classes
            helps = False
        raise FairgateError(
            f"Only {accuracy:.0%} of the decisions match {label!r}, so they are probably the wrong "
            "way round. "
            + (
                f"Add --classes {shlex.join(map(str, swapped))}"
                if helps
                else f"Swap the two values, in the decisions or in {label!r}, so that "
                f"{self.keys['favorable']!r} is the good outcome in both; or name the column of "
                "true outcomes with --label."
            )
        )


def _skill(audit: Audit) -> float:
    if main_metric(audit) == "spd":
        return accuracy_of(audit)
    return audit.measure("group_auc", audit.protected[0]).figure


def _main_measures(audit: Audit) -> list[Measure]:
    return [audit.measure(main_metric(audit), one) for one in audit.protected]


def outcomes_in(table: Table, column: Any, named: Any) -> list[Any]:
    """The distinct decisions or labels in `column`; none if there is no such column."""
    if column not in table.columns:
        return []
    cells = with_outcomes(table, column, as_list(named)).read([column])[column]
    return distinct(cells)[1].tolist()
