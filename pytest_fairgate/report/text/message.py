"""The message of a failed gate."""

from collections.abc import Sequence

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import ProfileRecord, TrialRecord
from pytest_fairgate.report.record import BreakdownRecord, CheckRecord, Findings, GroupRecord
from pytest_fairgate.report.text import trial_table
from pytest_fairgate.report.text.advice import main_proxies, recommendation, weakness
from pytest_fairgate.report.text.wording import (
    caveats,
    count_text,
    group_value,
    headline,
    mishaps,
    plain,
    rule_text,
)

_GROUPS_AT_EACH_END = 6


def failure_message(findings: Findings, checks: list[CheckRecord]) -> str:
    return "\n\n".join("\n".join(map(plain, _lines(findings, check))) for check in checks)


def _lines(findings: Findings, check: CheckRecord) -> list[str]:
    lines = [headline(check)]
    for breakdown in check["breakdown"]:
        favoured = METRICS[check["metric"]].marks_lowest
        lines += _group_lines(breakdown, mark_least=favoured)
    audit = findings["audits"][check["audit_id"]]
    lines += [*caveats(check), rule_text(audit), *audit["notes"]]
    if check["profile_id"]:
        lines += _advice(findings["profiles"][check["profile_id"]], check["trial_hint"])
    elif check["trial_hint"]:
        lines.append(check["trial_hint"])
    if check["trial_id"]:
        lines += trial_lines(findings["trials"][check["trial_id"]])
    return [*lines, *mishaps(check)]


def _advice(profile: ProfileRecord, trial_hint: str | None) -> list[str]:
    proxies = main_proxies(profile)
    lines = [
        f"Carried most by: {', '.join(proxies)}" if proxies else None,
        " ".join(filter(None, [recommendation(profile), trial_hint])),
        f"Methods: {', '.join(profile['methods'])}",
        profile["explanation"] if profile["p_n"] is None else None,
        weakness(profile),
        *profile["notes"],
    ]
    return list(filter(None, lines))


def trial_lines(trial: TrialRecord) -> list[str]:
    """A trial's table, best first, then its conclusion and the code that applies the winner."""
    rows = [["Method", "Category", *trial_table.headings(trial), ""]] + [
        [one["method"], one["category"], *trial_table.cells(trial, one), trial_table.remark(one)]
        for one in trial_table.ranked(trial)
    ]
    code = [f"  {line}" for line in (trial["code"] or "").splitlines()]
    return [*(f"  {line}" for line in aligned(rows)), trial["conclusion"], *code]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _group_lines(breakdown: BreakdownRecord, *, mark_least: bool) -> list[str]:
    """The groups from the lowest rate to the highest; of many, only both ends."""
    groups = sorted(breakdown["groups"], key=lambda group: (group["value"] is None, group["value"]))
    hidden = len(groups) - 2 * _GROUPS_AT_EACH_END
    if hidden > 1:
        del groups[_GROUPS_AT_EACH_END:-_GROUPS_AT_EACH_END]
    cells = [_cells(group) for group in groups]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        f"  {name:<{widths[0]}}  {value:>{widths[1]}} {breakdown['meaning']}  "
        + (f"{count:>{widths[2]}} of {rows:>{widths[3]}}" if count else f"{rows:>{widths[3]}} rows")
        for name, value, count, rows in cells
    ]
    values = [group["value"] for group in groups if group["value"] is not None]
    if mark_least and len(set(values)) > 1:
        lines[0] += "   least favoured"
    if hidden > 1:
        lines.insert(_GROUPS_AT_EACH_END, f"  ... and {hidden:,} groups in between")
    return lines


def _cells(group: GroupRecord) -> tuple[str, str, str, str]:
    count = "" if group["count"] is None else count_text(group["count"])
    return plain(group["name"]), group_value(group), count, f"{group['rows']:,}"
