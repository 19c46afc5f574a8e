"""A winner adds no use of any protected attribute, and meets every limit."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import Audit
from pytest_fairgate.gate.trials import gated_trial
from pytest_fairgate.mitigation.price import Standing

FEATURES = ["skill", "sex", "race"]


def rows(seed, count=3000):
    random = np.random.default_rng(seed)
    sex, skill = random.integers(0, 2, count), random.normal(size=count)
    race = np.where(random.random(count) < 0.85, sex, 1 - sex)
    hired = 1.5 * skill + 1.2 * sex - 0.6 + 0.6 * random.logistic(size=count) > 0
    return pd.DataFrame({"skill": skill, "sex": sex, "race": race, "hired": hired * 1})


TRAIN, HOLDOUT = rows(0), rows(1)
ROLES = {"protected": ["sex", "race"], "label": "hired", "favorable": 1}


def fitted(table):
    return LogisticRegression().fit(table[FEATURES], table["hired"])


def hiring(**options):
    return Audit(fitted(TRAIN), HOLDOUT, train=TRAIN, **ROLES, **options)


def test_under_select_a_candidate_has_the_cds_of_its_native_model():
    fixed = hiring(select={"share": 0.3}).mitigate("reweighing", "sex")
    native = Audit(fixed.model.native, HOLDOUT, select={"share": 0.3}, **ROLES)
    assert fixed.cds("sex").value == pytest.approx(native.cds("sex").value, abs=1e-3)
    assert fixed.cds("sex").value > 0


@pytest.mark.parametrize(
    ("today", "now", "expected"),
    [
        (0.1, math.nan, ["has a CDS by sex that cannot be measured"]),
        (math.nan, math.nan, []),
        (math.nan, 0.02, ["leans more on the protected attribute sex"]),
        (0.1, 0.105, []),
    ],
)
def test_what_counts_as_a_new_use(today, now, expected):
    before, after = (Standing(None, {}, {}, 1, {("sex",): cds}) for cds in (today, now))
    assert after.new_uses(before) == expected


def test_a_model_that_swaps_one_attribute_for_another_is_barred():
    audit = hiring(fit=lambda *_: fitted(TRAIN.assign(sex=0)))
    trial = audit.trial("sex", metric="spd", limit=0.26, methods=["reweighing"])
    assert trial.table["barred"].item() == "leans more on the protected attribute race"
    assert trial.best is None


def test_the_winner_does_without_every_protected_attribute():
    trial = hiring().trial("sex", metric="spd", limit=0.2, methods=["drop-features"])
    assert trial.best == "drop-features"
    assert trial.candidates[trial.best].cds("race").value == 0


@pytest.mark.parametrize(("least", "best"), [(0.6, "drop-features"), (0.95, None)])
def test_a_limit_on_accuracy_holds_with_no_limit_on_fairness(least, best):
    trial = gated_trial(hiring(), {("accuracy",): least}, ["sex"], methods=["drop-features"])
    assert trial.best == best
    assert trial.table["meets_limits"].item() is (best is not None)
    assert trial.table["gap"].item() < trial.before["gap"] / 2
    assert (f"of at least {least}" in trial.conclusion) is (best is None)


def test_a_model_that_passes_is_told_that_it_needs_no_fix():
    trial = hiring().trial("sex", metric="spd", limit=0.6, methods=["drop-features"])
    assert trial.conclusion == (
        "The model already meets the limits, so it needs no fix. "
        "The cheapest method that also meets them is drop-features."
    )
