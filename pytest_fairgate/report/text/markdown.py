"""The report for a pull request, whole or cut to a size."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import TrialRecord
from pytest_fairgate.report.group_record import BreakdownRecord
from pytest_fairgate.report.people_record import SegmentRecord
from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text import advice, overview, people, trial_table, wording
from pytest_fairgate.report.text import markdown_text as md

_MOST_GROUPS = 15
_MOST_SLICES = 30
_ROOM_TO_SAY_WHAT_WAS_CUT = 400
# What is kept first when there is not room for everything.
_KINDS = (
    "heading",
    "failed check",
    "notice",
    "failure explanation",
    "other check",
    "other explanation",
    "audit description",
    "segment table",
)


class _Block(NamedTuple):
    kind: str
    text: str


def markdown(report: Report, most_bytes: int | None = None) -> str:
    """With `most_bytes`, the least urgent parts give way, and a last line says which."""
    blocks = list(_blocks(report))
    sizes = [len(block.text.encode()) for block in blocks]
    if most_bytes is None or sum(sizes) <= most_bytes:
        return "".join(block.text for block in blocks)
    room, cut = most_bytes - _ROOM_TO_SAY_WHAT_WAS_CUT, Counter[str]()
    texts = [""] * len(blocks)
    for index, block in sorted(enumerate(blocks), key=lambda pair: _KINDS.index(pair[1].kind)):
        if sizes[index] <= room or block.kind == "heading":
            texts[index], room = block.text, room - sizes[index]
        else:
            cut[block.kind] += 1
    lost = ", ".join(counted(number, kind) for kind, number in cut.items())
    return "".join(texts) + f"\n**Cut to fit:** {lost}. `--fairgate-report=DIR` writes them all.\n"


def _blocks(report: Report) -> Iterator[_Block]:
    tone, title, detail = overview.banner(report)
    mark = {"passed": "✅", "waived": "⚠️", "failed": "❌"}[tone]
    yield _Block("heading", f"## {mark} Fairness: {title.lower()}\n\n{detail}\n\n")
    for notice in overview.notices(report):
        yield _Block("notice", f"- {md.escaped(notice)}\n")
    checks = overview.failures_first(report["checks"])
    changes = ["Against the baseline"] if any(check["baseline"] for check in checks) else []
    headings = ["Verdict", "Audit", "Check", "Value", "Limit", "95% interval", *changes]
    if checks:
        yield _Block("heading", md.table_head(headings))
    for check in checks:
        status = check["status"]
        verdict = f"{overview.STATUS_MARKS[status]} {wording.STATUS_WORDS[status]}"
        row = [verdict, check["audit"], *wording.check_cells(check)]
        row += [overview.baseline_change(check)] if changes else []
        yield _Block("failed check" if status == "failed" else "other check", md.table_row(row))
    for check in checks:
        headline, body = wording.headline(check), _explanation(report, check)
        if check["status"] == "failed":
            yield _Block("failure explanation", f"\n#### ✗ {md.escaped(headline)}\n{body}")
        else:
            yield _Block("other explanation", md.folded(headline, body))
    for audit in report["audits"].values():
        hashes = (("Model", audit["model_hash"]), ("Data", audit["data_hash"]))
        facts = [wording.rule_text(audit), *audit["notes"]]
        facts += [f"{part} hash: {digest[:12]}" for part, digest in hashes if digest]
        name = md.escaped(f"Audit {audit['name']}")
        yield _Block("audit description", f"\n#### {name}\n{md.bullets(facts)}")
        for found in audit.get("segments", []):
            title = f"Segments with a proven gap by {found['attribute']}"
            body = _segments(found["segments"]) + md.bullets(map(wording.note_text, found["notes"]))
            yield _Block("segment table", md.folded(title, body))
    provenance = report["provenance"]
    origin = f"Written {provenance['created']}, {overview.commit_text(provenance)}."
    yield _Block("heading", "\n---\n" + md.paragraph(f"{overview.WHAT_A_PASS_MEANS} {origin}"))


def _explanation(report: Report, check: CheckRecord) -> str:
    parts = [md.paragraph(METRICS[check["metric"]].sentence)]
    parts += [_groups(one, check.get("reference")) for one in check["breakdown"]]
    parts += [_segments(check.get("segments", [])), _slices(check)]
    remarks: list[str | None] = [*wording.caveats(check)]
    if check["profile_id"] and check["status"] != "passed":
        profile = report["profiles"][check["profile_id"]]
        remarks += [*advice.causes(profile), *profile["notes"]]
    remarks += [*wording.mishaps(check), f"Test: {check['test']}", *advice.next_step(report, check)]
    parts.append(md.bullets(remarks))
    if check["trial_id"]:
        parts.append(_trial(report["trials"][check["trial_id"]]))
    return "".join(parts) + _examples(check)


def _examples(check: CheckRecord) -> str:
    examples, parts = check["examples"], []
    if not examples:
        return ""
    for example, pair in people.pairs(check):
        headings, *rows = people.side_by_side(example, pair)
        parts += [md.paragraph(people.pair_title(pair)), md.table(headings, rows)]
        parts.append(md.paragraph(people.unchanged_text(example, pair)))
    alone = md.table(list(examples[0]), (row.values() for row in examples))
    return md.paragraph("Rows whose decision changes:") + ("".join(parts) or alone)


def _segments(segments: list[SegmentRecord]) -> str:
    return md.table(people.SEGMENT_HEADINGS, people.segment_rows(segments)) if segments else ""


def _slices(check: CheckRecord) -> str:
    slices = overview.worst_slices(check)
    if len(slices) < 2:
        return ""
    rows = ([name, overview.figure_text(value)] for name, value in slices[:_MOST_SLICES])
    rest = f"These are the worst; report.json has all {len(slices):,}."
    text = md.table(["For", "Value"], rows)
    return text + (md.paragraph(rest) if slices[_MOST_SLICES:] else "")


def _groups(breakdown: BreakdownRecord, reference: str | None) -> str:
    groups, hidden = overview.extremes(breakdown["groups"], itemgetter("value"), _MOST_GROUPS)
    rows = (
        [
            g["name"] + " (reference)" * (g["name"] == reference),
            wording.group_value(g),
            overview.group_interval(g),
            overview.group_size(g),
        ]
        for g in groups
    )
    text = md.table(["Group", breakdown["meaning"].capitalize(), "95% interval", "Rows"], rows)
    return text + (md.paragraph(overview.left_out(hidden, "group")) if hidden else "")


def _trial(trial: TrialRecord) -> str:
    rows = (
        [one["method"], *trial_table.cells(trial, one), trial_table.remark(trial, one)]
        for one in trial_table.measured(trial)
    )
    text = md.table(["Method", *trial_table.headings(trial), "Remark"], rows)
    changes = "; ".join(trial_table.winners_changes(trial))
    text += md.bullets(
        [*trial_table.unmeasured(trial), changes and f"With {trial['best']}: {changes}."]
    )
    if command := trial.get("command"):
        return text + md.fenced(command, "sh")
    return text + (md.fenced(trial["code"], "python") if trial["code"] else "")
