"""Baselines and waivers in the outputs that are text. The page has its own tests."""

import pytest

from pytest_fairgate.report.ci.github import annotations
from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.message import failure_message
from pytest_fairgate.report.text.overview import banner
from pytest_fairgate.report.text.terminal import summary
from tests.report import reading, records
from tests.report.states import STATES, report_in


@pytest.mark.parametrize("name", STATES)
def test_each_state_is_told_above_the_table_and_never_as_minus_zero(tmp_path, name):
    state = STATES[name]
    report = report_in(state, tmp_path)
    text, terminal = markdown(report), summary(report, width=100, colour=False)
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
