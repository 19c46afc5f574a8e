"""The sentences and figures that every output shares."""

from collections.abc import Iterator
from typing import Literal

from pytest_fairgate.errors import counted
from pytest_fairgate.gate.baseline import Stamp
from pytest_fairgate.metrics.catalog import METRICS, subject
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.record import (
    AuditRecord,
    BaselineRecord,
    CheckRecord,
    Outcome,
    Provenance,
    Status,
    WaiverRecord,
)

# A status as it is shown. Programs see a value that an update accepted as "passed".
Standing = Status | Literal["accepted"]
STATUS_WORDS: dict[Standing, str] = {  # the most urgent first
    "failed": "FAIL",
    "waived": "WAIVED",
    "xfailed": "XFAIL",
    "accepted": "ACCEPTED",
    "passed": "pass",
}
_PARTS = ("data", "features", "groups", "explainer")  # whatever else changes is a setting


def plain(text: str) -> str:
    """`text` on one line, with nothing that a terminal or a CI log would obey."""
    shown = text
    if not text.isprintable():
        shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    # GitHub obeys '::' at the start of a line; it and Azure obey '##[' and '##vso[' anywhere.
    shown = shown.replace("##[", "## [").replace("##vso[", "## vso[")
    return f"'{shown}'" if shown.lstrip().startswith("::") else shown


def figures(value: float, limit: float) -> tuple[str, str]:
    """A value and its limit, with the limit whole and enough digits to tell them apart."""
    needed = next((places for places in range(3, 7) if round(limit, places) == limit), 3)
    for places in range(needed, 18):
        shown = f"{value:z.{places}f}", f"{limit:.{places}f}"
        if value == limit or shown[0] != shown[1]:
            break
    return shown


def judged_value(check: CheckRecord) -> float | None:
    """What the limit is on: the value, or for a regression its worsening."""
    if not check["regression"]:
        return check["value"]
    return check["baseline"]["worsening"] if check["baseline"] else None


def is_past(check: CheckRecord, value: float, bound: float) -> bool:
    """Whether `value` is on the wrong side of `bound`, such as the check's limit."""
    return value > bound if check["operator"].startswith("<") else value < bound


def is_past_ceiling(check: CheckRecord, waiver: WaiverRecord) -> bool:
    """If not, and the waiver is current, a check can only have failed for want of proof."""
    return is_past(check, judged_value(check) or 0, waiver["ceiling"])


def standing(check: CheckRecord) -> Standing:
    if not check["regression"] or check["status"] != "passed":
        return check["status"]
    # Reports of format 1 have no `accepted`, but only an update lets these pass.
    worsening = judged_value(check)
    could_not_pass = worsening is None or worsening > check["limit"]
    return "accepted" if check.get("accepted") or could_not_pass else "passed"


def check_cells(check: CheckRecord) -> tuple[str, str, str, str]:
    """What was checked, its value, its limit and its interval, for a table."""
    judged = judged_value(check)
    value, limit = figures(judged or 0, check["limit"])
    name = subject(check["metric"], check["attributes"])
    interval = "" if check["regression"] else interval_text(check)
    if check["regression"]:
        name, value = f"worsening of {name}", value if (judged or 0) >= 0 else "none"
    return name, "n/a" if judged is None else value, f"{check['operator']} {limit}", interval


def interval_text(check: CheckRecord) -> str:
    return " to ".join(f"{end:z.3f}" for end in check["interval"] or [])


def group_value(group: GroupRecord) -> str:
    """A rate as a percentage; a mean, which has no count, as a plain number."""
    if group["value"] is None:
        return "n/a"
    return f"{group['value']:z.3f}" if group["count"] is None else f"{group['value']:.1%}"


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
    against = f"{_against_the_limit(check, judged)} {limit}"
    if not check["regression"]:
        return f"{start} is {value}, {against} {interval}"
    change = "it has improved" if judged < 0 else f"its worsening is {value}, {against}"
    return f"{start} is {check['value']:.3f} {interval}; {change}"


def _against_the_limit(check: CheckRecord, judged: float) -> str:
    past = "over" if check["operator"].startswith("<") else "under"
    passed = check["status"] == "passed"
    if standing(check) == "accepted":
        return "accepted by the update, for a limit of"
    if judged == check["limit"] and not passed and check["operator"] in "<>":
        return "exactly at the strict limit of"
    if is_past(check, judged, check["limit"]):
        return f"not proven to be {past} the limit of" if passed else f"{past} the limit of"
    return "not proven to be within the limit of" if lacks_proof(check) else "within the limit of"


