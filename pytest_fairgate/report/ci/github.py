"""GitHub Actions: the step summary, and annotations on the lines that set the limits."""

import posixpath
from bisect import bisect
from itertools import accumulate
from pathlib import Path, PurePath
from typing import NamedTuple

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.message import failure_message
from pytest_fairgate.report.text.overview import NOTHING_RAN, accidents, failures_first, omissions
from pytest_fairgate.report.text.wording import (
    STATUS_WORDS,
    caveats,
    check_cells,
    headline,
    plain,
    standing,
)

_SUMMARY_BYTES = 2**20
_PER_SEVERITY = 10
_ANNOTATION_CHARACTERS = 4096
_TITLE_CHARACTERS = 1000  # escapes may triple it
_CUT = "%0A… The step summary has the rest."
_MESSAGE_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_MESSAGE = str.maketrans(_MESSAGE_ESCAPES)
_IN_PROPERTY = str.maketrans({**_MESSAGE_ESCAPES, ":": "%3A", ",": "%2C"})


class _Annotation(NamedTuple):
    brief: str  # stands for the message where there is no annotation left for it
    check: CheckRecord | None = None


def append_step_summary(report: Report, path: Path | str) -> None:
    """Add the report to what the step has written. GitHub drops a summary over 1 MiB whole."""
    try:
        with Path(path).open("ab") as file:
            room = _SUMMARY_BYTES - file.tell()
            start = b"\n\n" if file.tell() else b""
            text = start + markdown(report, most_bytes=room - len(start)).encode()
            if len(text) > room:
                raise FairgateError(
                    f"The step summary {path} is too near GitHub's 1 MiB to take the fairness "
                    "report. Run pytest in a step of its own."
                )
            file.write(text)
    except OSError as error:
        raise FairgateError(f"Cannot write the step summary {path}: {error.strerror}.") from error


def annotations(report: Report, prefix: PurePath | str) -> list[str]:
    """Workflow commands. `prefix` leads from the repository's root to pytest's root folder."""
    errors = [_Annotation(plain(gap)) for gap in accidents(report)]
    warnings = [_Annotation(plain(gap)) for gap in omissions(report)]
    if not report["checks"]:
        warnings.insert(0, _Annotation(NOTHING_RAN))
    for check in failures_first(report["checks"]):
        brief = " ".join(map(plain, [f"{headline(check)}.", *caveats(check)]))
        if check["status"] == "failed":
            errors.append(_Annotation(brief, check))
        elif standing(check) != "passed" or check["waiver"] or check["unsettled"]:
            warnings.append(_Annotation(brief, check))
    return [
        _command(severity, report, annotation, PurePath(prefix))
        for severity, found in (("error", errors), ("warning", warnings))
        for annotation in _within_limit(found)
    ]


def _within_limit(found: list[_Annotation]) -> list[_Annotation]:
    """GitHub silently drops all after the tenth, so the tenth lists the rest."""
    if len(found) <= _PER_SEVERITY:
        return found
    kept, rest = found[: _PER_SEVERITY - 1], found[_PER_SEVERITY - 1 :]
    lines = [f"{len(rest):,} more; see the step summary.", *(one.brief for one in rest)]
    return [*kept, _Annotation("\n".join(lines))]


def _command(severity: str, report: Report, annotation: _Annotation, prefix: PurePath) -> str:
    message, check = annotation
    properties = {"title": "Fairness"}
    if check:
        message = failure_message(report, [check])
        title = f"{STATUS_WORDS[standing(check)]} {check['audit']}: {check_cells(check)[0]}"
        properties = {
            "file": posixpath.normpath((prefix / check["file"]).as_posix()),
            "line": str(max(1, check["line"])),
            "title": plain(title)[:_TITLE_CHARACTERS],
        }
    listed = ",".join(f"{k}={plain(v).translate(_IN_PROPERTY)}" for k, v in properties.items())
    return _cut_to_fit(f"::{severity} {listed}::", message)


def _cut_to_fit(start: str, message: str) -> str:
    """GitHub's runner would cut a longer command without a word."""
    pieces = [character.translate(_IN_MESSAGE) for character in message]
    ends = list(accumulate(map(_length, pieces), initial=_length(start)))
    if ends[-1] <= _ANNOTATION_CHARACTERS:
        return start + "".join(pieces)
    kept = bisect(ends, _ANNOTATION_CHARACTERS - _length(_CUT)) - 1
    return start + "".join(pieces[:kept]) + _CUT


def _length(text: str) -> int:
    """As the runner counts, for which an emoji is two characters."""
    return len(text.encode("utf-16-le")) // 2
