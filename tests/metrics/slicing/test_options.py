"""No option is ignored, and a check of scores that could not have failed does not pass."""

import json

import numpy as np
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.metrics.catalog import METRICS
from tests.metrics.scores.tables import SCORE_METRICS, applicants, scored

ROWS = applicants(1, 600).dropna().assign(p=lambda r: 0.1 + 0.8 * (r.g == "a"), q=lambda r: 1 - r.p)
SOFT = Protected("race", probabilities={"a": "p", "other": "q"})


def modelled(**options):
    usual = {"protected": "g", "favorable": 1, "label": "y", "output": "probabilities"}
    return Audit(lambda r: r.s, ROWS, features=["s", "g"], train=ROWS, **usual | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": {"share": 30}}, "above 0 and below 1"),
        ({"select": {"top": 2.5}}, "whole number of places"),
        ({"select": {"top": []}}, "whole number of places"),
        ({"select": {"top": 2, "share": 0.5}}, "select must be one of"),
        ({"select": "median"}, "select must be one of"),
        ({"select": {"top": 2}, "threshold": 0.5}, "Keep one of them"),
        ({"select": {"top": 2}, "per_class": True}, "no classes"),
        ({"threshold": [0.5, 50]}, "from 0 to 1, not 50"),
        ({"threshold": []}, "not an empty list"),
        ({"within": "site", "adjust_for": "site"}, "nothing to adjust for"),
        ({"within": "sight"}, "Unknown column"),
        ({"count": "w"}, "not a whole number"),
        ({"min_group_size": 2.5}, "or a share"),
        ({"tolerance": 1}, "this audit is of classes"),
        ({"task": "regression", "output": None}, "'higher' or 'lower'"),
        ({"task": "regression", "favorable": "lower"}, "output has no use"),
        ({"protected": Protected("g", reference="A")}, "Did you mean 'a'"),
    ],
)
def test_options_without_a_meaning(options, message):
    with pytest.raises(FairgateError, match=message):
        modelled(**options)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("spd", {"query": "job"}, "cannot honour query"),
        ("smd", {"query": "job", "select": {"top": 3}}, "cannot honour query"),
        ("ks", {"adjust_for": "site"}, "cannot honour adjust_for"),
        ("group_auc", {"protected": SOFT}, "cannot honour groups given as probabilities"),
        ("cds", {"protected": SOFT}, "cannot honour groups given as probabilities"),
        ("ref", {"within": "site"}, "cannot honour within"),
        ("vef", {"threshold": [0.4, 0.5]}, "cannot honour a list of cut-offs"),
        ("spd", {"output": "scores"}, "needs a threshold"),
    ],
)
def test_an_option_that_a_metric_cannot_honour(metric, options, message):
    with pytest.raises(FairgateError, match=message):
        modelled(**options).measure(metric)


@pytest.mark.parametrize("metric", SCORE_METRICS)
def test_metrics_of_scores_have_no_use_for_a_cut_off(metric):
    cuts = [{}, {"threshold": [0.001, 0.999]}, {"select": {"top": 1}}]
    assert len({modelled(**cut).measure(metric).value for cut in cuts}) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"select": {"share": 0.3}},
        {"threshold": [0.4, 0.5]},
        {"within": "site"},
        {"adjust_for": "site"},
        {"per_class": True},
        {"count": "n"},
        {"protected": Protected("g", reference="b")},
        {"protected": SOFT},
    ],
)
def test_a_profile_and_a_trial_refuse_what_they_would_ignore(options):
    audit = modelled(**options)
    calls = [lambda: audit.evaluation.cells(METRICS["spd"], audit.dataset.select([]))]
    if options.keys() & {"threshold", "per_class", "count"} or options.get("protected") is SOFT:
        calls += [audit.trial, lambda: audit.mitigate("group-thresholds")]
    if options.keys() & {"select", "adjust_for"} or options.get("protected") is SOFT:
        calls.append(audit.profile)
    for call in calls:
        with pytest.raises(FairgateError, match="cannot honour"):
            call()


def test_other_answers_for_the_same_rows():
    other = (ROWS.s + 0.2 * (ROWS.g == "b")).clip(0, 1)
    options = {"within": "site", "protected": Protected("g", reference="c")}

    def gap(evaluation):
        return evaluation.measure(METRICS["spd"], evaluation.dataset.select([])).exact

    for cut in ({"select": {"share": [0.2, 0.5]}}, {"threshold": [0.4, 0.6]}, {"threshold": 0.5}):
        own = modelled(**cut, **options).evaluation
        expected = scored(ROWS.assign(s=other), **cut, **options).spd().exact
        assert gap(own.of(own.outcomes.with_outputs(other.to_numpy()))) == expected != gap(own)
    decided = (other >= 0.5).to_numpy()
    assert gap(own.of(own.outcomes.with_decisions(decided * 1))) == expected
    halved = gap(own.of(own.outcomes.with_shares(decided / 2)))
    assert float(halved) == pytest.approx(expected / 2)


