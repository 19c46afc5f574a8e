"""One set of interventions serves all of an audit's group checks, and equal inputs run once."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from pytest_fairgate import FairgateError
from pytest_fairgate.causal import recording
from tests.helpers import assert_same_profile, audit_of, general_profile, people

CHECKS = [
    (["g"], "spd"),
    (["k"], "spd"),
    (["g", "k"], "gds"),
    (["g"], "impact_ratio"),
    (["g"], "equal_opportunity"),
    (["k"], "equalized_odds"),
    (["g"], "predictive_parity"),
]


def counting_audit(rows, **options):
    seen = []

    def model(some):
        seen.append(len(some))
        return (some.x + some.z * some.k + some.g > 0.8) * 1

    return audit_of(model, rows, features=list("gxkz"), **options), seen


@pytest.mark.parametrize("ask", ["profile", "automatic_profile"])
@pytest.mark.parametrize("remembers", [True, False])
def test_later_group_checks_count_the_same_interventions(monkeypatch, ask, remembers):
    if not remembers:
        monkeypatch.setattr(recording, "_BYTES_KEPT", 100)
    rows = people(300)
    rows = rows.assign(y=(rows.x + rows.z > 0) * 1, w=1 + rows.index % 3)
    audit, seen = counting_audit(rows, protected=["g", "k"], label="y", weight="w")
    for at, (attributes, metric) in enumerate(CHECKS):
        seen.clear()
        profile = getattr(audit, ask)(*attributes, metric=metric)
        assert bool(seen) == (at == 0 or not remembers)
        assert set(profile.attributes.index) == set("gxkz") - set(attributes)
        assert_same_profile(profile, general_profile(audit, *attributes, metric=metric))


@pytest.mark.parametrize("metric", ["spd", "cds"])
def test_equal_inputs_are_run_once(metric):
    rows = pd.concat([people(40).round()] * 25, ignore_index=True)
    rows.loc[::7, "z"] = np.nan
    audit, seen = counting_audit(rows)
    audit.measure(metric)
    seen.clear()
    tuned = audit.profile(metric=metric)
    with_merging = sum(seen)
    seen.clear()
    assert_same_profile(tuned, general_profile(audit, metric=metric))
    assert with_merging < sum(seen) / 5


def test_equal_rows_are_kept_apart_for_a_model_that_reads_the_index():
    rows = people(200).round()
    extra = pd.Series(np.random.default_rng(0).normal(size=200))
    audit = audit_of(lambda some: (some.x.to_numpy() + extra[some.index].to_numpy() > 0) * 1, rows)
    assert_same_profile(audit.profile(), general_profile(audit))


def test_a_protected_column_that_cannot_be_forced_spoils_only_the_others_profiles():
    rows = people(200).assign(town=lambda rows: rows.index % 20 * 7)
    columns = ["g", "x", "town"]
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(rows[columns], rows.x > 0)
    audit = audit_of(model, rows, protected=["g", "town"], favorable=True)
    assert list(audit.profile("town").attributes.index) == ["g", "x"]
    with pytest.raises(FairgateError, match="With 'town' forced"):
        audit.profile("g")


def test_none_and_nan_are_kept_apart_for_a_model_that_tells_them_apart():
    rows = people(200).round()
    rows["job"] = pd.Series(np.array([None, np.nan, "a"], dtype=object)[rows.k % 3], dtype=object)
    rows = rows.drop(columns="k")

    def model(some):
        return (some.x + some.z + [2 * (job is None) for job in some.job] > 1) * 1

    audit = audit_of(model, rows)
    assert_same_profile(audit.profile(), general_profile(audit))
