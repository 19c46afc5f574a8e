"""A model that ignores a protected column may only know it in other words, codes or units."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pytest_fairgate import Audit, FairgateError, Protected
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, by_rule

ROWS = applicants()[["skill", "sex", "y"]]
MALE = (ROWS.sex == "Male") * 1


def forest(rows, labels=ROWS.y):
    return RandomForestClassifier(5, max_depth=4, random_state=0).fit(
        rows.drop(columns="y"), labels
    )


@pytest.mark.parametrize(("learnt", "given"), [(0, 1), (1, 0), (10, 11)])
def test_trees_that_learnt_other_codes(learnt, given):
    model = forest(ROWS.assign(sex=MALE + learnt))
    assert_refused(audit(model, ROWS.assign(sex=MALE + given)), "blind")


def test_trees_that_learnt_scaled_numbers():
    ages = 30 + 20 * MALE + np.arange(len(ROWS)) % 15
    rows = ROWS.drop(columns="sex").assign(age=ages)
    model = forest(rows.assign(age=(ages - ages.mean()) / ages.std()))
    assert_refused(audit(model, rows, protected=Protected("age", cuts=[45])), "outside their range")


def test_a_rule_against_values_that_no_row_has_is_no_blindness():
    def model(rows):
        return ((rows.skill > 0) & (rows.age >= 18)) * 1

    rows = ROWS.assign(age=20 + np.arange(len(ROWS)) % 40)
    assert audit(model, rows, protected=Protected("age", cuts=[40])).spd() <= 0.1


@pytest.mark.parametrize(
    ("male", "given"),
    [("Male", MALE), (1, ROWS.sex), ("1", MALE), (1, MALE.astype(str)), (2, MALE)],
)
def test_a_function_that_expects_another_type(male, given):
    def model(rows):
        return (rows.skill + 1.5 * (rows.sex == male) > 0.75) * 1

    assert_refused(audit(model, ROWS.assign(sex=given)), "but it knows")


def test_hiding_the_attribute_on_purpose_is_no_blindness():
    rows = ROWS.assign(sex=MALE)
    assert audit(forest(rows), rows, transform=lambda rows: rows.assign(sex=1)).spd() <= 0.1


def test_a_column_that_the_model_knows_by_another_name():
    train = ROWS.rename(columns={"sex": "gender"}).drop(columns="y")
    model = make_pipeline(DictVectorizer(), LogisticRegression()).fit(
        train.to_dict("records"), ROWS.y
    )
    assert_refused(audit(model, ROWS, transform=lambda rows: rows.to_dict("records")), "'gender'")
    model = forest(train.assign(gender=MALE, y=0))
    made = audit(
        model, ROWS, transform=lambda rows: rows.reindex(columns=train.columns, fill_value=0)
    )
    assert_refused(made, "'gender'")


def test_a_mitigated_model_knows_its_groups():
    blind = LogisticRegression().fit(ROWS[["skill"]], ROWS.y)
    model = audit(blind, ROWS, train=applicants(seed=1)).mitigate("group-thresholds").model
    assert_refused(audit(model, ROWS.replace({"Male": "A91", "Female": "A92"})), "not trained on")


@pytest.mark.parametrize("as_transform", [False, True])
def test_catboost_is_seen_through_a_pool(as_transform):
    catboost = pytest.importorskip("catboost")

    def pool(rows):
        return catboost.Pool(rows[["skill", "sex"]], cat_features=["sex"])

    model = catboost.CatBoostClassifier(10, verbose=0, allow_writing_files=False)
    model.fit(ROWS[["skill", "sex"]], ROWS.y, cat_features=["sex"])

    def made(rows):
        if as_transform:
            return audit(model, rows, transform=pool)
        return audit(lambda rows: model.predict(pool(rows)), rows)

    assert_true_spd(made(ROWS), model.predict(pool(ROWS)), ROWS.sex)
    assert made(ROWS).cds().value > 0.4
    assert_refused(made(ROWS.replace({"Male": "A91", "Female": "A92"})), "not trained on")


def test_columns_of_arrow():
    rows = ROWS.convert_dtypes(dtype_backend="pyarrow")
    assert isinstance(rows.sex.dtype, pd.ArrowDtype)
    made = audit(lambda rows: by_rule(rows.astype({"sex": object, "skill": float})), rows)
    assert made.cds().value == (ROWS.skill.abs() <= 0.75).mean()


def test_decisions_cannot_be_their_own_labels():
    with pytest.raises(FairgateError, match="both the decision and the label"):
        Audit.from_predictions(ROWS, prediction="y", label="y", protected="sex", favorable=1)
