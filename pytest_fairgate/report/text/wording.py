"""The sentences and figures that every output shares."""

from collections import Counter
from collections.abc import Iterator

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS, subject
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.record import AuditRecord, CheckRecord, Outcome, Status, WaiverRecord

STATUS_WORDS: dict[Status, str] = {
    "failed": "FAIL",
    "waived": "WAIVED",
    "xfailed": "XFAIL",
    "passed": "pass",
}
_PARTS = ("data", "features", "groups", "explainer")  # whatever else changes is a setting


def plain(text: str) -> str:
    """`text` on one line, with nothing that a terminal or a CI log would obey."""
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    # GitHub obeys '::' at the start of a line; it and Azure obey '##[' and '##vso[' anywhere.
    shown = shown.replace("##[", "## [").replace("##vso[", "## vso[")
    return f"'{shown}'" if shown.lstrip().startswith("::") else shown


def figures(value: float, limit: float) -> tuple[str, str]:
    """A value and its limit, with the limit whole and enough digits to tell them apart."""
    needed = next((places for places in range(3, 7) if round(limit, places) == limit), 3)
    for places in range(needed, 18):
        shown = f"{value:.{places}f}", f"{limit:.{places}f}"
        if value == limit or shown[0] != shown[1]:
            break
    return shown


def judged_value(check: CheckRecord) -> float | None:
    """What the limit is on: the value, or for a regression its worsening."""
    if not check["regression"]:
        return check["value"]
    return check["baseline"]["worsening"] if check["baseline"] else None


def check_cells(check: CheckRecord) -> tuple[str, str, str, str]:
    """What was checked, its value, its limit and its interval, for a table."""
    judged = judged_value(check)
    value, limit = figures(judged or 0, check["limit"])
    name = subject(check["metric"], check["attributes"])
    interval = "" if check["regression"] else interval_text(check)
    name = f"worsening of {name}" if check["regression"] else name
    return name, "n/a" if judged is None else value, f"{check['operator']} {limit}", interval


def interval_text(check: CheckRecord) -> str:
    return "{:.3f} to {:.3f}".format(*check["interval"]) if check["interval"] else ""


def group_value(group: GroupRecord) -> str:
    """A rate as a percentage; a mean, which has no count, as a plain number."""
    if group["value"] is None:
        return "n/a"
    return f"{group['value']:.3f}" if group["count"] is None else f"{group['value']:.1%}"


def count_text(count: float) -> str:
    """A count that weights have made a fraction keeps enough digits to give its rate."""
    return f"{count:,.2f}".rstrip("0").rstrip(".")


def headline(check: CheckRecord) -> str:
    """'income: SPD by sex is 0.187, over the limit of 0.100 (95% interval 0.175 to 0.199)'."""
    where = "" if check["reason"] else check.get("slice")  # a reason names its own
    return f"{_finding(check)}, for {where}" if where else _finding(check)


def _finding(check: CheckRecord) -> str:
    start = f"{check['audit']}: {subject(check['metric'], check['attributes'])}"
    if check["value"] is None:
        return f"{start} cannot be measured: {check['reason']}"
    if check["reason"]:
        return f"{start} is {check['value']:.3f}, but cannot pass, because {check['reason']}"
    judged, interval = judged_value(check), f"(95% interval {interval_text(check)})"
    if judged is None:
        return f"{start} is {check['value']:.3f}, which becomes its baseline {interval}"
    value, limit = figures(judged, check["limit"])
    standing = f"{_standing(check, judged)} {limit}"
    if check["regression"]:
        return f"{start} is {check['value']:.3f} {interval}; its worsening is {value}, {standing}"
    return f"{start} is {value}, {standing} {interval}"


def _standing(check: CheckRecord, judged: float) -> str:
    upper = check["operator"].startswith("<")
    past = "over" if upper else "under"
    passed = check["status"] == "passed"
    if judged == check["limit"] and not passed and check["operator"] in "<>":
        return "exactly at the strict limit of"
    if judged > check["limit"] if upper else judged < check["limit"]:
        if not passed:
            return f"{past} the limit of"
        return (
            "accepted by the update, for a limit of"
            if check["regression"]
            else f"not proven to be {past} the limit of"
        )
    unproven = not passed and check["decide"] == "proven-fair" and not check["regression"]
    return "not proven to be within the limit of" if unproven else "within the limit of"


def note_text(note: str) -> str:
    return f"Note: {note}."


