"""A column that is a group's flag times something else keeps the old group in sight."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, Protected
from tests.hiring import applicants, audit

ROWS = applicants()
IS_MALE = ROWS.sex == "Male"


def cds_beside(name, column, rows=ROWS):
    def model(some):
        return (some.skill + some[name] / 30 + 0.1 * (some.sex == rows.sex.iloc[0]) > 0.7) * 1

    return audit(model, rows.assign(**{name: column}), features=["skill", "sex", name]).cds()


@pytest.mark.parametrize("name", ["male_x_hours", "gender_x_hours", "isMaleHours", "x7"])
@pytest.mark.parametrize("codes", [("Female", "Male"), ("F", "M"), (0, 1)])
def test_a_product_is_refused_under_any_name(name, codes):
    rows = ROWS.assign(sex=IS_MALE.map(dict(zip((False, True), codes, strict=True))))
    assert name in cds_beside(name, IS_MALE * ROWS.hours, rows).reason


@pytest.mark.parametrize(("name", "is_refused"), [("male_x_overtime", True), ("service", False)])
def test_a_column_that_others_leave_at_0_too_needs_a_telling_name(name, is_refused):
    found = cds_beside(name, IS_MALE * (ROWS.hours - 40).clip(lower=0))
    assert (found.reason is not None) == is_refused


def test_a_name_alone_is_not_enough():
    assert cds_beside("male_colleagues", ROWS.hours + 10 * IS_MALE).reason is None


@pytest.mark.parametrize(
    ("name", "spread", "is_tied"), [("v", 2, True), ("birth_year", 10, True), ("v", 10, False)]
)
def test_a_year_of_birth_would_contradict_another_age(name, spread, is_tied):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"age": random.integers(18, 75, 600), "skill": random.normal(size=600)})
    rows[name] = 2026 - rows.age - random.integers(0, spread, 600)
    made = Audit(
        lambda some: some.skill + 1.5 * (some[name] > 1976) > 0.75,
        rows,
        protected=Protected("age", cuts=[50]),
        favorable=True,
        features=list(rows),
    )
    assert ("restates 'age'" in (made.cds().reason or "")) == is_tied


@pytest.mark.parametrize("digits", [0, 6])
@pytest.mark.parametrize("is_band", [True, False])
def test_a_flag_cannot_change_apart_from_the_age_that_it_was_made_from(digits, is_band):
    random = np.random.default_rng(0)
    ages = random.uniform(18, 75, 600).round(digits)
    rows = pd.DataFrame({"age": ages, "skill": random.normal(size=600)})
    rows["senior"] = rows.age + (0 if is_band else random.normal(0, 8, 600)) > 50
    made = Audit(
        lambda some: some.skill + 1.5 * (some.age > 50) > 0.75,
        rows,
        protected="senior",
        favorable=True,
        features=list(rows),
    )
    assert ("'age' restates 'senior'" in (made.cds().reason or "")) == is_band


@pytest.mark.parametrize("reads", [True, False])
def test_a_date_of_birth_counts_in_any_spelling_if_the_model_reads_it(reads):
    ages = np.random.default_rng(0).integers(18, 75, 600)
    born = [f"{at % 28 + 1:02}/{at % 12 + 1:02}/{2026 - age}" for at, age in enumerate(ages)]
    rows = pd.DataFrame({"age": ages, "dob": born, "skill": ROWS.skill[:600]})

    def model(some):
        return some.skill + reads * (some.dob.str[-4:] > "1976") + some.age / 1000 > 0.5

    made = Audit(model, rows, protected=Protected("age", cuts=[50]), favorable=True)
    assert ("'dob' restates 'age'" in (made.cds().reason or "")) == reads
