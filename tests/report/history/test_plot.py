from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from pytest_fairgate import FairgateError
from pytest_fairgate.report.history.panel import draw_panel
from pytest_fairgate.report.history.plot import plot_history
from tests.report.records import check, report


def texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def test_commits_are_ordered_by_their_own_time(tmp_path):
    reports = [
        report(check(), commit="third", committed="2026-03-03T00:00:00+00:00"),
        report(check("waived"), commit="second", committed="2026-03-01T23:00:00+00:00"),
        report(check("failed"), commit="first", committed="2026-03-02T01:00:00+09:00"),
        report(commit=None, committed=None, incomplete=["a crash"]),
    ]
    plot_history(reports, tmp_path / "plot.svg", "spd")
    found = texts(tmp_path / "plot.svg")
    commits = ["first", "second", "third", "no commit"]
    assert [text for text in found if text in commits] == commits
    assert {"FAIL", "WAIVED", "pass", "limit", "not checked", "incomplete run"} <= set(found)
    assert "no commit: The audit is incomplete: a crash." in found
    assert any(text.startswith("second: Waiver of max_spd") for text in found)


def test_a_panel_draws_values_intervals_and_the_strictest_limit():
    series = {
        0: [check(value=0.2, interval=[0.1, 0.3]), check(regression=True, limit=0.01, value=0.2)],
        1: [check("failed", value=None, interval=None, reason="one group")],
        2: [check(), check("failed", limit=0.3)],
    }
    axes = Figure().subplots()
    draw_panel(axes, series, [report()] * 3)
    lines = {line.get_label(): line for line in axes.lines}
    np.testing.assert_equal(axes.lines[0].get_ydata(), [0.2, np.nan, 0.4])
    assert list(lines["limit"].get_ydata()[::2]) == [0.5, 0.1, 0.3]
    assert lines["FAIL"].get_xydata().tolist() == [[2, 0.4]]
    assert [s[:, 1].tolist() for s in axes.collections[0].get_segments()] == [
        [0.1, 0.3],
        [0.35, 0.45],
    ]
    assert [text.get_text() for text in axes.texts] == ["FAIL, not measurable"]


def test_a_value_that_an_update_accepted_is_no_plain_pass():
    axes = Figure().subplots()
    draw_panel(axes, {0: [check(), check(regression=True, accepted=True)]}, [report()])
    assert {line.get_label() for line in axes.lines} & {"ACCEPTED", "pass"} == {"ACCEPTED"}


@pytest.mark.parametrize(
    ("choice", "titles"),
    [
        ({}, ["$女$: SPD by sex", "loan: SPD by age", "loan: SPD by sex", "loan: SPD by sex (2)"]),
        ({"audit": "loan", "attributes": ["age"]}, ["loan: SPD by age"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_audit_and_attribute_has_a_panel(tmp_path, choice, titles):
    checks = check(), check(audit_id="a2"), check(attributes=["age"]), check(audit="$女$")
    plot_history([report(*checks)], tmp_path / "plot.svg", "spd", **choice)
    assert [text for text in texts(tmp_path / "plot.svg") if "SPD" in text] == titles


@pytest.mark.parametrize(("suffix", "start"), [(".svg", b"<?xml"), (".PNG", b"\x89PNG")])
def test_the_same_reports_give_the_same_file(tmp_path, suffix, start):
    paths = [tmp_path / "new" / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        plot_history([report(check())], path, "spd")
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_bad_requests_name_the_cure(tmp_path):
    reports = [report(check(), check(metric="accuracy", attributes=[]))]
    with pytest.raises(FairgateError, match="They have 'accuracy of loan', 'spd of loan by sex'"):
        plot_history(reports, tmp_path / "plot.svg", "spd", attributes=["race"])
    with pytest.raises(FairgateError, match=r"\.svg or \.png"):
        plot_history(reports, tmp_path / "plot.gif", "spd")
    assert list(tmp_path.iterdir()) == []


def test_a_plot_has_the_same_bytes_whatever_the_users_style(tmp_path):
    plot_history([report(check())], tmp_path / "first.svg", "spd")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.grid": True}):
        before = dict(matplotlib.rcParams.copy().find_all("^(?!backend$)"))
        plot_history([report(check())], tmp_path / "second.svg", "spd")
        assert dict(matplotlib.rcParams.copy().find_all("^(?!backend$)")) == before
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "second.svg").read_bytes()
