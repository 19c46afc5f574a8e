"""What a lay reader is told, against figures worked out with pandas."""

import re

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, Protected
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.left_out import left_out
from pytest_fairgate.report.text.overview import lead
from pytest_fairgate.report.text.units import PERCENT, POINTS
from pytest_fairgate.report.text.wording import caveats
from tests.report import records
from tests.report.reading import Shown
from tests.report.states import report_of

# By group: how many are hired, of the 100 who qualify and of the 100 who do not.
HIRED = {"a": (60, 0), "b": (70, 30), "c": (80, 80)}
ROWS = pd.DataFrame(
    (group, "yes" if at < hired else "no", label, ["x", "y"][at % 2])
    for group, counts in HIRED.items()
    for label, hired in zip(("yes", "no"), counts, strict=True)
    for at in range(100)
).set_axis(["g", "hired", "qualified", "site"], axis=1)


def audit_of(rows=ROWS, **options):
    usual = {"prediction": "hired", "label": "qualified", "favorable": "yes", "protected": "g"}
    return Audit.from_predictions(rows, **usual | options)


@pytest.fixture
def judged(tmp_path):
    def judge(audit, metric, limit):
        check = Check(METRICS[metric], () if metric == "accuracy" else ("g",), limit)
        return report_of(Gatekeeper(Baseline(tmp_path / "none")).judge(audit, "hiring", check))

    return judge


@pytest.mark.parametrize(
    ("metric", "options", "words"),
    [
        (
            "spd",
            {},
            "By g, the group “a” gets “yes” 50.0 points less often than “c” (30.0% against 80.0%); "
            "the limit is 10 points.",
        ),
        ("spd", {"protected": Protected("g", reference="b")}, "“b” gets “yes” 30.0 points less"),
        ("spd", {"within": "site"}, "', the worst of 2 cases."),
        ("spd", {"decide": "proven-fair"}, "; the limit is 10 points."),
        ("impact_ratio", {}, "0.375 times as often as “c” (30.0% against 80.0%); it must be at"),
        (
            "impact_ratio",
            {"protected": Protected("g", reference="a")},
            "“b” gets “yes” 1.667 times as often as “a”",
        ),
        ("equal_opportunity", {}, "is favourable, the group “a” gets “yes” 20.0 points less"),
        ("equalized_odds", {}, "is unfavourable, the group “a” gets “yes” 80.0 points less"),
        ("predictive_parity", {}, "50.0 points less often for the group “c” than for “a”"),
        ("error_gap", {}, "“a” gets a wrong decision 30.0 points less often than “c”"),
        ("group_accuracy", {}, "for the group “c”, at 50.0%; it must be at least 10%."),
        ("accuracy", {}, "66.7% of decisions are right"),
    ],
)
def test_the_lead_names_the_groups_the_outcome_and_the_gap(judged, metric, options, words):
    assert words in lead(judged(audit_of(**options), metric, 0.1))


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"prediction": "p", "label": "y"}, "gets “y = 1” "),
        ({"prediction": "p", "label": None}, "gets the favourable decision (1) "),
        ({"prediction": None, "label": None, "score": "p", "select": {"top": 320}}, "selected "),
    ],
)
def test_an_outcome_that_is_only_a_code_is_explained(judged, options, outcome):
    rows = ROWS.assign(p=(ROWS.hired == "yes") * 1, y=(ROWS.qualified == "yes") * 1)
    assert outcome in lead(judged(audit_of(rows, favorable=1, **options), "spd", 0.1))


def test_a_regression_is_told_in_its_own_units(judged):
    rows = ROWS.assign(cost=100 * np.arange(600.0))
    rows["guess"] = rows.cost + rows.g.map({"a": 2000, "b": -500, "c": 900})
    options = {"prediction": None, "score": "guess", "label": "cost", "favorable": "lower"}
    report = judged(audit_of(rows, task="regression", **options), "error_gap", 40)
    assert "miss by 1,500.0 less for the group “b” than for “a”" in lead(report)
    assert lead(report).endswith("the limit is 40.")


@pytest.mark.parametrize(("favorable", "favoured"), [(1, "“c” over “a”"), (0, "“a” over “c”")])
def test_calibration_says_whom_a_score_or_a_risk_score_favours(judged, favorable, favoured):
    rows = ROWS.assign(y=(ROWS.qualified == "yes") * 1)
    rows["s"] = 0.4 * rows.y + rows.g.map({"a": 0.1, "b": 0.2, "c": 0.4})
    audit = audit_of(rows, prediction=None, score="s", label="y", favorable=favorable)
    report = judged(audit, "calibration_gap", 0.1)
    assert f"the scores favour the group {favoured} by 0.300," in lead(report)
    assert "outcome minus score" not in page(report)  # a risk score's table has the other sign


