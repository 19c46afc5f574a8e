"""A profile honours each of an audit's options, or refuses it. Gates on forced rows are the key."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from torch import nn

from pytest_fairgate import FairgateError, Protected
from pytest_fairgate.causal.engine import Engine
from pytest_fairgate.causal.question import has_profile
from pytest_fairgate.metrics.catalog import METRICS
from tests.helpers import assert_same_profile, audit_of, general_profile, people

FEATURES = list("gxkz")
ROWS = people(240, groups=3).astype({"x": float, "z": float})
ROWS = ROWS.assign(
    y=(ROWS.x + ROWS.k * ROWS.z + ROWS.k > 0.5) * 1,
    grade=np.digitize(ROWS.x + ROWS.k, [0, 1.5]),
    pay=100 + 9 * ROWS.x + 4 * ROWS.k * ROWS.g + ROWS.z**2,
    site=np.where(ROWS.z > 0, "north", "south"),
    people=1 + ROWS.index % 4,
)


def assert_follows_the_gate(model, metric, **options):
    """The AIE of `k` is the mean of the gate's figures, in the worst slice, with `k` forced."""

    def audit(model):
        return audit_of(model, ROWS, features=FEATURES, **options)

    made = audit(model)
    profile, measure = made.profile(metric=metric), made.measure(metric)
    assert has_profile(made.evaluation, measure.metric, made.dataset.select([]))
    turned = measure.metric.unfairness
    assert profile.baseline == pytest.approx(turned(measure.value))
    assert not measure.slice or measure.slice in profile.notes[0]
    forced = []
    for value in range(-2, 2):
        transform = {"transform": lambda rows, k=value: rows.assign(k=k + rows.k * 1e-12)}
        one = audit_of(model, ROWS, features=FEATURES, allow_constant=True, **options, **transform)
        gate = one.measure(metric)
        forced.append(turned(gate.slices[measure.slice] if measure.slice else gate.figure))
    assert profile.attributes["k"] == pytest.approx(np.mean(forced), rel=1e-5)
    assert_same_profile(profile, general_profile(made, metric=metric), 1e-6)
    return made


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("spd", {"protected": Protected("g", reference=1)}),
        ("impact_ratio", {"protected": Protected("g", reference=1)}),
        ("spd", {"count": "people"}),
        ("spd", {"threshold": [0.2, 0.5, 0.9]}),
        ("cds", {"threshold": [0.9, 0.5]}),
        ("equal_opportunity", {"within": "site", "label": "y", "count": "people"}),
        ("cds", {"within": "site"}),
    ],
)
def test_options_of_a_classifier(metric, options):
    assert_follows_the_gate(LogisticRegression().fit(ROWS[FEATURES], ROWS.y), metric, **options)


def test_each_class_in_turn():
    model = LogisticRegression().fit(ROWS[FEATURES], ROWS.grade)
    assert_follows_the_gate(model, "spd", per_class=True, favorable=2)


@pytest.mark.parametrize("metric", ["smd", "error_gap", "calibration_gap", "spd", "cds"])
def test_regression(metric):
    model = LinearRegression().fit(ROWS[FEATURES], ROWS.pay)
    options = {"label": "pay", "threshold": 105, "tolerance": 3, "count": "people"}
    assert_follows_the_gate(model, metric, favorable="higher", **options)


@pytest.mark.parametrize(
    ("model", "is_fast"),
    [
        (RandomForestRegressor(3, random_state=0), True),
        (HistGradientBoostingRegressor(max_iter=9), True),
        (PoissonRegressor(), False),  # its numbers are not its margins
    ],
)
def test_the_fast_path_gives_a_regressions_numbers(monkeypatch, model, is_fast):
    model.fit(ROWS[FEATURES], ROWS.pay)
    audit = audit_of(model, ROWS, features=FEATURES, favorable="higher", label="pay")
    general = [general_profile(audit, metric=metric) for metric in ("smd", "error_gap")]
    if is_fast:
        monkeypatch.delattr(Engine, "_force")
    for expected in general:
        assert_same_profile(audit.profile(metric=expected.metric), expected, 1e-9)


def test_the_neurons_of_a_regression():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 3), nn.Tanh(), nn.Linear(3, 1)).double()
    audit = audit_of(model, ROWS[FEATURES], task="regression", favorable="higher")
    with torch.no_grad():
        hidden = model[:2](torch.tensor(ROWS[FEATURES].to_numpy()))
        gaps = []
        for value in np.linspace(hidden[:, 1].min().item(), hidden[:, 1].max().item(), 16):
            numbers = model[2](hidden.index_fill(1, torch.tensor(1), value))[:, 0].numpy()
            gaps.append(np.ptp(np.bincount(ROWS.g, numbers) / 80) / numbers.std())
    assert audit.profile(metric="smd").neurons["0", 1] == pytest.approx(np.mean(gaps))


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("spd", {"select": {"share": 0.3}}, "cannot honour select"),
        ("spd", {"adjust_for": "site"}, "cannot honour adjust_for"),
        ("smd", {}, "smd has no profile in this audit"),
        ("ks", {}, "ks has no profile in this audit"),
    ],
)
def test_refusals(metric, options, message):
    model = LogisticRegression().fit(ROWS[FEATURES], ROWS.y)
    audit = audit_of(model, ROWS, features=FEATURES, **options)
    assert not has_profile(audit.evaluation, METRICS[metric], audit.dataset.select([]))
    with pytest.raises(FairgateError, match=message):
        audit.profile(metric=metric)
