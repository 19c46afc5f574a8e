"""Two saved reports side by side, as plain text."""

from collections.abc import Iterator
from typing import Literal

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.contrasts import RATIO
from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text.message import aligned
from pytest_fairgate.report.text.overview import banner, notices
from pytest_fairgate.report.text.wording import (
    STATUS_WORDS,
    check_cells,
    commit_text,
    plain,
    standing,
)

_Pair = tuple[CheckRecord | None, CheckRecord | None]
_Hash = Literal["model_hash", "data_hash"]


def comparison(old: Report, new: Report) -> str:
    rows = [_row(*pair) for pair in _pairs(old["checks"], new["checks"])]
    table = [["Check", "Old", "", "New", "", "Change"], *rows] if rows else []
    sections = [
        [*_summary("Old", old), *_summary("New", new)],
        aligned([list(map(plain, row)) for row in table]),
        list(_hashes(old, new)),
    ]
    return "\n\n".join("\n".join(map(plain, lines)) for lines in sections if lines)


def _summary(side: str, report: Report) -> list[str]:
    _, title, detail = banner(report)
    first = f"{side} ({commit_text(report['provenance'])}): {title}. {detail}"
    return [first, *(f"  {notice}" for notice in notices(report))]


def _pairs(old: list[CheckRecord], new: list[CheckRecord]) -> list[_Pair]:
    """Match within the same test first, so that a renamed test is still followed."""
    unmatched, matches = dict(enumerate(old)), dict[int, CheckRecord]()
    for fields in (("test", "limit"), ("test",), ()):
        waiting: dict[str, list[int]] = {}
        for index, check in unmatched.items():
            waiting.setdefault(_identity(check, fields), []).append(index)
        for index, check in enumerate(new):
            if index not in matches and (found := waiting.get(_identity(check, fields))):
                matches[index] = unmatched.pop(found.pop(0))
    kept: list[_Pair] = [(matches.get(index), check) for index, check in enumerate(new)]
    return kept + [(check, None) for check in unmatched.values()]


def _identity(check: CheckRecord, fields: tuple[str, ...]) -> str:
    return repr(
        [check.get(key) for key in ("audit", "metric", "attributes", "regression", *fields)]
    )


def _row(old: CheckRecord | None, new: CheckRecord | None) -> list[str]:
    check = new or old
    assert check is not None
    change = _change(old, new) if old and new else "added" if new else "removed"
    return [f"{check['audit']}: {check_cells(check)[0]}", *_side(old), *_side(new), change]


def _side(check: CheckRecord | None) -> tuple[str, str]:
    return (check_cells(check)[1], STATUS_WORDS[standing(check)]) if check else ("-", "")


def _change(old: CheckRecord, new: CheckRecord) -> str:
    """How the metric moved, and anything else that could explain a new verdict."""
    changes = []
    if old["value"] is not None and new["value"] is not None:
        rise = new["value"] - old["value"]
        metric = METRICS[new["metric"]]
        way = "better" if (rise > 0) == metric.higher_is_better else "worse"
        if metric.contrast == RATIO and min(old["value"], new["value"]) >= 1:
            way = "and no better or worse"  # above a reference group's rate is no fairer than 1
        size = f"{rise:+.3f}" if abs(rise) >= 0.0005 else f"{rise:+.1e}"
        changes.append(f"{size} {way}" if rise else "same value")
    if (old["operator"], old["limit"]) != (new["operator"], new["limit"]):
        changes.append(f"limit {check_cells(old)[2]} became {check_cells(new)[2]}")
    if old["decide"] != new["decide"]:
        changes.append(f"decide {old['decide']} became {new['decide']}")
    if old["baseline"] and new["baseline"] and new["regression"]:
        before, after = old["baseline"]["value"], new["baseline"]["value"]
        changes += [f"baseline {before:.3f} became {after:.3f}"] if before != after else []
    if new["reason"]:
        changes.append(f"cannot pass, because {new['reason']}")
    return "; ".join(changes)


def _hashes(old: Report, new: Report) -> Iterator[str]:
    names = [{audit["name"] for audit in report["audits"].values()} for report in (old, new)]
    for name in sorted(names[0] & names[1]):
        model, data = _state(old, new, name, "model_hash"), _state(old, new, name, "data_hash")
        yield f"{name}: the model {model}, and the data {data}."


def _state(old: Report, new: Report, name: str, key: _Hash) -> str:
    before, after = (
        {audit[key] for audit in report["audits"].values() if audit["name"] == name}
        for report in (old, new)
    )
    if None in before | after:
        return "has no hash to compare"
    return "is the same" if before == after else "changed"
