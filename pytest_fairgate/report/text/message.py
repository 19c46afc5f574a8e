"""The message of a failed gate."""

from collections.abc import Sequence

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import TrialRecord
from pytest_fairgate.report.group_record import BreakdownRecord, GroupRecord
from pytest_fairgate.report.record import CheckRecord, Findings
from pytest_fairgate.report.text import advice, people, trial_table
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
        lines += _group_lines(breakdown, check.get("reference"), mark_least=favoured)
    lines += _people_lines(check)
    audit = findings["audits"][check["audit_id"]]
    lines += [*caveats(check), rule_text(audit), *audit["notes"]]
    if check["profile_id"]:
        profile = findings["profiles"][check["profile_id"]]
        lines += [*advice.causes(profile), *profile["notes"]]
    lines += mishaps(check)
    if check["trial_id"]:
        return [*lines, *trial_lines(findings["trials"][check["trial_id"]])]
    return [*lines, *advice.next_step(findings, check)]


def _people_lines(check: CheckRecord) -> list[str]:
    lines = []
    if segments := check.get("segments"):
        lines += _indented([people.SEGMENT_HEADINGS, *people.segment_rows(segments)])
    for example, pair in people.pairs(check):
        lines += [f"{people.pair_title(pair)}:", *_indented(people.side_by_side(example, pair))]
        lines += [f"  {same}"] if (same := people.unchanged_text(example, pair)) else []
    return lines


def _indented(rows: list[list[str]]) -> list[str]:
    return [f"  {line}" for line in aligned([list(map(plain, row)) for row in rows])]


def trial_lines(trial: TrialRecord) -> list[str]:
    """A trial's conclusion, its table, what else the winner changes, and how to keep it."""
    rows = [["Method", *trial_table.headings(trial), ""]] + [
        [one["method"], *trial_table.cells(trial, one), trial_table.remark(trial, one)]
        for one in trial_table.measured(trial)
    ]
    changes = trial_table.winners_changes(trial)
    return [
        trial["conclusion"],
        *(f"  {line}" for line in (*aligned(rows), *trial_table.unmeasured(trial))),
        *([f"With {trial['best']}: {'; '.join(changes)}."] if changes else []),
        *advice.way_to_keep(trial),
    ]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _group_lines(
    breakdown: BreakdownRecord, reference: str | None, *, mark_least: bool
) -> list[str]:
    """The groups from the lowest rate to the highest; of many, only both ends."""
    groups = sorted(breakdown["groups"], key=lambda group: (group["value"] is None, group["value"]))
    hidden = len(groups) - 2 * _GROUPS_AT_EACH_END
    if hidden > 1:
        middle = slice(_GROUPS_AT_EACH_END, -_GROUPS_AT_EACH_END)
        groups[middle] = kept = [one for one in groups[middle] if one["name"] == reference]
        hidden -= len(kept)
    else:
        hidden = 0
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
    for at, group in enumerate(groups):
        lines[at] += "   reference" if group["name"] == reference else ""
    if hidden:
        lines.insert(_GROUPS_AT_EACH_END, f"  ... and {counted(hidden, 'group')} in between")
    return lines


def _cells(group: GroupRecord) -> tuple[str, str, str, str]:
    count = "" if group["count"] is None else count_text(group["count"])
    return plain(group["name"]), group_value(group), count, f"{group['rows']:,}"
