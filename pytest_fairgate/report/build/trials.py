"""The record of a trial, and what it says about the profile's advice."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pytest_fairgate.audit import Audit
from pytest_fairgate.report.build.audits import number
from pytest_fairgate.report.record import CandidateRecord, TrialRecord

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.trial import Trial


def trial_record(
    trial: "Trial", audit: Audit, admits: Callable[[Audit], bool | None], recommended: str | None
) -> TrialRecord:
    """`admits` says whether a model would pass the project's gates."""

    def candidate(method: str, row: Mapping[Any, Any], tried: Audit | None) -> CandidateRecord:
        return {
            "method": method,
            "category": str(row["category"]),
            "gap": number(row["gap"]),
            "group_gap": number(row["group_gap"]),
            "cds": number(row["cds"]),
            "accuracy": number(row["accuracy"]),
            "score": number(row["score"]),
            "seconds": float(row["seconds"]),
            "needs_protected": bool(row["needs_protected"]),
            "passes_gates": None if tried is None else admits(tried),
            "reason": row["reason"] if isinstance(row["reason"], str) else None,
        }

    rows = trial.table.to_dict("index")
    candidates = [candidate(str(m), row, trial.candidates.get(str(m))) for m, row in rows.items()]
    winner = next((one for one in candidates if one["method"] == trial.best), None)
    return {
        "metric": trial.metric,
        "protected": list(map(str, trial.protected)),
        "before": candidate("unmitigated", {**trial.before, "category": "none"}, audit),
        "candidates": candidates,
        "best": trial.best,
        "recommended": recommended,
        "conclusion": _conclusion(winner, best_that_passes(candidates), recommended),
        "code": trial.code,
    }


def best_that_passes(candidates: list[CandidateRecord]) -> CandidateRecord | None:
    passing = [one for one in candidates if one["passes_gates"] and not one["reason"]]
    return max(passing, key=lambda one: one["score"] or 0, default=None)


def _conclusion(
    winner: CandidateRecord | None, passing: CandidateRecord | None, recommended: str | None
) -> str:
    other = (
        [f"The best that would pass the gates is {passing['method']}."]
        if passing and passing is not winner
        else []
    )
    if winner is None:
        return " ".join(["No method gained more than it cost.", *other])
    sentences = [f"The best method is {winner['method']} ({winner['category']})."]
    if recommended is not None:
        verb = "bears out" if recommended == winner["category"] else "does not bear out"
        sentences.append(f"That {verb} the profile's advice of {recommended}.")
    if winner["passes_gates"] is not None:
        sentences.append(
            f"It would {'pass' if winner['passes_gates'] else 'still fail'} the gates."
        )
    if winner["needs_protected"]:
        sentences.append(
            "It needs the protected attribute at decision time, which some uses forbid."
        )
    return " ".join([*sentences, *other])
