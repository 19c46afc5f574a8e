"""The binned figures behind the pictures, and where the page draws them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import Audit, Protected, Service
from pytest_fairgate.report.build.audits import audit_record
from pytest_fairgate.report.html import line_charts
from pytest_fairgate.report.html.page import page
from tests.report import records


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"sex": random.choice(2, 2000), "n": random.integers(1, 4, 2000)})
    rows["score"] = random.beta(2 + rows.sex, 2)
    rows["job"] = random.choice(5, 2000)
    return rows.assign(repaid=(random.random(2000) < rows.score).astype(int))


def record_of(audit):
    return audit_record(audit, audit.evaluation, "loan", in_full=True)


def scored(rows, **options):
    usual = {"score": "score", "label": "repaid", "favorable": 1, "protected": "sex"}
    return Audit.from_predictions(rows, **usual | options)


def drawn(record):
    return page(records.report(records.check(), audits={"a1": record}))


def test_the_curves_agree_with_pandas(rows):
    [pictures] = record_of(scored(rows, weight="n"))["pictures"]
    edges = [-np.inf, *pictures["edges"][1:-1], np.inf]
    for group, (_, own) in zip(pictures["groups"], rows.groupby("sex"), strict=True):
        weights = np.histogram(own.score, edges, weights=own.n)[0]
        assert group["shares"] == pytest.approx(weights / weights.sum(), abs=1e-6)
        bins = own.groupby(pd.cut(own.score, edges, right=False, labels=False) // 2)
        points = [
            np.average(part[["score", "repaid"]], weights=part.n, axis=0)
            for _, part in bins
            if len(part) >= 30
        ]
        assert group["calibration"] == pytest.approx(np.array(points), abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": [0.4, 0.7]},
        {"threshold": [0.4, 0.7], "favorable": 0, "protected": Protected("sex", reference=1)},
        {"select": {"share": [0.33, 0.6]}, "weight": "n"},
        {"select": {"top": [7, 150]}, "query": "job"},
    ],
)
def test_the_audits_own_cut_offs_lie_on_the_curve_at_the_gates_values(rows, options):
    audit = scored(rows, **options)
    [pictures] = record_of(audit)["pictures"]
    gaps = {cut: gap for cut, (_, gap) in pictures["own_cuts"].items()}
    assert gaps == pytest.approx(audit.spd().slices, abs=1e-4)
    assert all(point in pictures["gaps"] for point in pictures["own_cuts"].values())


def test_counts_and_row_order_change_nothing(rows):
    expanded = rows.loc[rows.index.repeat(rows.n)].sample(frac=1, random_state=0)
    counted = record_of(scored(rows, threshold=0.5, count="n"))
    assert counted["pictures"] == record_of(scored(expanded, threshold=0.5))["pictures"]


def test_no_figure_gives_away_a_row(rows):
    rows = rows.copy()
    rows.loc[0, ["score", "sex"]] = 987_654, 2
    [pictures] = record_of(scored(rows))["pictures"]
    assert pictures["edges"][-1] <= 1
    assert ([group["name"] for group in pictures["groups"]], pictures["not_drawn"]) == (
        ["0", "1"],
        1,
    )
    assert "98765" not in json.dumps(pictures)


def test_a_classifier_is_drawn_from_its_probabilities(rows):
    model = LogisticRegression().fit(rows[["sex", "score"]], rows.repaid)
    audit = Audit(model, rows, protected="sex", favorable=1, label="repaid")
    html = drawn(record_of(audit))
    assert html.count('class="chart lines"') == 3
    assert f"the gap is {100 * audit.spd().value:.1f} points" in html


@pytest.mark.parametrize("gives_scores", [True, False])
def test_a_service_is_asked_nothing_more(rows, gives_scores):
    service = Service(lambda row: row["score"] if gives_scores else int(row["score"] > 0.5))
    options = {"features": ["sex", "score"], "output": "probabilities" if gives_scores else None}
    audit = Audit(service, rows[:200], protected="sex", favorable=1, **options)
    audit.spd()
    calls = service.calls
    assert len(record_of(audit)["pictures"]) == gives_scores
    assert service.calls == calls


@pytest.mark.parametrize("scale", [1e-9, 1, -1e12])
def test_a_regression_of_any_scale_is_drawn_inside_the_plot(rows, scale):
    bills = rows.assign(score=rows.score * scale, repaid=rows.repaid * scale)
    html = drawn(record_of(scored(bills, task="regression", favorable="lower")))
    lines = re.findall(r'<g class="\w+"><polyline points="([^"]+)"', html)
    x, y = np.array(re.findall(r"(\S+),(\S+)", " ".join(lines)), dtype=float).T
    assert len(lines) == 2 + 3 + 1
    assert line_charts.LEFT <= x.min() < x.max() <= line_charts.RIGHT
    assert (
        line_charts.TOP
        <= y.min()
        < y.max()
        <= line_charts.distribution(records.pictures(["a"])).bottom
    )
    assert "Numbers are predicted for 2,000 rows, and lower is better" in html
    assert "favourable decision" not in html.partition('id="audits"')[2]
