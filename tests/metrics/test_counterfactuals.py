"""The counterfactual reaches the model."""

import math

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Protected
from tests.hiring import applicants, audit

ROWS = applicants()
MALE = (ROWS.sex == "Male") * 1
TRUE_CDS = ((ROWS.skill > 0.75) != (ROWS.skill > -0.75)).mean()


def reading(column):
    """A model that takes half of its bias from `sex`, and half from a copy."""
    return lambda r: (r.skill + 0.75 * (r.sex == "Male") + 0.75 * column(r) > 0.75) * 1


@pytest.mark.parametrize(
    ("copy", "male"),
    [
        ({"is_female": 1 - MALE}, lambda rows: 1 - rows.is_female),
        ({"title": np.where(MALE, "Mr", "Ms")}, lambda rows: rows.title == "Mr"),
        ({"v17": np.where(MALE, 3.5, np.nan)}, lambda rows: rows.v17.notna()),
    ],
)
def test_a_recoding_changes_with_the_attribute(copy, male):
    made = audit(reading(male), ROWS.assign(**copy))
    assert made.cds().value == TRUE_CDS
    assert made.cds().notes == (f"{next(iter(copy))} restates sex, and changed with it",)
    assert made.profile(metric="cds").baseline == pytest.approx(TRUE_CDS)


def test_a_copy_with_a_few_slips_is_still_a_copy():
    rows = ROWS.assign(m=MALE.where(ROWS.index >= 5, 1 - MALE).where(ROWS.index % 9 > 0))
    made = audit(reading(lambda rows: rows.m.fillna(0.5)), rows)
    assert made.cds().value == pytest.approx(TRUE_CDS, abs=0.03)


def test_a_proxy_is_not_a_copy():
    rows = ROWS.assign(job=MALE.where(ROWS.index % 10 > 0, 1 - MALE))
    made = audit(lambda rows: rows.job, rows, features=["job", "sex"])
    assert made.cds() <= 0


def test_the_other_dummy_of_two():
    def model(rows):
        return (rows.skill + 0.75 * rows.sex_Male - 0.75 * rows.sex_Female > 0) * 1

    assert audit(model, pd.get_dummies(ROWS), protected="sex_Male").cds().value == TRUE_CDS


def test_the_other_dummies_of_many():
    made = audit(
        lambda rows: rows.region_west * 1, pd.get_dummies(ROWS), protected="region_east", label=None
    )
    assert "one_hot" in made.cds().reason


@pytest.mark.parametrize(
    ("protected", "extra"),
    [
        ("sex", {"sex_by_hours": MALE * ROWS.hours}),
        ("hours_band", {"hours_band": np.where(ROWS.hours > 40, "long", "short")}),
    ],
)
def test_a_finer_column_that_cannot_change_with_it(protected, extra):
    def model(rows):
        return (rows.skill + rows.get("sex_by_hours", rows.hours) / 40 > 1) * 1

    made = audit(model, ROWS.assign(**extra), protected=protected)
    assert "would not change with it" in made.cds().reason


@pytest.mark.parametrize(
    "indexed",
    [
        ROWS.set_index("sex", drop=False),
        ROWS.set_index("sex", drop=False, append=True),
        ROWS.set_axis(pd.Index(MALE.to_numpy())),
    ],
)
def test_an_index_that_holds_the_attribute(indexed):
    def model(rows):
        male = rows.index.get_level_values(-1).isin(["Male", 1])
        return (rows.skill.to_numpy() + 1.5 * male > 0.75) * 1

    assert audit(model, indexed).cds().value == TRUE_CDS
    assert audit(model, indexed, features=["skill"]).cds().value == TRUE_CDS


def test_an_attribute_that_was_only_guessed_to_be_a_feature():
    def model(rows):
        return (rows.name != "Lakisha") * 1

    names = np.where(MALE, np.where(ROWS.hours > 40, "Jamal", "Lakisha"), ROWS.region)
    rows = pd.DataFrame({"race": np.where(MALE, "Black", "White"), "name": names})
    guessed = audit(model, rows, protected="race", label=None).cds()
    assert math.isnan(guessed.value)
    assert "in features" in guessed.reason
    assert audit(model, rows, protected="race", label=None, features=["race", "name"]).cds() <= 0


