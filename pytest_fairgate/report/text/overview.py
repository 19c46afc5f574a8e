"""What the drawn outputs put first, and how they keep long lists short."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeVar

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.record import CheckRecord, Outcome, Provenance
from pytest_fairgate.report.text.wording import (
    STATUS_WORDS,
    count_text,
    gaps,
    is_green,
    tally,
    waiver_text,
)

Row = TypeVar("Row")

STATUS_MARKS = {"failed": "✗", "waived": "!", "xfailed": "!", "passed": "✓"}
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
    statuses = {check["status"] for check in outcome["checks"]}
    detail = f"Fairness checks: {tally(outcome)}." if statuses else NOTHING_RAN
    if not is_green(outcome):
        title = "Failed" if "failed" in statuses else "Incomplete" if statuses else "No verdict"
        return Banner("failed", title, detail)
    if statuses != {"passed"} or omissions(outcome):
        return Banner("waived", "Passed with exceptions", detail)
    return Banner("passed", "Passed", detail)


def omissions(outcome: Outcome) -> list[str]:
    """The gaps that leave a run green: gates that were not asked for, waivers not in use."""
    return list(gaps({**outcome, "incomplete": [], "problems": []}))


def accidents(outcome: Outcome) -> list[str]:
    """The gaps that keep a run from being green."""
    return list(gaps({**outcome, "not_run": [], "unchecked_audits": [], "waivers": []}))


def notices(outcome: Outcome) -> list[str]:
    """Every gap and every waiver, once."""
    used = (waiver_text(check["waiver"]) for check in outcome["checks"] if check["waiver"])
    return [*gaps(outcome), *dict.fromkeys(used)]


def failures_first(checks: Iterable[CheckRecord]) -> list[CheckRecord]:
    return sorted(checks, key=lambda check: list(STATUS_WORDS).index(check["status"]))


def baseline_change(check: CheckRecord) -> str:
    """'0.012 worse than 0.175'; empty without a baseline."""
    baseline = check["baseline"]
    if baseline is None:
        return ""
    was, worsening = f"{baseline['value']:.3f}", baseline["worsening"]
    if worsening is None:
        return f"was {was}"
    if worsening == 0:
        return f"unchanged at {was}"
    size = f"{abs(worsening):.3f}" if abs(worsening) >= 0.0005 else "under 0.001"
    return f"{size} {'worse' if worsening > 0 else 'better'} than {was}"


def worst_slices(check: CheckRecord) -> list[tuple[str, float | None]]:
    """Each slice and its value: the one that decided, and then from the worst to the best."""
    sign = 1 if METRICS[check["metric"]].higher_is_better else -1
    return sorted(
        check.get("slices", {}).items(),
        key=lambda one: (one[0] != check["slice"], one[1] is not None, sign * (one[1] or 0)),
    )


def figure_text(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def group_interval(group: GroupRecord) -> str:
    if group["low"] is None or group["high"] is None:
        return ""
    form = "{:.3f} to {:.3f}" if group["count"] is None else "{:.1%} to {:.1%}"
    return form.format(group["low"], group["high"])


def group_size(group: GroupRecord) -> str:
    rows = f"{group['rows']:,}"
    return rows if group["count"] is None else f"{count_text(group['count'])} of {rows}"


def extremes(
    rows: Sequence[Row], value: Callable[[Row], float | None], most: int
) -> tuple[list[Row], int]:
    """Rows from the lowest value up, then the unmeasured; and how many were left out.

    Of more than `most`, both ends stay, since it is they that decide a gap.
    """
    measured = sorted((row for row in rows if value(row) is not None), key=lambda r: value(r) or 0)
    unmeasured = [row for row in rows if value(row) is None]
    if len(rows) > most:
        end = most * 2 // 5
        del measured[end:-end]
        del unmeasured[most - len(measured) :]
    return measured + unmeasured, len(rows) - len(measured) - len(unmeasured)


def left_out(hidden: int, noun: str, file: str = "report.json") -> str:
    return f"Only the lowest and highest are shown; {file} has {counted(hidden, noun)} more."


def commit_text(provenance: Provenance, digits: int = 12) -> str:
    commit = provenance["commit"]
    if commit is None:
        return "no commit recorded"
    changes = " with uncommitted changes" if provenance["uncommitted_changes"] else ""
    return f"commit {commit[:digits]}{changes}"
