"""One report from those of several CI shards."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.report.record import Report, add_findings, no_findings

Item = TypeVar("Item")


def merge(reports: Sequence[Report]) -> Report:
    """What any shard found. A gate that several ran counts once, unless they disagree."""
    commits = _distinct(report["provenance"]["commit"] for report in reports)
    if len(commits) > 1:
        raise FairgateError(
            f"These reports are of different commits ({listing(commits)}), so they are not shards "
            "of one run. Use --compare or --plot for those."
        )
    findings = no_findings()
    for report in reports:
        add_findings(findings, report)
    # The projects of a monorepo have different gates: one that a shard omits need not have run.
    ran = {check["test"] for check in findings["checks"]}
    ran |= {problem["test"] for problem in findings["problems"]}
    checked = {check["audit"] for check in findings["checks"]}
    provenance = max((one["provenance"] for one in reports), key=lambda one: one["created"])
    if any(report["provenance"]["uncommitted_changes"] for report in reports):
        provenance = {**provenance, "uncommitted_changes": True}
    return {
        "format_version": max(report["format_version"] for report in reports),
        "provenance": provenance,
        **findings,
        "checks": sorted(_distinct(findings["checks"]), key=lambda check: check["test"]),
        "problems": _distinct(findings["problems"]),
        "waivers": _distinct(waiver for report in reports for waiver in report["waivers"]),
        "incomplete": _distinct(why for report in reports for why in report["incomplete"]),
        "not_run": _distinct(
            gate for report in reports for gate in report["not_run"] if gate not in ran
        ),
        "unchecked_audits": _distinct(
            audit
            for report in reports
            for audit in report["unchecked_audits"]
            if audit.partition(" (in ")[0] not in checked  # another project's comes with its place
        ),
    }


def _distinct(items: Iterable[Item]) -> list[Item]:
    return list({repr(item): item for item in items}.values())
