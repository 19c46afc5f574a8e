"""The profile and the trial of a verdict, which stands whatever becomes of them."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.failures import described
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.trials import judge_trial
from pytest_fairgate.gate.verdicts import Verdict
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.advice_record import TrialRecord
from pytest_fairgate.report.record import CheckRecord, Findings


@dataclass(frozen=True)
class Case:
    """A verdict with its record, and the checks that it was reached among."""

    verdict: Verdict
    check: CheckRecord
    gate: Sequence[Check]


class Explainer:
    def __init__(self, supply: Supply, options: Options, baseline: Baseline) -> None:
        self._supply, self._options, self._baseline = supply, options, baseline
        self._trials: dict[Any, Any] = {}

    def has_work(self, verdict: Verdict) -> bool:
        return self._wants_profile(verdict) or self._wants_trial(verdict)

    def explain(self, findings: Findings, cases: list[Case]) -> None:
        """Add to each case's record. After a test's timeout, nothing more is started."""
        from pytest_fairgate.report.build.checks import file_under
        from pytest_fairgate.report.build.profiles import profile_record

        timed_out: list[str] = []

        def attempt(records: dict[str, Any], make: Callable[[], Any]) -> tuple[Any, Any]:
            try:
                return (None, timed_out[0]) if timed_out else (file_under(records, make()), None)
            except (KeyboardInterrupt, pytest.exit.Exception):
                raise
            except BaseException as error:
                timed_out.extend([] if isinstance(error, Exception) else [described(error)])
                return None, " ".join(described(error).splitlines())

        def explain_one(case: Case) -> None:
            measure, check = case.verdict.measure, case.check
            source = self._supply.source_of(measure.audit)
            options = source.configured.profile_options if source else {}
            options = {"metric": measure.metric.name, **options}
            if self._wants_profile(case.verdict):
                check["profile_id"], check["profile_error"] = attempt(
                    findings["profiles"],
                    lambda: profile_record(measure.audit.profile(*measure.attributes, **options)),
                )
            if self._wants_trial(case.verdict):
                profile = findings["profiles"].get(check["profile_id"] or "")
                check["trial_id"], check["trial_error"] = attempt(
                    findings["trials"],
                    lambda: self._trial(case, profile["category"] if profile else None),
                )

        for case in cases:
            with self._supply.modules_of(case.verdict.measure.audit):
                explain_one(case)

    def trial_hint(self, item: pytest.Item, verdict: Verdict) -> str | None:
        """The command that would run a trial, where one could help and none is due."""
        measure = verdict.measure
        if not _can_be_mended(verdict) or measure.audit.classifier.recorded:
            return None
        if self._wants_trial(verdict):
            return None
        source = self._supply.source_of(measure.audit)
        if source and not source.overridden:
            metric = (
                [] if measure.metric.is_like(METRICS["gds"]) else ["--metric", measure.metric.name]
            )
            command = ["fairgate", "trial", verdict.name, *map(str, measure.attributes), *metric]
        else:
            file = os.path.relpath(item.path, item.config.invocation_params.dir)
            command = ["pytest", "--fairgate-trial", f"{file}::{item.nodeid.partition('::')[2]}"]
        if measure.audit.train is None:
            return f"Give the audit its train rows, then measure the options: {shlex.join(command)}"
        return f"Measure the options: {shlex.join(command)}"

    def _wants_profile(self, verdict: Verdict) -> bool:
        due = self._options.profile in ("always", verdict.status)
        return due and _can_be_explained(verdict) and not verdict.measure.audit.classifier.recorded

    def _wants_trial(self, verdict: Verdict) -> bool:
        has_rows = verdict.measure.audit.train is not None
        return self._options.trial and has_rows and _can_be_mended(verdict)

    def _trial(self, case: Case, recommended: str | None) -> TrialRecord:
        from pytest_fairgate.report.build.trials import trial_record

        measure = case.verdict.measure
        key = measure.evaluation, measure.metric, measure.attributes
        if key not in self._trials:
            self._trials[key] = measure.audit.trial(*measure.attributes, metric=measure.metric.name)
        source = self._supply.source_of(measure.audit)
        checks = [*case.gate, *(source.configured.checks if source else ())]
        return trial_record(
            judge_trial(
                self._trials[key], measure.audit, case.verdict.name, checks, self._baseline
            ),
            recommended,
        )


def _can_be_explained(verdict: Verdict) -> bool:
    """Whether a profile or a trial has anything to work on."""
    return verdict.measure.metric.profiled and not verdict.reason


def _can_be_mended(verdict: Verdict) -> bool:
    return verdict.status == "failed" and _can_be_explained(verdict)
