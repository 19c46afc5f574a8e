"""Baselines and waivers in the outputs that are text. The page has its own tests."""

import pytest

from pytest_fairgate import Protected
from pytest_fairgate.gate.baseline import Baseline, entry_for
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.ci.github import annotations
from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.message import failure_message
from pytest_fairgate.report.text.overview import banner, lay_notices
from pytest_fairgate.report.text.terminal import summary
from tests.report import reading, records
from tests.report.states import STATES, gap, report_in, report_of


@pytest.mark.parametrize("name", STATES)
def test_each_state_is_told_above_the_table_and_never_as_minus_zero(tmp_path, name):
    state = STATES[name]
    report = report_in(state, tmp_path)
    text, terminal = markdown(report), summary(report, colour=False)
    assert text.splitlines()[0].endswith(state.title.lower())
    assert state.says in reading.rendered(text.partition("| Verdict")[0]).text
    assert terminal.splitlines()[1].split()[0] == state.badge
    assert "-0.0" not in text + terminal + failure_message(report, report["checks"])


def test_an_accepted_value_is_no_pass_to_a_ci_host(tmp_path):
    report = report_in(STATES["worse, accepted"], tmp_path)
    assert report["checks"][0]["status"] == "passed"
    assert [case[0].tag for case in reading.cases(junit(report))] == ["skipped"]
    assert [line.split()[0] for line in annotations(report, "")] == ["::warning"]


@pytest.mark.parametrize("baseline", [None, {"value": 0.1, "worsening": 0.3, "changed": []}])
def test_an_update_is_recognised_in_a_report_of_format_1(baseline):
    report = records.report(records.check(regression=True, limit=0.1, baseline=baseline))
    assert banner(report).title == "Passed with exceptions"


def test_a_value_within_its_ceiling_is_not_said_to_be_past_it(tmp_path):
    [notice] = lay_notices(report_in(STATES["unproven ceiling"], tmp_path))
    assert "30.0 points, which is not proven to be within 30.1 points." in notice


@pytest.mark.parametrize(("updating", "title"), [(False, "passed"), (True, "with exceptions")])
def test_a_ratio_that_moves_above_one_is_not_called_unchanged(tmp_path, updating, title):
    before, now = (gap(one, protected=Protected("g", reference="b")) for one in (1000, 2500))
    path, check = tmp_path / "baseline.json", Check(METRICS["impact_ratio"], ("g",), 0.01, True)
    Baseline(path).write([entry_for("loan", before.impact_ratio())])
    text = markdown(report_of(Gatekeeper(Baseline(path), (), updating).judge(now, "loan", check)))
    assert text.splitlines()[0].endswith(title)
    assert "2.000 times as often" in text
    assert "no better or worse than 1.250" in text
    assert "unchanged" not in text
    assert "the same as" not in text
