"""Whether a trial's candidates would pass the gates, for pytest and the command alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Gatekeeper

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.mitigation.trial import Trial


@dataclass(frozen=True)
class JudgedTrial:
    """A trial held against an audit's gates. Without gates, nothing passes or fails."""

    trial: "Trial"
    passed_before: bool | None  # the model as it is
    passes: dict[str, bool]  # by method, for those that gave a model

    @property
    def best_that_passes(self) -> str | None:
        """Of the methods that may win and would pass, the one with the highest score."""
        rows = self.trial.table.fillna({"score": 0, "reason": ""}).to_dict("index")
        passing = [name for name, ok in self.passes.items() if ok and not rows[name]["reason"]]
        return max(passing, key=lambda name: rows[name]["score"], default=None)

    @property
    def to_keep(self) -> str | None:
        """The method whose model to save: one that passes comes before a higher score."""
        return self.best_that_passes or self.trial.best


def judge_trial(
    trial: "Trial", audit: "Audit", name: str, checks: Sequence[Check], baseline: Baseline
) -> JudgedTrial:
    """Hold `audit`, which is called `name`, and each candidate of its `trial` against `checks`."""
    if not checks:
        return JudgedTrial(trial, None, {})
    passes = {
        method: would_pass(candidate, name, checks, baseline)
        for method, candidate in trial.candidates.items()
    }
    return JudgedTrial(trial, would_pass(audit, name, checks, baseline), passes)


def would_pass(audit: "Audit", name: str, checks: Sequence[Check], baseline: Baseline) -> bool:
    """Whether `audit` meets `checks` with no waiver, and without an update of the baseline."""
    verdicts = (Gatekeeper(baseline).judge(audit, name, check) for check in checks)
    # A missing baseline entry says nothing about the candidate.
    return all(v.status == "passed" or (v.regression and v.change is None) for v in verdicts)
