import re

import numpy as np
import pytest

from pytest_fairgate.causal.recommendation import responsibility
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.html import effects
from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.overview import baseline_change, extremes
from tests.report import records
from tests.report.reading import Shown
from tests.report.records import check, group, report


def test_verdicts_come_first_and_failures_first_among_them():
    text = Shown(page(records.everything())).text
    parts = [
        "Failed",
        "FAIL",
        "WAIVED",
        "✓ pass",
        "legal compliance",
        "Search for",
        "Causal profile:",
    ]
    places = [text.index(part) for part in [*parts, "and impact ratios", "Versions"]]
    assert places == sorted(places)


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_is_explained(metric):
    assert METRICS[metric].sentence in Shown(page(report(check(metric=metric)))).text


@pytest.mark.parametrize(
    ("worsening", "words"),
    [
        (0.03, "0.030 worse than 0.370"),
        (-0.03, "0.030 better than 0.370"),
        (1e-5, "under 0.001 worse than 0.370"),
        (0, "unchanged at 0.370"),
        (None, "was 0.370"),
    ],
)
def test_the_change_from_the_baseline_is_put_in_words(worsening, words):
    one = check(baseline={"value": 0.37, "worsening": worsening, "changed": []})
    assert baseline_change(one) == words
    assert words in Shown(page(report(one))).cells


def test_selection_tables_mark_only_ratios_under_four_fifths():
    members = [group("a", 75, 100), group("b", 60, 100), group("c", 59_999, 100_000)]
    cells = Shown(page(report(check(), audits={"a1": records.audit(members)}))).cells
    assert [cells[-11], cells[-6], cells[-1]] == ["▼ 0.79999", "0.800", "1.000"]


def test_a_shared_profile_and_trial_are_drawn_once():
    assert page(records.everything()).count("<svg") == 2


def test_neurons_are_counted_as_the_profile_counts_them():
    values = [0.4, 0.4 + 1e-10, 0.4 + 9e-10, 0.4 + 2e-9, 0.5, 0.1]
    profile = records.profile(neurons={"fc": {**dict(enumerate(values)), "lost": None}})
    assert responsibility(np.array(values)[:, None], np.array([0.4])).count.tolist() == [2]
    assert effects.layers(profile)[0].responsible == [0.4 + 2e-9, 0.5]
    assert "Layer fc: 2 of 7 responsible" in page(
        report(check(profile_id="p"), profiles={"p": profile})
    )


def test_a_trials_points_lie_in_the_order_of_their_figures():
    trial = records.trial(candidates=[records.candidate("m", "in-processing", 0.1, 0.8)], best=None)
    html = page(report(check("failed", trial_id="t"), trials={"t": trial}))
    points = re.findall(r'<use [^>]*x="([\d.]+)" y="([\d.]+)"', html)
    (before_x, before_y), (x, y) = np.array(points, dtype=float)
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
    assert html.count("cell 0.") == html.count("cell 9999.") == html.count("9,960 groups more") == 2
    assert "report.json has all 30" in html


def test_unmeasured_groups_never_push_out_an_extreme():
    rows, hidden = extremes([*[None] * 50, *range(50, 0, -1)], lambda row: row, most=5)
    assert (rows, hidden) == ([1, 2, 49, 50, None], 95)
