"""A real verdict in each state of a baseline and of a waiver, and what its report must say."""

from datetime import date
from typing import NamedTuple

from pytest_fairgate import Audit
from pytest_fairgate.gate.baseline import Baseline, entry_for
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.gate.waivers import parse_waiver
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.build.checks import Recorder
from pytest_fairgate.report.record import no_findings
from tests.report import records

PAST, FUTURE = date(2020, 1, 31), date(2099, 1, 31)
EXCEPTIONS = "Passed with exceptions"


class State(NamedTuple):
    """Gaps are in hundredths of a point. With a waiver the limit is on SPD, else on worsening."""

    title: str
    badge: str
    says: str
    now: int = 3000
    before: int | None = None
    waiver: tuple[float, date] | None = None
    updating: bool = False
    rows: int = 10_000
    decide: str = "estimate"


STATES = {
    "no entry": State("Failed", "FAIL", "has no entry for it"),
    "first update": State(EXCEPTIONS, "ACCEPTED", "as the first baseline", updating=True),
    "worse, accepted": State(
        EXCEPTIONS, "ACCEPTED", "20.0 points worse than the old", before=1000, updating=True
    ),
    "update of nothing": State("Passed", "pass", "the same as the", before=3000, updating=True),
    "worse": State("Failed", "FAIL", "20.0 points worse than the baseline", before=1000),
    "barely better": State("Passed", "pass", "under 0.1 points better", before=3001),
    "other data": State("Passed", "pass", "The data changed since", before=3000, rows=20_000),
    "waived": State(EXCEPTIONS, "WAIVED", "excuses this until 2099-01-31", waiver=(0.4, FUTURE)),
    "past the ceiling": State("Failed", "FAIL", "ceiling of 25 points", waiver=(0.25, FUTURE)),
    "just past the ceiling": State(
        "Failed", "FAIL", "is past its waiver's", waiver=(0.299, FUTURE), decide="proven-unfair"
    ),
    "on the ceiling": State(
        EXCEPTIONS, "WAIVED", "excuses this", waiver=(0.3, FUTURE), decide="proven-unfair"
    ),
    "unproven ceiling": State(
        "Failed", "FAIL", "A value is not proven", waiver=(0.301, FUTURE), decide="proven-fair"
    ),
    "expired": State("Failed", "FAIL", "waiver expired on 2020-01-31", waiver=(0.4, PAST)),
    "expired, within": State("Failed", "FAIL", "A waiver has expired", 500, waiver=(0.4, PAST)),
    "not needed": State("Passed", "pass", "was not needed", 500, waiver=(0.4, FUTURE)),
}


def gap(hundredths, rows=10_000, **options):
    favoured = (5000 - hundredths) * rows // 10_000
    counts = [rows // 2, rows // 2, favoured, rows - favoured]
    table = {"g": list("aabb"), "p": [1, 0, 1, 0], "n": counts}
    usual = {"prediction": "p", "count": "n", "protected": "g", "favorable": 1}
    return Audit.from_predictions(table, **usual | options)


def report_of(*verdicts):
    findings, recorder = no_findings(), Recorder()
    origin = {"test": "test_it.py::test_it", "source": "marker", "file": "test_it.py", "line": 1}
    for verdict in verdicts:
        recorder.record(findings, verdict, origin)
    return records.report(*findings["checks"], audits=findings["audits"])


def report_in(state, folder):
    path, waivers = folder / "baseline.json", []
    if state.before is not None:
        Baseline(path).write([entry_for("loan", gap(state.before).spd())])
    if state.waiver:
        terms = dict(zip(("ceiling", "expires"), state.waiver, strict=True))
        waivers = [parse_waiver({"audit": "loan", "limit": "max_spd", "reason": "Soon.", **terms})]
    check = Check(METRICS["spd"], ("g",), 0.1, regression=not waivers)
    keeper = Gatekeeper(Baseline(path), waivers, state.updating)
    return report_of(keeper.judge(gap(state.now, state.rows, decide=state.decide), "loan", check))
