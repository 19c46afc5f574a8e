"""The profile and the trial of a verdict, which stands whatever becomes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import pytest

from pytest_fairgate.gate.failures import described
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Verdict
from pytest_fairgate.plugin.judging.trying import Trying
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.advice_record import ProfileRecord
from pytest_fairgate.report.record import CheckRecord, Findings

_WHOLE = "pytest --fairgate-whole-profile"


@dataclass(frozen=True)
class Case:
    """A verdict with its record, and the checks that it was reached among."""

    verdict: Verdict
    check: CheckRecord
    gate: Sequence[Check]


class Explainer:
    def __init__(self, supply: Supply, options: Options, trying: Trying) -> None:
        self._supply, self._options, self.trying = supply, options, trying
        self._gate_seconds: WeakKeyDictionary[Any, float] = WeakKeyDictionary()  # by audit

    def count(self, cases: Sequence[Case], seconds: float) -> None:
        """An audit's profiles may take as long as its gates have."""
        for audit in {case.verdict.measure.audit for case in cases}:
            self._gate_seconds[audit] = self._gate_seconds.get(audit, 0) + seconds

    def has_work(self, verdict: Verdict) -> bool:
        return self._wants_profile(verdict) or self.trying.is_due(verdict)

    def explain(self, item: pytest.Item, findings: Findings, cases: list[Case]) -> None:
        """Add to each case's record. After a test's timeout, nothing more is started."""
        from pytest_fairgate.report.build.checks import file_under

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
            verdict, check = case.verdict, case.check
            if self._wants_profile(verdict):
                check["profile_id"], check["profile_error"] = attempt(
                    findings["profiles"], lambda: self._profile(verdict)
                )
            if self.trying.is_due(verdict):
                check["trial_id"], check["trial_error"] = attempt(
                    findings["trials"], lambda: self.trying.record(item, verdict, case.gate)
                )

        for case in sorted(cases, key=lambda one: one.verdict.status == "passed"):
            with self._supply.modules_of(case.verdict.measure.audit):
                explain_one(case)

    def _wants_profile(self, verdict: Verdict) -> bool:
        measure, evaluation = verdict.measure, verdict.measure.evaluation
        if self._options.profile not in ("always", verdict.status) or verdict.reason:
            return False
        from pytest_fairgate.causal.question import has_profile

        is_free = evaluation.classifier.model.meter is None or self._options.profile_asked
        protected = evaluation.dataset.select(measure.attributes)
        return is_free and has_profile(evaluation, measure.metric, protected)

    def _profile(self, verdict: Verdict) -> ProfileRecord:
        from pytest_fairgate.causal.kept import kept_for
        from pytest_fairgate.causal.own_effect import own_effect
        from pytest_fairgate.report.build.profiles import profile_record

        measure = verdict.measure
        audit, metric, source = measure.audit, measure.metric, self._supply.source_of(measure.audit)
        options = source.configured.profile_options if source else {}
        about = measure.evaluation, metric, audit.dataset.select(measure.attributes)
        if self._options.whole_profile:
            profile = audit.profile(*measure.attributes, metric=metric.name, **options)
            return profile_record(profile, own_effect(*about))
        seconds = self._gate_seconds.get(audit, 0)
        options |= {"gate_seconds": seconds, "command": _WHOLE}
        profile = audit.automatic_profile(*measure.attributes, metric=metric.name, **options)
        allowance = kept_for(measure.evaluation).allowance
        return profile_record(profile, allowance.own_effect(*about, seconds))
