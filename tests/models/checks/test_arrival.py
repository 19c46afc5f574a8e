"""A protected column must arrive where, and as, it did in training."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from tests.hiring import FEATURES, applicants, assert_refused, assert_true_spd, audit, true_spd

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


def booster(form, labels):
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=10, n_jobs=1)
    return model.fit(form(dummies(ROWS)), labels)


def test_xgboost_that_learnt_from_a_sparse_matrix_is_not_given_zeros():
    model = booster(csr_matrix, ROWS.y)
    right = audit(model, ROWS, features=FEATURES, transform=lambda rows: csr_matrix(dummies(rows)))
    assert_true_spd(right, model.predict(csr_matrix(dummies(ROWS))), ROWS.sex)
    wrong = audit(model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).to_numpy())
    assert_refused(wrong, "sparse matrix")


def test_xgboost_that_learnt_names_may_be_given_an_array():
    model = booster(pd.DataFrame, (ROWS.skill > 0) * 1)
    made = audit(model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).to_numpy())
    assert made.spd().value == pytest.approx(true_spd(model.predict(dummies(ROWS)), ROWS.sex))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_xgboost_that_has_no_use_for_the_attribute_passes(form):
    model = booster(form, (ROWS.skill > 0) * 1)
    made = audit(model, ROWS, features=FEATURES, transform=lambda rows: form(dummies(rows)))
    assert made.spd().value == pytest.approx(true_spd(model.predict(form(dummies(ROWS))), ROWS.sex))