def lacks_proof(check: CheckRecord) -> bool:
    """Whether the check wanted its whole interval within the limit, and it is not."""
    ends = [] if check["regression"] else check["interval"] or []
    straddles = any(is_past(check, end, check["limit"]) for end in ends)
    return check["decide"] == "proven-fair" and straddles


def note_text(note: str) -> str:
    return f"Note: {note}."


def caveats(check: CheckRecord) -> list[str]:
    """What a reader must know beside the figure, in sentences."""
    notes, baseline = map(note_text, check["notes"]), check["baseline"]
    was = [f"The baseline is {baseline['value']:.3f}{recorded_text(baseline)}."] if baseline else []
    return [*notes, *doubts(check), *(was if check["regression"] else []), *exceptions(check)]


def doubts(check: CheckRecord) -> Iterator[str]:
    """What the value rests on, and how firmly."""
    if "reference" in check:
        yield f"Each group is compared with the reference group, {check['reference']}."
    if check["unsettled"]:
        start = "The data cannot settle this, as the limit lies inside the interval."
        if not all(one.can_prove_fair for one in METRICS[check["metric"]].statistics):
            yield f"{start} More rows could prove a wider gap, but never that there is none."
        elif rows := check["rows_to_settle"]:
            yield f"{start} About {rows:,} rows would."
        else:
            yield f"{start} The value is on the limit itself."
    if check["status"] == "failed" and (tiny := _tiny_extreme(check)):
        yield (
            f"The group {tiny['name']} sets this value with only {counted(tiny['rows'], 'row')}. "
            "Audit more rows, or set a min_group_size."
        )


def exceptions(check: CheckRecord) -> Iterator[str]:
    """What an update, a change since the baseline or a waiver has to do with the verdict."""
    baseline = check["baseline"]
    if standing(check) == "accepted":
        yield "This run makes its value the baseline, so the limit on worsening was not applied."
    if baseline and baseline["changed"]:
        yield f"The {changed_parts(baseline['changed'])} changed since the baseline."
    if waiver := check["waiver"]:
        leads = {"waived": "", "passed": "Not needed for this check. "}
        yield leads.get(check["status"], "Not excused. ") + waiver_text(waiver)


def changed_parts(changed: list[str]) -> str:
    """'data and setting threshold'."""
    return " and ".join(one if one in _PARTS else f"setting {one}" for one in changed)


def recorded_text(baseline: BaselineRecord) -> str:
    """', recorded on 2026-03-01 at commit 0123456789ab', as far as that is known."""
    if "recorded" not in baseline:
        return ""
    stamp = baseline["recorded"]
    return f", recorded on {stamp['date']}{f' at {commit_text(stamp)}' if stamp['commit'] else ''}"


def commit_text(origin: Provenance | Stamp, digits: int = 12) -> str:
    commit = origin["commit"]
    if commit is None:
        return "no commit recorded"
    changes = " with uncommitted changes" if origin["uncommitted_changes"] else ""
    return f"commit {commit[:digits]}{changes}"


def deciding_groups(check: CheckRecord) -> tuple[str, GroupRecord, GroupRecord] | None:
    """The meaning of the values that differ most, with the lower and the higher of their groups."""
    found = []
    for breakdown in check["breakdown"]:
        measured = (group for group in breakdown["groups"] if group["value"] is not None)
        if len(groups := sorted(measured, key=_value)) < 2:
            continue
        pairs = [(groups[0], groups[-1])]
        if base := next((one for one in groups if one["name"] == check.get("reference")), None):
            groups.remove(base)
            # A ratio is that of the lowest other group, even if that is above the reference.
            is_ratio = METRICS[check["metric"]].higher_is_better
            pairs = [(groups[0], base)] if is_ratio else [(groups[0], base), (base, groups[-1])]
        found += [(breakdown["meaning"], *pair) for pair in pairs]
    return max(found, key=lambda one: _value(one[2]) - _value(one[1]), default=None)


def _value(group: GroupRecord) -> float:
    return group["value"] or 0


def _tiny_extreme(check: CheckRecord) -> GroupRecord | None:
    """One of the two groups that set the value, if it is small and a small part of the rows."""
    deciding = deciding_groups(check)
    if check["reason"] or not deciding or not METRICS[check["metric"]].compares_groups:
        return None
    smaller = min(deciding[1:], key=lambda group: group["rows"])
    total = sum(group["rows"] for group in check["breakdown"][0]["groups"])
    return smaller if smaller["rows"] < min(30, 0.02 * total) else None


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


def is_green(outcome: Outcome) -> bool:
    """Whether there are verdicts, none is a failure, and none is missing by accident."""
    failed = any(check["status"] == "failed" for check in outcome["checks"])
    return bool(outcome["checks"]) and not (failed or outcome["problems"] or outcome["incomplete"])
