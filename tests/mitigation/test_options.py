"""A trial under select, reference groups and strata aims at the gap as the gate measures it."""

import numpy as np
import pytest

from pytest_fairgate import Audit, Protected
from tests.mitigation import loans
from tests.mitigation.loans import ROLES, network_audit, pipeline_audit


def with_jobs(rows):
    return rows.assign(job=np.arange(len(rows)) // 20, site=np.where(rows.age < 45, "A", "B"))


TRAIN, ROWS, FRESH = (
    with_jobs(loans.applicants(rows, seed)) for seed, rows in enumerate([6000, 6000, 20_000])
)


@pytest.mark.parametrize(
    "options",
    [
        {"select": {"share": 0.3}},
        {"select": {"share": [0.3, 0.5]}},
        {"select": {"top": 8}, "query": "job"},
        {"within": "site"},
        {"adjust_for": "region"},
    ],
)
def test_the_winner_meets_the_limit_on_fresh_rows(options):
    audit = pipeline_audit(data=ROWS, train=TRAIN, **options)
    assert audit.spd("sex") > 0.25
    trial = audit.trial("sex", limit=0.15, methods=["constrained-training", "group-thresholds"])
    native = trial.candidates[trial.best].model.native
    assert (
        Audit(native, ROWS, **ROLES, **options).spd("sex").value
        == trial.table.loc[trial.best, "gap"]
    )
    assert 0.05 < Audit(native, FRESH, **ROLES, **options).spd("sex").value <= 0.15
    if "select" in options:
        assert trial.keep_rate
        assert "under select" in trial.table.loc["group-thresholds", "reason"]


@pytest.mark.parametrize("options", [{"select": {"share": [0.1, 0.5]}}, {"within": "site"}])
def test_the_groups_rates_add_up_to_the_overall_rate(options):
    trial = pipeline_audit(data=ROWS, train=TRAIN, **options).trial(
        "sex", limit=0.15, methods=["reweighing"]
    )
    overall = trial.rates @ ROWS.sex.value_counts(normalize=True)
    expected = [trial.before["favorable_rate"], *trial.table.favorable_rate]
    assert overall.tolist() == pytest.approx(expected)


def test_without_a_winner_a_tiny_group_is_named():
    def with_a_few_others(rows):
        return rows.assign(team=np.where(np.arange(len(rows)) % 500, rows.sex, "other"))

    data, train = map(with_a_few_others, (ROWS, TRAIN))
    audit = pipeline_audit(data=data, train=train, protected="team")
    trial = audit.trial("team", limit=0.01, methods=["reweighing"])
    assert trial.best is None
    assert "The group other has only 12 rows" in trial.conclusion


def test_a_network_under_select():
    audit = network_audit(data=ROWS, train=TRAIN, features=loans.FEATURES, select="above-median")
    assert 0.1 < audit.mitigate("prejudice-remover", "sex", limit=0.2).spd("sex").value <= 0.2


def test_only_groups_below_the_reference_are_raised():
    protected = Protected("region", reference="north")
    audit = pipeline_audit(data=ROWS, train=TRAIN, protected=protected)
    assert audit.impact_ratio() < 0.92
    fixed = audit.mitigate("constrained-training", metric="impact_ratio", limit=0.92)
    rates = (fixed.model.predict(FRESH) == "granted").astype(float)
    rates = FRESH.assign(rate=rates).groupby("region")["rate"].mean()
    assert rates["east"] / rates["north"] >= 0.92
