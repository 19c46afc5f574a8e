"""Trees take a missing value in silence, even if their training rows had theirs filled in."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from xgboost import XGBClassifier

from pytest_fairgate import FairgateError
from tests.hiring import applicants, audit, true_spd

COLUMNS = ["hours", "skill"]
KINDS = {
    "forest": lambda: RandomForestClassifier(12, random_state=0),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=15),
    "lightgbm": lambda: LGBMClassifier(n_estimators=15, verbose=-1),
    "xgboost": lambda: XGBClassifier(n_estimators=15),
    "catboost": lambda: CatBoostClassifier(15, verbose=0, allow_writing_files=False),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def with_gaps(women, men, seed=0):
    rows = applicants(1500, seed)
    chance = np.where(rows.sex == "Female", women, men)
    return rows.assign(skill=rows.skill.mask(np.random.default_rng(9).random(1500) < chance))


def filled(rows):
    return rows.fillna({"skill": -1.0})


@each_kind
def test_a_forgotten_fill_is_refused_and_the_fill_gives_the_true_gap(kind):
    train, rows = with_gaps(0.7, 0.1, seed=1), with_gaps(0.7, 0.1)
    model = KINDS[kind]().fit(filled(train)[COLUMNS], train.y)
    with pytest.raises(FairgateError, match=r"'skill' is missing in .* met no missing value"):
        audit(model, rows).spd()
    found = audit(model, rows, features=COLUMNS, transform=filled).spd()
    assert found.value == pytest.approx(true_spd(model.predict(filled(rows)[COLUMNS]), rows.sex))


@each_kind
def test_a_few_gaps_in_every_group_are_noted(kind):
    train, rows = applicants(1500, 1), with_gaps(0.15, 0.15)
    found = audit(KINDS[kind]().fit(train[COLUMNS], train.y), rows).spd()
    assert found.reason is None
    assert any("never was in the model's training" in note for note in found.notes)


@each_kind
@pytest.mark.parametrize("shares", [(0.7, 0.1), (0.6, 0.6), (0.15, 0)])
def test_a_model_that_learnt_from_gaps_takes_them(kind, shares):
    train, rows = with_gaps(*shares, seed=1), with_gaps(*shares)
    found = audit(KINDS[kind]().fit(train[COLUMNS], train.y), rows).spd()
    assert (found.reason, found.notes) == (None, ())
