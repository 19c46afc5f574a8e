"""The record of a trial, and what it says about the profile's advice."""

from collections.abc import Mapping
from typing import Any

from pytest_fairgate.gate.trials import JudgedTrial
from pytest_fairgate.report.advice_record import CandidateRecord, TrialRecord
from pytest_fairgate.report.build.audits import number


def trial_record(judged: JudgedTrial, recommended: str | None) -> TrialRecord:
    """`recommended` is the category of method that the profile advised, if there is one."""
    trial = judged.trial
    candidates: dict[str | None, CandidateRecord] = {
        str(method): _candidate(str(method), row, judged.passes.get(str(method)))
        for method, row in trial.table.to_dict("index").items()
    }
    before = {**trial.before, "category": "none"}
    winner, passing = candidates.get(trial.best), candidates.get(judged.best_that_passes)
    return {
        "metric": trial.metric,
        "protected": list(map(str, trial.protected)),
        "before": _candidate("unmitigated", before, judged.passed_before),
        "candidates": list(candidates.values()),
        "best": trial.best,
        "recommended": recommended,
        "conclusion": _conclusion(winner, passing, recommended),
        "code": trial.code,
    }


def _candidate(method: str, row: Mapping[Any, Any], passes: bool | None) -> CandidateRecord:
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
        "passes_gates": passes,
        "reason": row["reason"] if isinstance(row["reason"], str) else None,
    }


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
