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
from pytest_fairgate.report.text import (
    advice,
    left_out,
    lists,
    overview,
    people,
    trial_table,
    wording,
)
from pytest_fairgate.report.text import markdown_text as md
from pytest_fairgate.report.text.phrases import meaning_text
from pytest_fairgate.report.text.sentences import InWords, group_unit

_MOST_GROUPS = 15
_MOST_SLICES = 30
_LONGEST_LEAD = 500  # the heading is never cut, and names can be of any length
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
    lead = overview.lead(report)
    lead = md.paragraph(lead) if 0 < len(lead) <= _LONGEST_LEAD else ""
    yield _Block("heading", f"## {mark} Fairness: {title.lower()}\n{lead}{md.paragraph(detail)}\n")
    for notice in overview.lay_notices(report):
        yield _Block("notice", f"- {md.escaped(notice)}\n")
    checks = [InWords(report, check) for check in overview.failures_first(report["checks"])]
    changes = ["Against the baseline"] if any(one.check["baseline"] for one in checks) else []
    headings = ["Verdict", "Audit", "Check", "Value", "Limit", "95% interval", *changes]
    if checks:
        yield _Block("heading", md.table_head(headings))
    for words in checks:
        status = words.standing
        verdict = f"{overview.STATUS_MARKS[status]} {wording.STATUS_WORDS[status]}"
        row = [verdict, words.check["audit"], *words.cells()]
        row += [words.baseline_change()] if changes else []
        yield _Block("failed check" if status == "failed" else "other check", md.table_row(row))
    for words in checks:
        heading, body = f"{words.check['audit']}: {words.sentence()}", _explanation(report, words)
        if words.standing == "failed":
            yield _Block("failure explanation", f"\n#### ✗ {md.escaped(heading)}\n{body}")
        else:
            yield _Block("other explanation", md.folded(heading, body))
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
    origin = f"Written {provenance['created']}, {wording.commit_text(provenance)}."
    yield _Block("heading", "\n---\n" + md.paragraph(f"{overview.WHAT_A_PASS_MEANS} {origin}"))


def _explanation(report: Report, words: InWords) -> str:
    check, absent = words.check, left_out.left_out(words.check["notes"])
    defined = METRICS[check["metric"]].sentence
    parts = [md.paragraph(f"{defined} In the test's output: {wording.headline(check)}.")]
    parts += [_groups(one, words) for one in check["breakdown"]]
    parts += [_segments(check.get("segments", [])), _slices(words)]
    if absent.parts:
        parts.append(md.folded(absent.summary(), md.table(absent.headings, absent.table())))
    remarks = wording.caveats({**check, "notes": absent.other_notes})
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


def _slices(words: InWords) -> str:
    slices = lists.worst_slices(words.check)
    if len(slices) < 2:
        return ""
    rows = ([name, words.unit.text(value)] for name, value in slices[:_MOST_SLICES])
    rest = f"These are the worst; report.json has all {len(slices):,}."
    text = md.table(["For", "Value"], rows)
    return text + (md.paragraph(rest) if slices[_MOST_SLICES:] else "")


def _groups(breakdown: BreakdownRecord, words: InWords) -> str:
    groups, hidden = lists.extremes(breakdown["groups"], itemgetter("value"), _MOST_GROUPS)
    reference, meaning = (
        words.check.get("reference"),
        meaning_text(breakdown, words.audit),
    )
    unit = group_unit(groups)
    rows = (
        [one["name"] + " (reference)" * (one["name"] == reference), *lists.group_cells(one, unit)]
        for one in groups
    )
    text = md.table(["Group", meaning, "95% interval", "Rows"], rows)
    return text + (md.paragraph(lists.not_shown(hidden, "group")) if hidden else "")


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
