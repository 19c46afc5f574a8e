"""The trial of a failed gate, or else the command that would run one."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

import pytest

from pytest_fairgate.causal.method_catalog import aiming_at, honoured
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.limits import Check, plan_checks
from pytest_fairgate.gate.trials import file_for, gated_trial, limits_of
from pytest_fairgate.gate.verdicts import Verdict
from pytest_fairgate.plugin.collecting import marked_limits
from pytest_fairgate.plugin.judging.naming import audits_of
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.report.advice_record import TrialRecord


class Trying:
    """An audit has one trial, which aims at all its gates, however many of them fail."""

    def __init__(
        self, configured: Config, supply: Supply, baseline: Baseline, *, asked: bool
    ) -> None:
        self._configured, self._supply, self._baseline = configured, supply, baseline
        self._asked = asked
        self._records: dict[Any, TrialRecord] = {}

    def is_due(self, verdict: Verdict) -> bool:
        has_rows = verdict.measure.audit.train is not None
        return self._asked and has_rows and verdict.status == "failed" and _can_be_mended(verdict)

    def hint(self, item: pytest.Item, verdict: Verdict) -> str | None:
        """The next step, where a trial could help and none is due."""
        audit = verdict.measure.audit
        if verdict.status == "passed" or not _can_be_mended(verdict) or self.is_due(verdict):
            return None
        source = self._supply.source_of(audit)
        if source and not source.overridden:
            command = ["fairgate", "trial", verdict.name]
        elif verdict.status == "waived":
            return "To find a fix that needs no waiver, call the audit's trial with this limit."
        else:
            file = os.path.relpath(item.path, item.config.invocation_params.dir)
            command = ["pytest", "--fairgate-trial", f"{file}::{item.nodeid.partition('::')[2]}"]
        if audit.classifier.recorded:
            return (
                "These decisions are recorded, so the fix belongs in whatever made them. To find "
                "one, audit that model, with its train rows, in place of the column."
            )
        aim = "needs no waiver" if verdict.status == "waived" else "passes"
        first = ", give the audit its train rows and run" if audit.train is None else ""
        return f"To find the cheapest fix that {aim}{first}: {shlex.join(command)}"

    def record(self, item: pytest.Item, verdict: Verdict, gate: Sequence[Check]) -> TrialRecord:
        from pytest_fairgate.report.build.trials import trial_record

        audit = verdict.measure.audit
        source = self._supply.source_of(audit)
        standing = self._standing_checks(item, verdict)
        limits = limits_of(audit, verdict.name, [*standing, *gate], self._baseline)
        key = verdict.measure.evaluation, *limits.items()
        if key not in self._records:
            trial = gated_trial(audit, limits)
            self._records[key] = record = trial_record(trial)
            # The command cannot see an override, or a limit in the body of a test.
            same = limits == limits_of(audit, verdict.name, standing, self._baseline)
            if trial.best and source and not source.overridden and same:
                file = file_for(trial.candidates[trial.best].model, source.configured)
                record["command"] = shlex.join(["fairgate", "trial", verdict.name, "--save", file])
        return self._records[key]

    def _standing_checks(self, item: pytest.Item, verdict: Verdict) -> list[Check]:
        """Those of the configuration, and of any collected test's marker."""
        audit, items = verdict.measure.audit, item.session.items
        if source := self._supply.source_of(audit):
            own = source.configured.checks
            marked = marked_limits.on_configured(items, self._configured, source.configured.name)
        else:
            fixtures = [name for name, one in audits_of(item).items() if one is audit]
            neighbours = [one for one in items if one.path == item.path]  # who mean the same by it
            own, marked = (
                [],
                [x for name in fixtures for x in marked_limits.on_fixture(neighbours, name)],
            )
        return [*own, *(one for limits in marked for one in plan_checks(limits, audit.protected))]


def _can_be_mended(verdict: Verdict) -> bool:
    measure, evaluation = verdict.measure, verdict.measure.evaluation
    options = evaluation.options(evaluation.dataset.select(measure.attributes))
    can_aim = measure.metric.about_fairness and aiming_at(measure.metric)
    return bool(
        can_aim and honoured(evaluation.slicing.selects).issuperset(options) and not verdict.reason
    )
