"""The record of a trial."""

from collections.abc import Mapping
from typing import Any

from pytest_fairgate.mitigation.price import OTHER_METRICS
from pytest_fairgate.mitigation.trial import UNTOUCHED, Trial
from pytest_fairgate.report.advice_record import CandidateRecord, TrialRecord
from pytest_fairgate.report.build.groups import number


def trial_record(trial: Trial) -> TrialRecord:
    rows = trial.table.to_dict("index").items()
    before = _candidate(trial, UNTOUCHED, {**trial.before, "category": "none"})
    return {
        "metric": trial.metric,
        "protected": list(map(str, trial.protected)),
        "before": {**before, "method": "unmitigated"},
        "candidates": [_candidate(trial, str(method), row) for method, row in rows],
        "best": trial.best,
        "recommended": None,
        "conclusion": trial.conclusion,
        "code": trial.code,
        "limit": trial.limit,
        "limits": list(trial.limits),
        "keep_rate": trial.keep_rate,
    }


def _candidate(trial: Trial, method: str, row: Mapping[Any, Any]) -> CandidateRecord:
    rates = trial.rates.to_dict("index").get(method, {})
    frontier = trial.frontiers[trial.frontiers["method"] == method]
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
        "passes_gates": row["meets_limits"],
        "reason": row["reason"],
        "price": {
            "cost": number(row["cost"]),
            "accuracy_lost": number(row["accuracy_lost"]),
            "auc_lost": number(row["auc_lost"]),
            "favorable_rate": number(row["favorable_rate"]),
            "rates": {str(group): number(rate) for group, rate in rates.items()},
            "other_metrics": {name: number(row[name]) for name in OTHER_METRICS},
            "native": bool(row["native"]),
            "random": bool(row["random"]),
            "barred": row["barred"],
            "frontier": frontier[["gap", "cost"]].to_numpy().tolist(),
        },
    }
