import re

import numpy as np
import pytest

from pytest_fairgate.causal.recommendation import responsibility
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.html import effects
from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.advice import CATEGORIES
from pytest_fairgate.report.text.lists import extremes
from tests.report import records
from tests.report.reading import Shown
from tests.report.records import check, group, report


def test_verdicts_come_first_and_failures_first_among_them():
    text = Shown(page(records.everything())).text
    parts = ["Failed", "less often than", "FAIL", "WAIVED", "✓ pass", "legal compliance"]
    parts += ["What causes", "The causal profile:", "Search for", "four-fifths", "Versions"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_is_explained(metric):
    assert METRICS[metric].sentence in Shown(page(report(check(metric=metric)))).text


@pytest.mark.parametrize(
    ("worsening", "words"),
    [
        (0.03, "3.0 points worse than 37.0 points"),
        (-0.03, "3.0 points better than 37.0 points"),
        (1e-5, "under 0.1 points worse than 37.0 points"),
        (0, "unchanged at 37.0 points"),
        (None, "was 37.0 points"),
    ],
)
def test_the_change_from_the_baseline_is_put_in_words(worsening, words):
    baseline = {"value": 0.37, "worsening": worsening, "changed": []}
    one = check(value=0.37 + (worsening or 0), baseline=baseline)
    assert f"Against the baseline: {words}." in Shown(page(report(one))).text


def test_the_baselines_date_and_commit_are_shown_where_they_are_known():
    def text(**known):
        one = check(baseline={"value": 0.4, "worsening": 0, "changed": [], **known})
        return Shown(page(report(one))).text.partition("Words and units")[0]

    stamp = {"date": "2026-02-03", "commit": "fedcba9876543210", "uncommitted_changes": False}
    assert "recorded on 2026-02-03 at commit fedcba987654." in text(recorded=stamp)
    assert "recorded on 2026-02-03." in text(recorded=stamp | {"commit": None})
    assert "does not say when it was recorded" in text()


def test_only_the_columns_to_act_on_have_an_arrow_and_the_papers_analysis_is_folded():
    profile = records.profile(attributes={"score": 0.1, "age": 0.2, "debt": 0.9})
    html = page(report(check("failed", profile_id="p"), profiles={"p": profile}))
    cause, _, paper = html.partition('<details class="minor"><summary>The causal profile')
    assert re.findall(r"(\w+) ◄", cause) == ["score", "age", "debt"]
    assert "◄" not in paper
    assert "debt (responsible)" in paper
    assert all(meaning[1:] in Shown(paper).text for meaning in CATEGORIES.values())


def test_rows_left_out_get_a_table_and_a_total():
    notes = [f"{n} rows left out: g{n} is missing (50.0% favourable)" for n in range(2, 29)]
    shown = Shown(page(report(check(notes=notes))))
    assert "405 rows were left out." in shown.text
    assert shown.cells.count("50.0%") == 27
    assert "Note:" not in shown.text
    assert Shown(page(report(check()))).text.count("No rows were left out.") == 2


def test_the_sources_of_the_model_and_the_data_are_named(project):
    project.configure("max_spd = 1")
    project.tests("def test_own(loan): assert loans.audit(missing='drop', name='loan').spd() < 1")
    project.report("--fairgate-profile=never")
    text = Shown((project.path / "out/report.html").read_text(encoding="utf-8")).text
    assert text.count("approve, from loans. Configured as loans:load_model.") == 1
    assert text.count("20 rows. Configured as loans:applicants.") == 1
    assert text.count("Given in Python, by test_it.py::test_own.") == 2


def test_selection_tables_mark_only_ratios_under_four_fifths():
    members = [group("a", 75, 100), group("b", 60, 100), group("c", 59_999, 100_000)]
    cells = Shown(page(report(check(), audits={"a1": records.audit(members)}))).cells
    assert [cells[-11], cells[-6], cells[-1]] == ["▼ 0.79999", "0.800", "1.000"]


def test_a_shared_profile_and_trial_are_drawn_once():
    html = page(records.everything())
    assert html.count('class="cause"') == html.count('class="frontier"') == 1


def test_neurons_are_counted_as_the_profile_counts_them():
    values = [0.4, 0.4 + 1e-10, 0.4 + 9e-10, 0.4 + 2e-9, 0.5, 0.1]
    profile = records.profile(neurons={"fc": {**dict(enumerate(values)), "lost": None}})
    assert responsibility(np.array(values)[:, None], np.array([0.4])).count.tolist() == [2]
    assert effects.layers(profile)[0].responsible == pytest.approx([2e-9, 0.1])
    html = page(report(check(profile_id="p"), profiles={"p": profile}))
    assert "Layer fc: 2 of 7 responsible" in Shown(html).text


def test_a_trials_points_lie_in_the_order_of_their_figures():
    trial = records.trial(candidates=[records.candidate("m", "in-processing", 0.1, 0.8)], best=None)
    html = page(report(check("failed", trial_id="t"), trials={"t": trial}))
    points = re.findall(r'<g transform="translate\(([\d.]+) ([\d.]+)', html)
    (x, y), (before_x, before_y) = np.array(points, dtype=float)
    assert x < before_x
    assert y < before_y  # it costs more, and SVG counts downwards


def test_what_was_not_measured_is_not_drawn_as_zero():
    lost = records.candidate("m", "in-processing", None, None, reason="it diverged")
    trial = records.trial(before=lost, candidates=[lost], best=None, code=None)
    profile = records.profile(attributes={"x": None}, proxies={"x": None}, neurons={}, p_n=None)
    one = check("failed", profile_id="p", trial_id="t")
    shown = Shown(page(report(one, profiles={"p": profile}, trials={"t": trial})))
    assert "svg" not in shown.tags
    assert shown.cells.count("n/a") == 2
    assert "No model from m: it diverged" in shown.text


def test_a_huge_record_gives_a_small_page_that_keeps_both_ends():
    members = [group(f"cell {n}.", n, 10_000) for n in range(10_000)]
    profile = records.profile({str(n): 100 for n in range(30)}, [f"c{n}" for n in range(500)])
    one = check("failed", members, profile_id="p")
    html = page(report(one, audits={"a1": records.audit(members)}, profiles={"p": profile}))
    assert len(html) < 300_000
    assert (
        html.count(">cell 0.<")
        == html.count(">cell 9999.<")
        == html.count("9,960 groups more")
        == 2
    )
    assert "report.json has all 30" in html


def test_unmeasured_groups_never_push_out_an_extreme():
    rows, hidden = extremes([*[None] * 50, *range(50, 0, -1)], lambda row: row, most=5)
    assert (rows, hidden) == ([1, 2, 49, 50, None], 95)
