"""A check that could not have failed does not pass."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from pytest_fairgate import Audit
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.guards.chance import skill_of
from tests.helpers import recorded

G = "ab" * 1000


def first(count, rows=2000):
    return (np.arange(rows) < count) * 1


def reason(p, y=None, metric="spd", g=G, **options):
    return recorded(g, p, y, **options).measure(metric).reason


def model_audit(p, y, **options):
    rows = pd.DataFrame({"g": [0, 1] * 1000, "x": p, "y": y})
    options = {"protected": "g", "label": "y", "favorable": 1, "output": "probabilities", **options}
    return Audit(lambda r: 0.1 + 0.8 * r.x + 0.01 * r.g, rows, features=["g", "x"], **options)


@pytest.mark.parametrize("metric", [name for name in METRICS if not METRICS[name].reads_scores])
@pytest.mark.parametrize(
    ("p", "cause"),
    [(1 - first(4), "nearly constant"), (first(1900) - first(900), "no better than chance")],
)
def test_every_metric_fails_unless_it_is_allowed(metric, p, cause):
    y = first(1000)
    assert cause in model_audit(p, y).measure(metric).reason
    assert model_audit(p, y, allow_constant=True).measure(metric).reason is None


@pytest.mark.parametrize("favorable", [0, 1])
def test_exactly_one_percent_is_enough(favorable):
    assert reason(first(20), favorable=favorable) is None
    assert reason(first(20), favorable=favorable, w=[0.1] * 2000) is None
    assert "all but 0.95% of the rows" in reason(first(19), favorable=favorable)


def test_weights_decide_what_is_rare():
    assert "nearly constant" in reason(first(1000), w=np.where(first(1000), 0.001, 1))
    assert reason(first(4), w=np.where(first(4), 100, 1)) is None


@pytest.mark.parametrize("favorable", [0, 1])
@pytest.mark.parametrize("metric", ["spd", "equalized_odds", "error_gap", "accuracy"])
def test_a_rare_outcome_is_gated_if_the_labels_are_within_five_times(metric, favorable):
    for labels in (2, 10, 50):
        assert reason(first(10), first(labels), metric, favorable=favorable) is None
    assert "the other outcome to 2.55%" in reason(first(10), first(51), metric, favorable=favorable)
    assert "nearly constant" in reason(first(11), first(2), metric, favorable=favorable)


def test_missing_labels_say_nothing_of_how_rare_an_outcome_is():
    y = np.where(first(100), first(10), np.nan)
    assert "the other outcome to 10%" in reason(first(10), y)
    assert "give the audit a label" in reason(first(10), np.full(2000, np.nan))


def test_the_impact_ratio_takes_only_a_rare_favourable_decision():
    assert reason(first(10), metric="impact_ratio") is None
    assert "nearly constant" in reason(first(10), metric="impact_ratio", favorable=0)


def test_a_rare_third_class_matters_only_if_it_is_the_favourable_one():
    p = first(1000) + first(4)
    y = first(1000) + first(200)
    assert reason(p, y) is None
    assert reason(p, y, "error_gap", favorable=2) is None
    assert "nearly constant" in reason(p, y, favorable=2)


def test_decisions_must_vary_in_the_rows_that_are_counted():
    g = [*"c" * 50, *G[50:]]
    assert reason(first(50), g=g) is None
    assert reason(first(50), g=g, min_group_size=51).startswith("no row that this metric counts")
    assert "nearly constant" in reason(first(52), g=g, min_group_size=51)
    for counted, fails in [(9, False), (10, True)]:
        audit = recorded([None, *G[:counted]], first(1, counted + 1), missing="drop")
        assert bool(audit.spd().reason) == fails
    only_approved = np.where(first(1000), first(600), np.nan)
    assert "every row that" in reason(first(1000), only_approved, "equalized_odds", missing="drop")


def test_among_one_labels_rows_only_the_wrong_decision_is_suspect():
    for p in (first(500), first(499), first(501)):
        assert reason(p, first(500), "equalized_odds") is None
    y = first(1950)  # too few of the other label to tell chance
    assert "no row with a favourable label" in reason(1 - y, y, "equal_opportunity")


def test_chance_needs_a_hundred_rows_of_each_label():
    assert reason(1 - first(99), first(99)) is None
    assert "balanced accuracy is 0.000" in reason(1 - first(100), first(100))
    assert reason(1 - first(100), first(100), w=1 - first(1)) is None


def test_exactly_chance_fails_and_a_hair_above_is_noted():
    p, y = np.arange(2000) // 2 % 2, first(1000)
    assert "is 0.500, and guessing gives 0.500" in reason(p, y)
    weak = recorded(G, p | first(2), y).spd()
    assert weak <= 0.1
    assert "cannot be told from chance" in weak.notes[0]
    assert not recorded(G, p | first(200), y).spd().notes


def test_one_stray_label_does_not_hide_a_guess():
    y = first(1000) + first(1)
    assert "no better than chance" in reason(1 - first(1000), y, classes=[0, 1, 2])


def test_a_decision_that_is_never_a_label_does_not_make_a_model_a_guess():
    referred = np.where(np.arange(2000) % 5 < 3, 2, first(1000))
    assert reason(referred, first(1000)) is None


def test_labels_that_are_spelt_otherwise_leave_parity_measurable():
    assert recorded(G, first(1000), np.where(first(1000), "no", "yes")).spd().value == 0


@given(st.integers(0, 2**16), st.integers(2, 4))
def test_balanced_accuracy_agrees_with_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    p, y = random.integers(0, classes, (2, 2000))
    w, known = random.random(2000), random.random(2000) < 0.8
    audit = recorded(G, p, np.where(known, y, np.nan), w)
    expected = balanced_accuracy_score(y[known], p[known], sample_weight=w[known])
    assert skill_of(audit.evaluation.outcomes).accuracy == pytest.approx(expected)
    assert (audit.spd().reason is not None) == (expected <= 1 / classes)


def test_no_way_of_reading_the_value_gets_round_a_reason():
    spd = recorded(G, first(2)).spd()
    assert (spd.exact, spd.figure) == (0, 0)
    assert all(map(math.isnan, [spd.value, float(spd), abs(spd).value]))
    assert not math.isclose(spd, 0, abs_tol=1)
    assert not any([spd == 0, spd == pytest.approx(0, abs=1), pytest.approx(0, abs=1) == spd])
    assert (f"{spd:.2f}", spd in {0.0}, hash(spd)) == ("nan", False, hash(spd))
    assert "is 0 (95% interval" in repr(spd)