@pytest.mark.parametrize("metric", [*SCORE_METRICS, "spd", "impact_ratio"])
def test_scores_that_prove_nothing(metric):
    def reason(s, **options):
        return scored(ROWS.assign(s=s), select={"share": 0.5}, **options).measure(metric).reason

    nearly = np.where(np.arange(len(ROWS)) < 5, 0.9, 0.3)
    assert "of the scores are equal" in reason(nearly)
    assert reason(nearly, allow_constant=True) is None
    assert "for site 'north'" in reason(ROWS.s.where(ROWS.site == "south", 0.4), within="site")
    assert "no better than chance" in reason(1 - ROWS.s)
    assert reason(ROWS.s) is None


def test_more_checks_that_could_not_have_failed():
    by_job = scored(ROWS.assign(s=ROWS.job), query="job")
    assert "equal within their query" in by_job.exposure_ratio().reason
    assert "every row" in scored(ROWS, select={"top": 1000}).spd().reason
    assert "for threshold 2" in scored(ROWS, threshold=[0.5, 2]).spd().reason
    backwards = scored(ROWS.assign(y=-ROWS.s), favorable="higher")
    assert "no better than chance" in backwards.error_gap().reason


AUDITS = """
[tool.fairgate.audits.lending]
model = "scoring:load"
output = "probabilities"
features = ["s"]
data = "rows.csv"
train = "rows.csv"
label = "y"
favorable = 1
protected = [{ name = "g", reference = "a" }, { name = "site", reference = "north" }]
select = { share = [0.3, 0.5] }
count = "n"
limits = { min_impact_ratio = { "g+site" = 0.8 }, max_ks = 1, min_group_auc = 0.5 }

[tool.fairgate.audits.inferred]
data = "rows.csv"
score = "s"
threshold = [0.4, 0.5]
favorable = 1
protected = [{ name = "race", probabilities = { a = "p", other = "q" } }]
within = "site"
limits = { max_spd = 0.01, max_smd = 3 }

[tool.fairgate.audits.cost]
data = "rows.csv"
score = "cost"
label = "paid"
task = "regression"
favorable = "lower"
protected = "g"
adjust_for = "site"
limits = { max_error_gap = 500, max_calibration_gap = 5, max_regression = 10 }

[[tool.fairgate.waivers]]
audit = "lending"
limit = "min_impact_ratio"
attribute = "site+g"
reason = "Under review"
expires = 2999-01-01
ceiling = 0.01
"""


def test_through_pytest_with_a_report_a_baseline_and_a_waiver(project):
    rows = ROWS.assign(cost=1000 * ROWS.s, paid=lambda r: r.cost + 90 * (r.g == "b"))
    rows.to_csv(project.path / "rows.csv", index=False)
    project.write("scoring.py", "def load():\n    return lambda rows: rows['s']\n")
    project.write("pyproject.toml", AUDITS)
    project.run("--fairgate-update", "-k", "cost")
    result, report = project.report()
    assert not report["problems"]
    statuses = {
        (c["audit"], c["metric"]): c["status"] for c in report["checks"] if not c["regression"]
    }
    assert statuses == {
        ("lending", "impact_ratio"): "waived",
        ("lending", "ks"): "passed",
        ("lending", "group_auc"): "passed",
        ("inferred", "spd"): "failed",
        ("inferred", "smd"): "passed",
        ("cost", "error_gap"): "passed",
        ("cost", "calibration_gap"): "failed",
    }
    assert [c["status"] for c in report["checks"] if c["regression"]] == ["passed"] * 2
    assert (
        json.loads((project.path / "fairgate-baseline.json").read_text())["entries"][0]["value"]
        == 90
    )
    result.stdout.fnmatch_lines(
        ["*value for threshold 0.?, site '*', the least-squares fit, the worst of 8*"]
    )
    assert "mean absolute error" in (project.path / "out/report.html").read_text()


def test_a_limit_in_percent_is_refused_once_the_task_is_known(project):
    project.configure("max_error_gap = 10")
    project.run().stdout.fnmatch_lines(["*max_error_gap must be a number from 0 to 1*"])


def test_the_examples_of_cds_are_those_of_the_deciding_slice(project):
    ROWS.to_csv(project.path / "rows.csv", index=False)
    model = "lambda r: r['s'] + 0.3 * ((r['g'] == 'a') & (r['site'] == 'south'))"
    project.write("scoring.py", f"def load():\n    return {model}\n")
    keys = """
        model = "scoring:load"
        data = "rows.csv"
        features = ["s", "g", "site"]
        output = "scores"
        favorable = 1
        protected = "g"
        select = { share = [0.1, 0.4] }
        within = "site"
    """
    project.configure("max_cds = 0.01", keys)
    [check] = project.report("--fairgate-examples=5")[1]["checks"]
    assert check["status"] == "failed"
    assert "share 0.4, site 'south'" in check["notes"][0]
    assert [row["site"] for row in check["examples"]] == ["south"] * 5
