"""A protected column must arrive where, and as, it did in training."""

import pytest
from sklearn.linear_model import LogisticRegression

from tests.hiring import FEATURES, applicants, assert_refused, assert_true_spd, audit

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = applicants()


def dummies(rows):
    flags = {"region_east": rows.region == "east", "sex_Male": rows.sex == "Male"}
    return rows[["skill"]].assign(**flags).astype(float)


def test_dummies_in_an_array_in_another_order():
    model = LogisticRegression().fit(dummies(ROWS), ROWS.y)
    right = audit(model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).to_numpy())
    assert_true_spd(right, model.predict(dummies(ROWS)), ROWS.sex)
    wrong = audit(
        model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).values[:, [0, 2, 1]]
    )
    assert_refused(wrong, "'sex' lands where it was trained with 'region_east'")


def test_a_column_that_happens_to_equal_another_is_in_its_place():
    rows = ROWS.assign(sex=(ROWS.sex == "Male") * 1, served=(ROWS.sex == "Male") * 1)
    features = ["sex", "skill", "served"]
    model = LogisticRegression().fit(rows[features], rows.y)
    made = audit(
        model,
        rows.assign(served=0),
        features=features,
        transform=lambda x: x.assign(served=x.sex).to_numpy(),
    )
    assert_true_spd(made, model.predict(rows[features]), rows.sex)


def test_a_flag_that_is_named_after_a_group_in_another_place():
    model = LogisticRegression().fit(dummies(ROWS).rename(columns={"sex_Male": "is_male"}), ROWS.y)
    wrong = audit(
        model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).values[:, [0, 2, 1]]
    )
    assert_refused(wrong, "'sex' lands where")