def caveats(check: CheckRecord) -> list[str]:
    """What a reader must know beside the figure, in sentences."""
    found = list(map(note_text, check["notes"]))
    if "reference" in check:
        found.append(f"Each group is compared with the reference group, {check['reference']}.")
    if check["unsettled"]:
        rows = check["rows_to_settle"]
        remedy = f"About {rows:,} rows would." if rows else "The value is on the limit itself."
        found.append(
            f"The data cannot settle this, as the limit lies inside the interval. {remedy}"
        )
    if check["status"] == "failed" and (tiny := _tiny_extreme(check)):
        found.append(
            f"The group {tiny['name']} sets this value with only {counted(tiny['rows'], 'row')}. "
            "Audit more rows, or set a min_group_size."
        )
    if baseline := check["baseline"]:
        if check["regression"]:
            found.append(f"The baseline is {baseline['value']:.3f}.")
        if baseline["changed"]:
            names = [one if one in _PARTS else f"setting {one}" for one in baseline["changed"]]
            found.append(f"The {' and '.join(names)} changed since the baseline.")
    if waiver := check["waiver"]:
        lead = {"waived": "", "passed": "Not needed for this check. "}.get(
            check["status"], "Not excused. "
        )
        found.append(lead + waiver_text(waiver))
    return found


def _tiny_extreme(check: CheckRecord) -> GroupRecord | None:
    """One of the two groups that set the value, if it is small and a small part of the rows."""
    if (
        check["reason"]
        or not METRICS[check["metric"]].compares_groups
        or len(check["breakdown"]) != 1
    ):
        return None
    groups = sorted(check["breakdown"][0]["groups"], key=lambda group: group["value"] or 0)
    ends = [groups[0], groups[-1]]
    if base := next((one for one in groups if one["name"] == check.get("reference")), None):
        furthest = max(ends, key=lambda one: abs((one["value"] or 0) - (base["value"] or 0)))
        ends = [base, groups[0] if METRICS[check["metric"]].higher_is_better else furthest]
    smaller = min(ends, key=lambda group: group["rows"])
    return smaller if smaller["rows"] < min(30, 0.02 * sum(g["rows"] for g in groups)) else None


def mishaps(check: CheckRecord) -> list[str]:
    errors = (("profile", check["profile_error"]), ("trial", check["trial_error"]))
    return [f"The {part} failed, and the verdict stands. {why}" for part, why in errors if why]


def waiver_text(waiver: WaiverRecord) -> str:
    on = f" by {' × '.join(waiver['attributes'])}" if waiver["attributes"] else ""
    name = f"Waiver of {waiver['limit']}{on} for {waiver['audit']}"
    if waiver["expired"]:
        return (
            f"{name} expired on {waiver['expires']}; renew or remove it. Reason: {waiver['reason']}"
        )
    return (
        f"{name}, as far as {waiver['ceiling']:g} and until {waiver['expires']}. "
        f"Reason: {waiver['reason']}"
    )


def rule_text(audit: AuditRecord) -> str:
    if audit["favorable_rate"] is None:
        good = ", ".join(audit["favorable"])
        if audit.get("is_regression"):
            return f"Numbers are predicted for {audit['rows']:,} rows, and {good} is better"
        return f"The scores of {audit['rows']:,} rows are not cut; the favourable class is {good}"
    weighted = f", weighted by {audit['weight']}," if audit["weight"] else ""
    return (
        f"Decision rule: {audit['rule']}; {audit['favorable_rate']:.1%} of {audit['rows']:,} "
        f"rows{weighted} get the favourable decision ({', '.join(audit['favorable'])})"
    )


def gaps(outcome: Outcome) -> Iterator[str]:
    """Everything that has no verdict, and each waiver that no check shows."""
    for accident in outcome["incomplete"]:
        yield f"The audit is incomplete: {accident}."
    for problem in outcome["problems"]:
        yield f"No verdict from {problem['test']}: {problem['message']}"
    if outcome["not_run"]:
        yield (
            f"{counted(len(outcome['not_run']), 'configured gate')} did not run. They all run "
            "with a plain `pytest`, or beside named files with --fairgate."
        )
    if outcome["unchecked_audits"]:
        yield f"Nothing checked these configured audits: {', '.join(outcome['unchecked_audits'])}"
    shown = [check["waiver"] for check in outcome["checks"]]
    for waiver in outcome["waivers"]:
        if waiver not in shown:
            yield f"Unused in this run: {waiver_text(waiver)}"


def tally(outcome: Outcome) -> str:
    """'1 failed, 6 passed'."""
    counts = Counter(check["status"] for check in outcome["checks"])
    return ", ".join(f"{counts[status]} {status}" for status in STATUS_WORDS if counts[status])


def is_green(outcome: Outcome) -> bool:
    """Whether there are verdicts, none is a failure, and none is missing by accident."""
    failed = any(check["status"] == "failed" for check in outcome["checks"])
    return bool(outcome["checks"]) and not (failed or outcome["problems"] or outcome["incomplete"])
