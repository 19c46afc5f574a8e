"""JUnit XML with a test case per check. GitLab shows only an element's text, so all is there."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text.message import failure_message
from pytest_fairgate.report.text.overview import NOTHING_RAN, accidents, failures_first, omissions
from pytest_fairgate.report.text.wording import STATUS_WORDS, check_cells, plain, standing

# JUnit has no "waived" or "accepted". All such checks are skipped, so as not to count as passes.
_TAGS = {"failed": "failure", "passed": "system-out"}


class _Case(NamedTuple):
    name: str
    tag: str
    text: str
    check: CheckRecord | None = None


def junit(report: Report) -> str:
    cases = list(_cases(report))
    tags = Counter(case.tag for case in cases)
    totals = {
        "name": "fairgate",
        "tests": str(len(cases)),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "skipped": str(tags["skipped"]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    seen = Counter[str]()
    for name, tag, text, check in cases:
        name = plain(name)
        seen[name] += 1  # GitLab drops a case whose name it has seen
        case = SubElement(suite, "testcase", classname="fairgate")
        case.set("name", name if seen[name] == 1 else f"{name} ({seen[name]})")
        if check:
            case.set("classname", plain(f"fairgate.{check['audit']}"))
            case.set("file", plain(check["file"]))
        summary = {} if tag == "system-out" else {"message": text.partition("\n")[0]}
        SubElement(case, tag, summary).text = text
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(report: Report) -> Iterator[_Case]:
    """Names hold no figures, so that GitLab can follow a case from one pipeline to the next."""
    for gap in accidents(report):
        yield _Case("missing verdict", "error", plain(gap))
    for check in failures_first(report["checks"]):
        name = f"{check['audit']}: {check_cells(check)[0]} [{check['test']}]"
        tag, text = _TAGS.get(standing(check), "skipped"), failure_message(report, [check])
        lead = f"{STATUS_WORDS[standing(check)]} " if tag == "skipped" else ""
        yield _Case(name, tag, lead + text, check)
    for gap in omissions(report) + ([] if report["checks"] else [NOTHING_RAN]):
        yield _Case("not checked", "skipped", plain(gap))