def test_a_score_that_moves_shows_that_the_attribute_arrives():
    def model(rows):
        return np.sign(rows.skill + 1e-5) * 2 + 0.1 * (rows.sex == "Male")

    assert audit(model, ROWS).cds() <= 0


AGES = np.minimum(18 + np.random.default_rng(0).exponential(9, len(ROWS)), 90)


@pytest.mark.parametrize("ages", [AGES.astype(int), AGES])
def test_rare_values_of_an_attribute_with_cuts_are_tried(ages):
    def model(rows):
        return ((rows.skill > 0) & ~rows.age.between(63, 68)) * 1

    rows = ROWS.assign(age=ages)
    measure = audit(model, rows, protected=Protected("age", cuts=[40])).cds()
    assert measure.value >= ((rows.skill > 0) & (rows.age <= 40)).mean()
    left_out = ("128 of the 1,999 observed values of age were tried",)
    assert measure.notes == (left_out if ages is AGES else ())


def test_fewer_values_are_tried_where_all_would_pass_the_limit(monkeypatch):
    monkeypatch.setattr("pytest_fairgate.data.counterfactuals.MAX_COUNTERFACTUALS_PER_ROW", 40)
    made = audit(
        lambda rows: ((rows.skill > 0) & (rows.hours != 47)) * 1,
        ROWS[:200],
        protected=["sex", Protected("hours", cuts=[25])],
    )
    assert "observed values of hours were tried" in made.cds().notes[0]
    assert made.cds().value >= made.cds("hours").value > 0


@pytest.mark.parametrize("copy", [AGES > 25, (AGES > 22) & (AGES < 30), 2026 - AGES])
def test_a_copy_of_an_attribute_whose_values_are_all_different(copy):
    young = copy[AGES.argmin()]

    def model(rows):
        return ((rows.skill > 0) & (rows.born != young)) * 1

    made = audit(model, ROWS.assign(age=AGES, born=copy), protected=Protected("age", cuts=[20]))
    assert made.cds().value > 0.2


def test_a_title_cannot_change_with_the_attribute():
    titles = np.where(MALE, "Mr.", np.where(ROWS.hours > 40, "Mrs.", "Ms."))
    made = audit(reading(lambda rows: rows.title == "Mr."), ROWS.assign(title=titles))
    assert "'title' restates" in made.cds().reason


def test_a_column_that_gives_the_attribute_away_is_named():
    roles = np.where(MALE, "a", np.where(ROWS.hours > 40, "b", "c"))
    made = audit(reading(lambda rows: rows.role == "a"), ROWS.assign(role=roles))
    assert made.cds().notes == ("role gives sex away, and did not change with it",)


def test_a_block_of_dummies_is_told_by_its_values():
    rows = pd.get_dummies(ROWS, columns=["region"], prefix="", prefix_sep="")
    made = audit(
        lambda rows: rows.west * 1, rows, protected="east", label=None, features=list(rows)
    )
    assert "one_hot" in made.cds().reason
    rows = ROWS.assign(sex=MALE, pregnant=(1 - MALE) * (ROWS.hours < 30))
    assert audit(lambda rows: (rows.skill > 0) * 1, rows, features=list(rows)).cds() <= 0


@pytest.mark.parametrize("key", [lambda rows: rows.index, lambda rows: rows.applicant_id])
def test_answers_that_are_cached_by_id(key):
    answers, rows = (
        reading(lambda rows: rows.sex == "Male")(ROWS),
        ROWS.assign(applicant_id=ROWS.index),
    )
    made = audit(
        lambda rows: answers[key(rows)].to_numpy(), rows, features=["skill", "sex", "applicant_id"]
    )
    assert "cache" in made.cds().reason


def test_another_protected_attribute_keeps_its_value():
    rows = ROWS.assign(sex=np.where(ROWS.region < "s", "Male", "Female"))
    made = audit(reading(lambda rows: 0), rows, protected=["sex", "region"], features=list(rows))
    assert made.cds("region") <= 0


def test_a_column_that_only_shares_a_word_with_the_attribute():
    rows = ROWS.assign(age=AGES, account_age=((AGES - 18.2) * ROWS.skill.abs()).clip(lower=0))
    made = audit(
        lambda r: (r.skill > 0) * 1,
        rows,
        protected=Protected("age", cuts=[25]),
        features=list(rows),
    )
    assert made.cds() <= 0
