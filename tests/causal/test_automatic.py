"""The bound on automatic profiles, by a clock that only the model moves."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from torch import nn

from pytest_fairgate import FairgateError, Protected
from pytest_fairgate.causal import automatic, deadline, own_effect
from pytest_fairgate.causal.kept import kept_for
from pytest_fairgate.metrics.catalog import METRICS
from tests.helpers import assert_same_profile, audit_of, balanced, people


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    for module in (automatic, deadline, own_effect):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


def slow_audit(clock, per_row=0.0, per_call=0.0, rows=3000, columns=20, **options):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("c")
    table["g"], table["h"] = random.integers(0, 2, (2, rows))
    table["c17"] += 2 * table["g"]

    def model(some):
        clock[0] += per_call + per_row * len(some)
        return (some["c17"] + some["c3"] / 4 + some["h"] / 4 + some["g"] / 4 > 1) * 1

    audit = audit_of(model, table, protected=["g", "h"], features=list(table), **options)
    audit.cds()
    clock[0] = 0
    return audit


@pytest.mark.parametrize(("per_row", "is_found"), [(0, True), (2e-3, True), (0.05, False)])
def test_the_share_of_the_attribute_itself_is_within_the_bound(clock, per_row, is_found):
    audit = slow_audit(clock, per_row)
    about = audit.evaluation, METRICS["spd"], audit.dataset.select(["h"])
    found = [kept_for(audit.evaluation).allowance.own_effect(*about, 0) for _ in range(8)]
    assert clock[0] <= 10
    assert 0.01 < found[0] < 0.1 if is_found else found[0] is None


def test_with_time_enough_it_is_the_whole_profile(clock):
    profile = slow_audit(clock, 1e-6).automatic_profile("g")
    assert not profile.notes
    assert_same_profile(profile, slow_audit(clock).profile("g"))


@pytest.mark.parametrize(("per_row", "per_call"), [(2e-5, 0), (1e-3, 0), (0, 0.3), (1e-4, 0.05)])
def test_a_slow_model_gets_its_likeliest_columns_and_weak_advice(clock, per_row, per_call):
    audit = slow_audit(clock, per_row, per_call)
    profile = audit.automatic_profile("g", command="see {all}")
    assert profile.proxies.index[0] == "c17"
    assert profile.notes[0].endswith("stop after 10 s. For the whole, run: see {all}")
    assert "it rests on only some of the" in profile.weaknesses[-1]
    refusals = []
    for metric in ("spd", "impact_ratio", "cds"):
        for attributes in (["g"], ["h"], ["g", "h"]):
            try:
                assert audit.automatic_profile(*attributes, metric=metric).weaknesses
            except FairgateError as error:
                refusals.append(str(error))
    assert all("no time to profile CDS" in one and "audit.profile(" in one for one in refusals)
    assert clock[0] <= 10


def test_slow_gates_buy_more_time(clock):
    assert slow_audit(clock, 2e-5).automatic_profile("g").notes
    assert not slow_audit(clock, 2e-5).automatic_profile("g", gate_seconds=100).notes
    assert 10 < clock[0] <= 100


def test_a_cut_profile_never_stands_in_for_an_explicit_one(clock):
    audit = slow_audit(clock, 1e-4)
    assert audit.automatic_profile("g").notes
    assert not audit.profile("g").notes
    assert audit.automatic_profile("g") is audit.profile("g")
    assert not audit.automatic_profile("h").notes


def test_a_large_table_is_sampled_as_it_is_read(clock, monkeypatch):
    monkeypatch.setattr(automatic, "_MOST_ROWS", 1000)
    audit = slow_audit(clock)
    for metric in ("spd", "cds"):
        profile = audit.automatic_profile("g", metric=metric)
        assert "It covers 1,000 of 3,000 rows" in profile.notes[0]
        whole = audit.profile("g", metric=metric)
        np.testing.assert_allclose(profile.attributes, whole.attributes, atol=0.06)


def test_a_network_gets_columns_and_units_of_every_layer(clock, monkeypatch):
    rows = people(200)
    layers = nn.Linear(4, 20), nn.ReLU(), nn.Linear(20, 20), nn.ReLU(), nn.Linear(20, 2)
    audit = audit_of(balanced(nn.Sequential(*layers), rows), rows)
    finish = automatic.Tally._finish

    def slowly(*given):
        clock[0] += 0.5
        finish(*given)

    monkeypatch.setattr(automatic.Tally, "_finish", slowly)
    profile = audit.automatic_profile()
    assert "of 40 neurons" in profile.notes[0]
    assert set(profile.neurons.index.get_level_values("layer")) == {"0", "2"}
    whole = audit.profile()
    np.testing.assert_allclose(profile.neurons, whole.neurons[profile.neurons.index])


def test_a_later_check_finds_its_own_proxy_in_the_shared_work(clock):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 30))).add_prefix("c")
    g, h = table["g"], table["h"] = random.integers(0, 2, (2, 3000))
    table.iloc[:, :20] += g[:, None] / 2
    table["c25"] += 2 * h

    def model(some):
        clock[0] += 1e-3 * len(some)
        return (some.iloc[:, :20].sum(axis=1) + some["c25"] > 6) * 1

    audit = audit_of(model, table, protected=["g", "h"], features=list(table))
    assert "of 31 attributes" in audit.automatic_profile("g").notes[0]
    assert audit.automatic_profile("h").proxies.index[0] == "c25"


@pytest.mark.parametrize(("ages", "first", "fits"), [(18, "spd", False), (120, None, True)])
def test_a_cds_baseline_over_cuts_is_started_only_if_it_fits(clock, ages, first, fits):
    table = people(3000).assign(age=np.arange(3000) % ages)

    def model(some):
        clock[0] += 1e-3 * len(some)
        return (some.x + some.z * some.k + (some.age > 5) > 1) * 1

    protected = Protected("age", cuts=[ages // 2])
    audit = audit_of(model, table, protected=protected, features=list(table))
    audit.cds()
    gates, clock[0] = clock[0], 0
    if first:
        audit.automatic_profile(metric=first, gate_seconds=gates)
    with nullcontext() if fits else pytest.raises(FairgateError, match="no time to profile CDS"):
        assert len(audit.automatic_profile(metric="cds", gate_seconds=gates).attributes)
    assert 10 < clock[0] <= gates
