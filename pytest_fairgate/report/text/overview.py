"""The run as a whole: its headline, and everything that a reader must not miss."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pytest_fairgate.errors import counted
from pytest_fairgate.report.record import CheckRecord, Outcome, WaiverRecord
from pytest_fairgate.report.text import wording
from pytest_fairgate.report.text.sentences import InWords
from pytest_fairgate.report.text.wording import STATUS_WORDS, standing, waiver_text

STATUS_MARKS = {"failed": "✗", "waived": "!", "xfailed": "!", "accepted": "!", "passed": "✓"}
NOTHING_RAN = "No fairness check ran."
WHAT_A_PASS_MEANS = (
    "A pass means that these metrics met the project's own limits, on these rows and these groups. "
    "It does not prove that the model is fair in other ways or on other data, or that its labels "
    "are unbiased. This report supplies evidence; it is not a finding of legal compliance."
)


class Banner(NamedTuple):
    tone: Literal["passed", "waived", "failed"]  # the status whose look it takes
    title: str
    detail: str


def banner(outcome: Outcome) -> Banner:
    """The run in a line. Only a green run with no exception of any kind looks like a pass."""
    standings = set(map(standing, outcome["checks"]))
    counts = f"Fairness checks: {tally(outcome)}." if standings else NOTHING_RAN
    detail = " ".join([counts, *_warnings(outcome["checks"])])
    if not wording.is_green(outcome):
        title = "Failed" if "failed" in standings else "Incomplete" if standings else "No verdict"
        return Banner("failed", title, detail)
    if standings != {"passed"} or omissions(outcome):
        return Banner("waived", "Passed with exceptions", detail)
    return Banner("passed", "Passed", detail)


def _warnings(checks: list[CheckRecord]) -> Iterator[str]:
    """Each in a few words, so that all fit on a phone's first screen. The notices say more."""
    refused = [
        (one, one["waiver"])
        for one in checks
        if one["waiver"] and one["status"] in ("failed", "xfailed") and not one["reason"]
    ]
    if any(waiver["expired"] for _, waiver in refused):
        yield "A waiver has expired."
    past = [
        wording.is_past_ceiling(one, waiver) for one, waiver in refused if not waiver["expired"]
    ]
    if past:
        where = "past" if any(past) else "not proven to be within"
        yield f"A value is {where} its waiver's ceiling."
    if "accepted" in map(standing, checks):
        yield "This run rewrote the baseline."
    if parts := _changed_parts(checks):
        yield f"The {parts} changed since the baseline."


def tally(outcome: Outcome) -> str:
    """'1 failed, 6 passed'."""
    counts = Counter(map(standing, outcome["checks"]))
    return ", ".join(f"{counts[status]} {status}" for status in STATUS_WORDS if counts[status])


def lead(outcome: Outcome) -> str:
    """What happened, in a sentence: the most urgent check, or else the nearest to its limit."""
    if not outcome["checks"]:
        return ""
    check, labels = failures_first(outcome["checks"])[0], []
    if standing(check) == "passed" and len(outcome["checks"]) > 1:
        check, labels = max(outcome["checks"], key=_nearness), ["Nearest to its limit"]
    if len({one["audit"] for one in outcome["checks"]}) > 1:
        labels.insert(0, check["audit"])
    return ": ".join([*labels, InWords(outcome, check).sentence()])


def _nearness(check: CheckRecord) -> tuple[bool, float]:
    """How much of its allowance a check uses. One of groups comes before one of accuracy."""
    used, allowed = wording.judged_value(check) or 0, check["limit"]
    if check["operator"].startswith(">"):
        used, allowed = 1 - used, 1 - allowed
    return bool(check["attributes"]), used / allowed if allowed > 0 else 0


def failures_first(checks: Iterable[CheckRecord]) -> list[CheckRecord]:
    return sorted(checks, key=lambda check: list(STATUS_WORDS).index(standing(check)))


def gaps(outcome: Outcome) -> list[str]:
    """Everything that has no verdict, and each waiver that no check shows."""
    return [*accidents(outcome), *omissions(outcome)]


def accidents(outcome: Outcome) -> list[str]:
    """The gaps that keep a run from being green."""
    return [
        *(f"The audit is incomplete: {accident}." for accident in outcome["incomplete"]),
        *(f"No verdict from {one['test']}: {one['message']}" for one in outcome["problems"]),
    ]


def omissions(outcome: Outcome) -> list[str]:
    """The gaps that leave a run green: gates that were not asked for, waivers not in use."""
    found = []
    if outcome["not_run"]:
        found.append(
            f"{counted(len(outcome['not_run']), 'configured gate')} did not run. They all run "
            "with a plain `pytest`, or beside named files with --fairgate."
        )
    if names := ", ".join(outcome["unchecked_audits"]):
        found.append(f"Nothing checked these configured audits: {names}")
    shown = [check["waiver"] for check in outcome["checks"]]
    unused = (waiver for waiver in outcome["waivers"] if waiver not in shown)
    return found + [f"Unused in this run: {waiver_text(waiver)}" for waiver in unused]


def notices(outcome: Outcome) -> list[str]:
    """Every gap and every waiver once, in the configuration's own names and units."""
    used = (waiver_text(check["waiver"]) for check in outcome["checks"] if check["waiver"])
    return [*gaps(outcome), *dict.fromkeys(used)]


def lay_notices(outcome: Outcome) -> list[str]:
    """Every gap, what each waiver did, and what an update or a change did to the baseline."""
    checks = failures_first(outcome["checks"])
    used = (_waiver_notice(InWords(outcome, one), one["waiver"]) for one in checks if one["waiver"])
    found = [*accidents(outcome), *dict.fromkeys(used)]
    for name in dict.fromkeys(check["audit"] for check in checks):
        found += _baseline_notices(name, [check for check in checks if check["audit"] == name])
    return found + omissions(outcome)


def _baseline_notices(name: str, checks: list[CheckRecord]) -> Iterator[str]:
    if "accepted" in map(standing, checks):
        yield (
            f"{name}: an update moved the baseline to this run's values, so the checks marked "
            f"{STATUS_WORDS['accepted']} could not have failed. Review them before you merge."
        )
    if parts := _changed_parts(checks):
        yield f"{name}: the {parts} changed since the baseline, so the comparison may mean little."


def _changed_parts(checks: list[CheckRecord]) -> str:
    changed = (part for one in checks if one["baseline"] for part in one["baseline"]["changed"])
    return wording.changed_parts(list(dict.fromkeys(changed)))


def _waiver_notice(words: InWords, waiver: WaiverRecord) -> str:
    check, ceiling = words.check, words.limit_unit.as_typed(waiver["ceiling"])
    terms = f"holds until {waiver['expires']}, as far as {ceiling}"
    if waiver["expired"]:
        state = f"expired on {waiver['expires']}, so the check fails until it is renewed or removed"
    elif check["status"] == "waived":
        state = f"excuses {words.cells()[1]}. It {terms}"
    elif check["status"] == "passed":
        state = f"was not needed. It {terms}"
    elif check["reason"]:
        state = f"cannot excuse a check that proves nothing. It {terms}"
    elif wording.is_past_ceiling(check, waiver):
        state = f"does not excuse {words.cells()[1]}, as its ceiling is {ceiling}"
    else:
        state = f"does not excuse {words.cells()[1]}, which is not proven to be within {ceiling}"
    return f"{check['audit']}: the waiver for the {words.name} {state}. Reason: {waiver['reason']}"
