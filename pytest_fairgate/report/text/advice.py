"""The sentences that say what to do about a gap, which every output shares."""

from pytest_fairgate.report.advice_record import ProfileRecord, TrialRecord
from pytest_fairgate.report.record import CheckRecord, Findings

CATEGORIES = {
    "pre-processing": "changing the rows or the columns that the model learns from",
    "in-processing": "training the model under a fairness constraint",
    "post-processing": "changing how the model's scores become decisions",
}
_PROXIES_NAMED = 3
_LEAST_PROXY_SHARE = 0.05


def main_proxies(profile: ProfileRecord) -> list[str]:
    """The few columns whose shuffling removes a real part of the metric."""
    least = _LEAST_PROXY_SHARE * profile["baseline"]
    return [name for name, fall in carriers(profile).items() if (fall or 0) > least][
        :_PROXIES_NAMED
    ]


def carriers(profile: ProfileRecord) -> dict[str, float | None]:
    """How far the metric falls when each column is shuffled, the attribute's too; most first."""
    fall = profile.get("own_effect")
    own = {} if fall is None else {f"{' × '.join(profile['protected'])} itself": fall}
    return dict(sorted((own | profile["proxies"]).items(), key=lambda pair: -(pair[1] or 0)))


def causes(profile: ProfileRecord) -> list[str]:
    proxies, fall = main_proxies(profile), profile.get("own_effect")
    lines = [f"Carried most by: {', '.join(proxies)}"] if proxies else []
    if fall is not None and profile["baseline"] > 0:
        share = min(1, fall / profile["baseline"])
        names = " and ".join(profile["protected"])
        part = f"about {share:.0%}" if share >= 0.01 else "none"
        own = "themselves, which carry" if profile["protected"][1:] else "itself, which carries"
        lines.append(f"The model reads {names} {own} {part} of the gap.")
    return lines


def suggestion(profile: ProfileRecord) -> str:
    verb = "leans, though only weakly, towards" if profile["weaknesses"] else "suggests"
    return f"The causal profile {verb} {profile['category']}: {CATEGORIES[profile['category']]}."


def winners_category(trial: TrialRecord) -> list[str]:
    """What kind of method won, if one did."""
    winners = (one for one in trial["candidates"] if one["method"] == trial["best"])
    return [
        f"The method {one['method']} is {one['category']}: {CATEGORIES[one['category']]}."
        for one in winners
    ]


def grounds(profile: ProfileRecord) -> str:
    """Why the profile suggests what it does, and how firmly."""
    if profile["weaknesses"]:
        return f"{profile['explanation']} That is weak, as {' and '.join(profile['weaknesses'])}."
    return f"{profile['explanation']} The same holds in {profile['stability']:.0%} of resamples."


def next_step(findings: Findings, check: CheckRecord) -> list[str]:
    """Before a trial, the profile's category and the command. After one, its winner."""
    if check["trial_id"]:
        return [findings["trials"][check["trial_id"]]["conclusion"]]
    profile = findings["profiles"].get(check["profile_id"] or "")
    advised = [suggestion(profile)] if profile and check["status"] != "passed" else []
    return [*advised, *filter(None, [check["trial_hint"]])]


def way_to_keep(trial: TrialRecord) -> list[str]:
    """The command, or else the code, that saves the winner."""
    if command := trial.get("command"):
        return [f"To keep the model of {trial['best']}: {command}"]
    code = [f"  {line}" for line in (trial["code"] or "").splitlines()]
    return [f"To keep the model of {trial['best']}:", *code] if code else []
