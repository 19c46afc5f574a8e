"""Columns that look protected, under the names and values that real tables use."""

import pandas as pd
import pytest

from pytest_fairgate.gate.scaffold.lookalikes import kind_by_name, kind_by_values

NAMES = {
    "sex": "SEX male is_female isFemale CODE_GENDER derived_sex sex_Male custsex Geschlecht "
    "género sexo 性别 pregnant sexual_orientation RIAGENDR",
    "race": "RAC1P RACBLK HISP applicant_race-1 derived_ethnicity raceEthnicity race1 is_black "
    "nonwhite Raça racepctblack African_American",
    "age": "age_band AGEP DAYS_BIRTH dob DateOfBirth birth_year birthdate agegroup customerAge "
    "Age60 age_of_driver Âge edad Alter SeniorCitizen Year_Birth",
    "origin": "native-country foreign_worker nationality CIT NATIVITY country_of_birth citizenship",
    "family": "marital-status MaritalStatus MAR MARRIAGE personal_status NAME_FAMILY_STATUS",
    "religion": "religion Religião",
    "disability": "has_disability DIS",
    "veteran": "veteran_status",
}


@pytest.mark.parametrize("kind", NAMES)
def test_names_that_look_protected(kind):
    assert [name for name in NAMES[kind].split() if kind_by_name(name) != kind] == []


def test_names_that_only_contain_such_a_word():
    names = (
        "page usage average mileage language trace wage stage agent agency manager percentage "
        "Essex sussex_office terrace grace_period embrace pageViews AVERAGE_BALANCE mortgage "
        "white_blood_cells blacklist man_hours policy market distance city account_age "
        "OWN_CAR_AGE age_of_building housing_median_age birth_weight adobe sales_mar tamale"
    )
    assert [name for name in names.split() if kind_by_name(name)] == []


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["Male", "Female", None], "sex"),
        (["M", "F", "X"], "sex"),
        (["Homme", "Femme"], "sex"),
        (["White", "Black or African American", "Asian", "Other"], "race"),
        (["Never-married", "Divorced", "Married-civ-spouse"], "family"),
        (["Hindu", "Muslim", "None"], "religion"),
        (["White", "Black", "White", "Black", "Red", "Blue"], None),
        (["M", "W", "F"], None),
        (["S", "M", "L"], None),
        (["single", "double"], None),
        ([[1], [2]], None),
    ],
)
def test_values_that_look_protected(values, kind):
    assert kind_by_values(pd.Series(values)) == kind