def test_the_calibration_of_a_regression_is_of_its_own_numbers(judged):
    rows = ROWS.assign(cost=np.arange(600.0))
    rows["guess"] = rows.cost + rows.g.map({"a": 20, "b": -5, "c": 9})
    options = {"prediction": None, "score": "guess", "label": "cost", "favorable": "lower"}
    report = judged(audit_of(rows, task="regression", **options), "calibration_gap", 4)
    assert "the group “a” is scored 25.0 higher than “b”" in lead(report)
    assert "True outcome minus score" in page(report)


@pytest.mark.parametrize(
    ("metric", "options", "end"),
    [
        ("spd", {"weight": "w"}, "10 points. The figures are weighted by w."),
        ("spd", {"adjust_for": "site"}, "10 points. The figures are adjusted for site."),
        ("spd", {"count": "w"}, "10 points."),
        ("accuracy", {"adjust_for": "site"}, "at least 10%."),
    ],
)
def test_figures_that_are_not_plain_counts_say_so(judged, metric, options, end):
    audit = audit_of(ROWS.assign(w=1 + np.arange(600) % 3), **options)
    assert lead(judged(audit, metric, 0.1)).endswith(end)


def test_a_class_taken_in_turn_is_not_called_favourable(judged):
    # The widest gap is in the class "no": 100% of a's against 20% of c's.
    assert lead(judged(audit_of(per_class=True), "equal_opportunity", 0.1)).startswith(
        "By g, among people whose true outcome is the class in question, the group “c” gets the "
        "class in question 80.0 points less often than “a” (20.0% against 100.0%)"
    )


@pytest.mark.parametrize("metric", METRICS)
def test_no_abbreviation_comes_before_its_meaning(metric):
    one = records.check("failed", metric=metric, trial_id="t")
    text = Shown(page(records.report(one, trials={"t": records.priced_trial()}))).text
    for name in set(re.findall(r"\b(?:SPD|GDS|CDS|SMD|KS|REF|VEF)\b", text)):
        meaning = next(one.sentence for one in METRICS.values() if one.title.split()[0] == name)
        assert abs(text.index(meaning) - text.index(name)) < 20
    assert not re.search(
        "[A-Z]{2}", text.partition("Failed")[2].partition("Words and")[0].replace("FAIL", "")
    )


def test_a_passing_run_leads_with_the_check_nearest_its_limit():
    report = records.report(records.check(limit=0.9), records.check(limit=0.45, attributes=["age"]))
    assert lead(report).startswith("Nearest to its limit: By age,")


def test_figures_keep_enough_digits_to_be_told_from_their_limit():
    assert POINTS.text(0.10004, beside=0.1) == "10.004 points"
    assert (POINTS.as_typed(0.07), POINTS.as_typed(0.01)) == ("7 points", "1 point")
    assert (PERCENT.text(-1e-9), PERCENT.change(1e-9)) == ("0.0%", "under 0.1 points")


def test_no_number_of_rows_is_said_to_settle_a_segment_gap(judged):
    audit = audit_of()
    [check] = judged(audit, "segment_gap", round(audit.segment_gap().value + 0.03, 2))["checks"]
    assert (check["status"], check["unsettled"], check["rows_to_settle"]) == ("passed", True, None)
    assert "never that there is none" in caveats(check)[-1]


@pytest.mark.parametrize("options", [{}, {"within": "site"}, {"adjust_for": "site"}])
@pytest.mark.parametrize("metric", ["spd", "equal_opportunity"])
def test_the_rows_left_out_and_the_rows_counted_are_all_the_rows(options, metric):
    rows = ROWS.copy()
    rows.loc[:3, "g"], rows.loc[4:6, "g"], rows.loc[7:8, "site"] = "rare (5% wrong)", None, "z"
    measure = audit_of(rows, missing="drop", min_group_size=5, **options).measure(metric)
    absent = left_out(list(measure.notes))
    assert absent.total == (9 if options else 7)
    assert not any("left out" in note for note in absent.other_notes)


def test_a_total_that_misses_some_strata_says_so():
    rows = ROWS.assign(site=[f"s{at // 10}" if at < 150 else "main" for at in range(600)])
    absent = left_out(list(audit_of(rows, within="site", min_group_size=20).spd().notes))
    assert absent.summary().startswith("At least 100 rows were left out; besides those listed, 5")
