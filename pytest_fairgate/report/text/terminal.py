"""The summary that ends a run."""

from collections.abc import Iterator

from pytest_fairgate.report.record import CheckRecord, Outcome
from pytest_fairgate.report.text.advice import next_step
from pytest_fairgate.report.text.message import aligned
from pytest_fairgate.report.text.overview import gaps, tally
from pytest_fairgate.report.text.wording import (
    STATUS_WORDS,
    caveats,
    check_cells,
    mishaps,
    note_text,
    plain,
    rule_text,
    standing,
)

# ANSI's codes for styles. A library for them would slow the start of every run.
_BOLD, _DIM, _YELLOW = "1", "2", "33"
_COLOURS = {"passed": "32", "failed": "1;31"}  # green and bold red; every exception is yellow


def summary(outcome: Outcome, *, colour: bool) -> str:
    lines = [plain(gap) for gap in gaps(outcome)]
    if any(map(_could_be_waived, outcome["checks"])):
        lines.append(
            "To accept a missed limit for now, add a [[tool.fairgate.waivers]] table with its "
            "audit, limit, reason, expires and ceiling; max_regression then stops it "
            "getting worse."
        )
    if outcome["checks"]:
        lines = [_verdicts(outcome, colour), *lines, f"Fairness checks: {tally(outcome)}."]
    return "\n".join(lines)


def _could_be_waived(check: CheckRecord) -> bool:
    missed = check["status"] == "failed" and not (check["reason"] or check["regression"])
    return missed and check["source"] != "assertion" and not check["waiver"]


def _verdicts(outcome: Outcome, colour: bool) -> str:
    """Under each audit's name: its checks, and beneath each whatever qualifies it."""
    lines: list[str] = []

    def show(styled: str, style: str, rest: str = "") -> None:
        lines.append((f"\x1b[{style}m{styled}\x1b[0m" if colour else styled) + rest)

    rows = aligned([_cells(check) for check in outcome["checks"]])
    room = max(6, *(len(STATUS_WORDS[standing(check)]) for check in outcome["checks"])) + 1
    for key, audit in outcome["audits"].items():
        show(plain(audit["name"]), _BOLD)
        common = _common_notes([one for one in outcome["checks"] if one["audit_id"] == key])
        for check, row in zip(outcome["checks"], rows, strict=True):
            if check["audit_id"] == key:
                word, style = STATUS_WORDS[standing(check)], _COLOURS.get(standing(check), _YELLOW)
                show(f"  {word:<{room}}", style, row)
                own = [note for note in check["notes"] if note not in common]
                for remark in _remarks(outcome, {**check, "notes": own}):
                    show(" " * (2 + room) + plain(remark), _DIM)
        for line in (*map(note_text, common), rule_text(audit), *audit["notes"]):
            show(f"  {plain(line)}", _DIM)
    return "\n".join(lines)


def _common_notes(checks: list[CheckRecord]) -> list[str]:
    """The notes that each of an audit's checks has, which need saying only once."""
    if len(checks) < 2:
        return []
    return [note for note in checks[0]["notes"] if all(note in one["notes"] for one in checks)]


def _cells(check: CheckRecord) -> list[str]:
    name, value, limit, interval = check_cells(check)
    return [plain(name), value, f"limit {limit}", interval and f"95% interval {interval}"]


def _remarks(outcome: Outcome, check: CheckRecord) -> Iterator[str]:
    if check["reason"]:
        yield f"It cannot pass, because {check['reason']}."
    yield from caveats(check)
    yield from mishaps(check)
    yield from next_step(outcome, check)
