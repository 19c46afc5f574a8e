"""XGBoost must get its zeros as it did in training: as zeros, or left out."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from pytest_fairgate import load_model
from tests.hiring import FEATURES, applicants, assert_refused, assert_true_spd, audit, true_spd
from tests.models.checks.test_arrival import dummies

xgboost = pytest.importorskip("xgboost")
pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = applicants()
FORMS = {"dense": np.asarray, "sparse": csr_matrix}


def booster(inputs, labels=ROWS.y, **options):
    return xgboost.XGBClassifier(n_estimators=10, n_jobs=1, **options).fit(inputs, labels)


def with_proxy(rows):
    return rows[["skill", "part_time"]].astype(float)


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("encode", [dummies, with_proxy])
@pytest.mark.parametrize(("learnt", "other"), [("dense", "sparse"), ("sparse", "dense")])
def test_the_other_form_is_refused(learnt, other, encode, method):
    rows = ROWS.assign(part_time=(ROWS.sex == "Male") ^ (np.arange(len(ROWS)) % 25 == 0))
    model = booster(FORMS[learnt](encode(rows)), tree_method=method)

    def given(form):
        features = [*FEATURES, "part_time"]
        return audit(model, rows, features=features, transform=lambda x: FORMS[form](encode(x)))

    assert_true_spd(given(learnt), model.predict(FORMS[learnt](encode(rows))), rows.sex)
    assert_refused(given(other), "sparse matrix")


def test_a_matrix_that_takes_zero_for_missing():
    trees = booster(dummies(ROWS)).get_booster()

    def model(rows):
        return (trees.predict(xgboost.DMatrix(dummies(rows), missing=0)) > 0.5) * 1

    assert_refused(audit(model, ROWS, features=FEATURES), "reads each 0 as a missing value")


def test_a_file_that_has_lost_missing_equals_zero(tmp_path):
    model = booster(dummies(ROWS), missing=0)
    right = audit(model, ROWS, features=FEATURES, transform=dummies)
    assert_true_spd(right, model.predict(dummies(ROWS)), ROWS.sex)
    model.save_model(tmp_path / "model.json")
    wrong = audit(load_model(tmp_path / "model.json"), ROWS, features=FEATURES, transform=dummies)
    assert_refused(wrong, "missing=0")


@pytest.mark.parametrize("learnt", [np.asarray, pd.DataFrame])
def test_a_model_that_has_no_use_for_the_attribute_passes(learnt):
    model = booster(learnt(dummies(ROWS)), (ROWS.skill > 0) * 1)
    made = audit(model, ROWS, features=FEATURES, transform=lambda rows: dummies(rows).to_numpy())
    assert made.spd().value == pytest.approx(true_spd(model.predict(dummies(ROWS)), ROWS.sex))


def test_a_model_that_only_minds_a_missing_attribute_passes():
    rows = ROWS.assign(sex=(ROWS.sex == "Male") * 1, east=(ROWS.region == "east") * 1)
    features = ["skill", "sex", "east"]
    training = rows[features].assign(sex=rows.sex.mask(rows.index % 10 == 0))
    labels = (rows.skill + rows.east > 0.5) & training.sex.notna()
    model = booster(training, labels * 1, max_depth=2)
    made = audit(model, rows.assign(y=labels * 1), features=features)
    assert made.spd().value == pytest.approx(true_spd(model.predict(rows[features]), rows.sex))


@pytest.mark.parametrize("form", [csr_matrix, lambda matrix: matrix.toarray()])
def test_weights_of_words_are_not_taken_for_flags(form):
    draws = np.random.default_rng(0).integers(0, 150, (len(ROWS), 3))
    rows = ROWS.assign(text=[" ".join(f"w{word}" for word in row) for row in draws])
    rows["y"] = (draws < 30).any(axis=1) * 1
    words = TfidfVectorizer().fit(rows.text)
    model = booster(form(words.transform(rows.text)), rows.y)
    made = audit(model, rows, features=["text"], transform=lambda x: form(words.transform(x.text)))
    decisions = model.predict(form(words.transform(rows.text)))
    assert made.spd().value == pytest.approx(true_spd(decisions, rows.sex))


@pytest.mark.parametrize("code", [-999, -1, 0])
def test_a_code_for_missing_that_a_booster_has_not_kept(code):
    rows = ROWS.assign(leave=np.where(ROWS.sex == "Male", code, ROWS.hours % 8 + 1))
    inputs = rows[["skill", "leave"]]
    assert_refused(audit(booster(inputs, missing=code).get_booster(), rows), "missing=")
    as_number = booster(inputs)
    assert_true_spd(audit(as_number.get_booster(), rows), as_number.predict(inputs), rows.sex)
