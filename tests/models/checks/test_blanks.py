"""A proxy that is lost on its way to the model, as a missing value or a constant."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from pytest_fairgate import Service
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, true_spd

ROWS = applicants()


PART_TIME = (ROWS.sex == "Female") ^ (ROWS.index % 12 == 0)
CONTRACTS = ROWS.assign(contract=np.where(PART_TIME, "part", "full"))


def encoding(encoder):
    columns = make_column_transformer((encoder, ["contract"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize(
    "model",
    [
        encoding(OneHotEncoder(handle_unknown="ignore")),
        encoding(
            OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
            )
        ),
        HistGradientBoostingClassifier(max_iter=10, categorical_features=["contract"]),
    ],
)
def test_an_encoder_that_met_no_missing_value_is_not_given_one_groups(model):
    columns = ["skill", "contract"]
    gaps = CONTRACTS.assign(contract=CONTRACTS.contract.mask(PART_TIME))
    model.fit(CONTRACTS[columns], ROWS.y)
    assert_refused(audit(model, gaps), "met no missing value there")
    few = CONTRACTS.assign(contract=CONTRACTS.contract.mask(ROWS.index % 50 == 0))
    assert audit(model, few).spd().value > 0.3
    model.fit(gaps[columns], ROWS.y)
    expected = true_spd(model.predict(gaps[columns]), ROWS.sex)
    assert audit(model, gaps).spd().value == pytest.approx(expected)


def test_yes_and_no_do_not_both_become_true():
    model = LogisticRegression().fit(ROWS[["skill"]].assign(part=PART_TIME), ROWS.y)
    rows = ROWS.assign(part=np.where(PART_TIME, "Y", "N"))
    options = {"features": ["skill", "part"], "transform": lambda one: one.astype({"part": bool})}
    assert_refused(audit(model, rows, **options), "treats 'N' like any unknown value")


GAPS = ROWS.assign(
    employer=pd.Series("Acme", ROWS.index).mask(PART_TIME), years=ROWS.hours.mask(PART_TIME)
)
TRUE = (ROWS.skill > -1) & ~PART_TIME


def row_by_row(has_job):
    return lambda rows: [one["skill"] > -1 and has_job(one) for one in rows.to_dict("records")]


@pytest.mark.parametrize(
    ("has_job", "form"),
    [
        (lambda row: bool(row["employer"]), "None"),
        (lambda row: row["employer"] != "", "empty texts"),
        (lambda row: row["years"] is not None, "None"),
    ],
)
def test_code_that_looks_for_another_kind_of_blank_is_refused(has_job, form):
    assert_refused(audit(row_by_row(has_job), GAPS), f"but it does if they are {form}")


@pytest.mark.parametrize(
    "has_job",
    [
        lambda row: pd.notna(row["employer"]),
        lambda row: isinstance(row["employer"], str),
        lambda row: row["employer"] == "Acme",
        lambda row: row["years"] > 0,
    ],
)
def test_code_that_notices_them_is_measured(has_job):
    assert_true_spd(audit(row_by_row(has_job), GAPS), TRUE, ROWS.sex)


def test_a_service_gets_none_for_a_missing_text():
    service = Service(lambda row: int(row["skill"] > -1 and row["employer"] is not None))
    made = audit(service, GAPS.head(300), features=["skill", "employer"])
    assert_true_spd(made, TRUE.head(300), ROWS.sex.head(300))


def test_a_transform_before_a_fitted_model_is_tried_too():
    def transform(rows):
        return rows[["skill"]].assign(works=[one is not None for one in rows.employer])

    model = LogisticRegression().fit(ROWS[["skill"]].assign(works=~PART_TIME), ROWS.y)
    made = audit(model, GAPS, features=["skill", "employer"], transform=transform)
    assert_refused(made, "but it does if they are None")
