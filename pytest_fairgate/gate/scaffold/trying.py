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
        varies = 0.01 < (audit.spd().favorable_rate or 0) < 0.99
        if "label" in self.keys and varies and len(audit.classifier.rule.classes) == 2:
            self._refuse_inverted(audit)
        if reason := audit.spd().reason:
            raise FairgateError(f"This audit could never pass, because {reason}.")
        return audit

    def _audit(self, **changes: Any) -> Audit:
        draft = parse_config(self._config.path, {"audits": {self.name: self.keys | changes}})
        project, configured = Project(draft), draft.audits[self.name]
        audit = project.audit(configured, project.model(configured), self._table)
        audit.spd()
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
        best = max(orders, key=lambda order: accuracy_of(orders[order]))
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


def accuracy_of(audit: Audit) -> float:
    """The figure itself, even where a gate on it would have a reason to fail."""
    return float(audit.accuracy().exact or 0)


def outcomes_in(table: Table, column: Any, named: Any) -> list[Any]:
    """The distinct decisions or labels in `column`; none if there is no such column."""
    if column not in table.columns:
        return []
    cells = with_outcomes(table, column, as_list(named)).read([column])[column]
    return distinct(cells)[1].tolist()
