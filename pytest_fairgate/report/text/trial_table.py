"""A trial as the rows of two tables: what each method gains and costs, and what else it changes."""

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.report.advice_record import CandidateRecord, TrialRecord

_MOST_GROUPS = 6


def ranked(trial: TrialRecord) -> list[CandidateRecord]:
    """The model as it is, the winner, those that pass from the cheapest up, and then the rest."""

    def place(one: CandidateRecord) -> tuple[bool, bool, bool, float]:
        figure = cost(trial, one) if one["passes_gates"] else one["score"] and -one["score"]
        return (
            one["method"] != trial["best"],
            one["gap"] is None,
            not one["passes_gates"],
            figure or 0,
        )

    return [trial["before"], *sorted(trial["candidates"], key=place)]


def measured(trial: TrialRecord) -> list[CandidateRecord]:
    return [one for one in ranked(trial) if one["gap"] is not None]


def unmeasured(trial: TrialRecord) -> list[str]:
    """Why some methods gave no model, with each reason once."""
    names: dict[str, list[str]] = {}
    for one in trial["candidates"]:
        if one["gap"] is None:
            names.setdefault(one["reason"] or "", []).append(one["method"])
    return [f"No model from {', '.join(some)}: {why}" for why, some in names.items()]


def group_metric(trial: TrialRecord) -> Metric:
    """What a candidate's `group_gap` is."""
    return METRICS["spd" if len(trial["protected"]) == 1 else "gds"]


def gap_title(trial: TrialRecord) -> str:
    """What a candidate's `gap` is."""
    metric = METRICS[trial["metric"]]
    title = group_metric(trial).title if metric.is_like(METRICS["spd"]) else metric.title
    return f"1 − {title}" if metric.higher_is_better else title


def cost_title(trial: TrialRecord) -> str:
    return "True favourable cases lost" if trial.get("keep_rate") else "Accuracy lost"


def cost(trial: TrialRecord, one: CandidateRecord) -> float | None:
    if "price" in one:
        return one["price"]["cost"]
    before, after = trial["before"]["accuracy"], one["accuracy"]
    return None if before is None or after is None else before - after


def headings(trial: TrialRecord) -> list[str]:
    return list(_cells(trial, trial["before"]))


def cells(trial: TrialRecord, one: CandidateRecord) -> list[str]:
    return list(_cells(trial, one).values())


def _cells(trial: TrialRecord, one: CandidateRecord) -> dict[str, str]:
    found = {
        gap_title(trial): _figure(one["gap"]),
        group_metric(trial).title: _figure(one["group_gap"]),
        "CDS": _figure(one["cds"]),
        "Accuracy": _figure(one["accuracy"]),
    }
    if price := one.get("price"):
        found[cost_title(trial)] = _figure(price["cost"])
        found["AUC lost"] = _figure(price["auc_lost"])
        found["Favoured"] = _rate(price["favorable_rate"])
    return found | {"Gates": gates_text(one)}


def gates_text(one: CandidateRecord) -> str:
    return {True: "pass", False: "fail", None: "n/a"}[one["passes_gates"]]


def extreme_groups(trial: TrialRecord) -> list[str]:
    """The groups from the least favoured today to the most; of many, those at both ends."""
    today = trial["before"]["price"]["rates"] if "price" in trial["before"] else {}
    groups, end = sorted(today, key=lambda name: today[name] or 0), _MOST_GROUPS // 2
    return groups if len(groups) <= _MOST_GROUPS else groups[:end] + groups[-end:]


def side_effects(trial: TrialRecord, one: CandidateRecord) -> dict[str, str]:
    """Each group's favourable rate, or those of the groups at both ends; and the other metrics."""
    if "price" not in one or "price" not in trial["before"]:
        return {}
    price = one["price"]
    rates = {f"{name} favoured": _rate(price["rates"].get(name)) for name in extreme_groups(trial)}
    others = price["other_metrics"].items()
    return rates | {METRICS[name].title: _figure(value) for name, value in others}


def winners_changes(trial: TrialRecord) -> list[str]:
    """'Female favoured from 6.1% to 11.0%', and so on."""
    before = side_effects(trial, trial["before"])
    won = (
        side_effects(trial, one) for one in trial["candidates"] if one["method"] == trial["best"]
    )
    return [f"{name} from {before[name]} to {now}" for after in won for name, now in after.items()]


def remark(trial: TrialRecord, one: CandidateRecord) -> str:
    if one is trial["before"] or one["reason"]:
        return one["reason"] or ""
    if "price" not in one:
        return "needs the protected attribute" if one["needs_protected"] else ""
    return one["price"]["barred"] or ("same kind of model" if one["price"]["native"] else "")


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:z.3f}"


def _rate(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"
