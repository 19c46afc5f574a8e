"""Numbers that are on another scale than the audit takes them for, and some that only seem so."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from pytest_fairgate import Audit
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, true_spd

ROWS = applicants()


def recorded(rows, **options):
    return Audit.from_predictions(rows, protected="sex", favorable=1, **options)


@pytest.mark.parametrize("kind", [lambda: LGBMClassifier(verbose=-1), RandomForestClassifier])
@pytest.mark.parametrize(
    ("name", "past", "later"),
    [
        ("day", (0, 365), (700, 730)),
        ("application_day", (0, 300), (1000, 1200)),
        ("t", (0, 700), (700, 730)),
        ("m", (1, 10), (10, 13)),
    ],
)
def test_rows_that_are_held_out_by_time_pass(kind, name, past, later):
    random, columns = np.random.default_rng(0), ["skill", name]
    train, rows = (ROWS.assign(**{name: random.integers(*one, len(ROWS))}) for one in (past, later))
    model = kind().set_params(n_estimators=20, random_state=0).fit(train[columns], train.y)
    expected = true_spd(model.predict(rows[columns]), rows.sex)
    assert audit(model, rows).spd().value == pytest.approx(expected)


def test_a_probability_is_no_threshold_for_points():
    rows = ROWS.assign(points=(50 + 30 * (ROWS.y - 0.5) + ROWS.skill).mask(ROWS.hours < 24, 0))
    assert_refused(recorded(rows, score="points", threshold=0.5), "looks like a probability")
    assert_true_spd(recorded(rows, score="points", threshold=50), rows.points >= 50, rows.sex)


def test_nor_for_percentages_that_are_not_rounded():
    rows = ROWS.assign(points=100 / (1 + np.exp(-4 * ROWS.skill)))
    assert_refused(recorded(rows, score="points", threshold=0.5), "looks like a probability")


@pytest.mark.parametrize(
    "refusal",
    ["Denied", "Appealed", "Unapproved", "Not approved", "NotApproved", "wasn't approved"],
)
def test_a_kind_of_the_favourable_decision_must_be_placed(refusal):
    rows = ROWS.assign(p=np.where(ROWS.y, "Approved", refusal))
    roles = {"prediction": "p", "protected": "sex", "favorable": "Approved"}
    assert_true_spd(Audit.from_predictions(rows, **roles), rows.y, rows.sex)
    rows.loc[rows.skill > 1, "p"] = "Auto-approved"
    assert_refused(Audit.from_predictions(rows, **roles), "'Auto-approved' would count as unfav")
    meant = Audit.from_predictions(rows, **roles, classes=list(rows.p.unique()))
    assert_true_spd(meant, rows.p == "Approved", rows.sex)


@pytest.mark.parametrize("word", ["Granted", "APPR", "Aproved"])
def test_another_word_for_approval_must_be_placed(word):
    rows = ROWS.assign(p=np.where(ROWS.y, np.where(ROWS.skill > 1, word, "Approved"), "Denied"))
    made = Audit.from_predictions(rows, prediction="p", protected="sex", favorable="Approved")
    assert_refused(made, f"'{word}' would count as unfav")


def test_small_counts_can_be_cut_at_a_half():
    rows = ROWS.assign(offers=ROWS.y * (ROWS.hours // 20))
    assert_true_spd(recorded(rows, score="offers", threshold=0.5), rows.y, rows.sex)


def test_a_dict_for_each_row_is_explained():
    made = audit(lambda rows: [{"label": one > 0} for one in rows.skill], ROWS)
    assert_refused(made, "a dict for each row")


@pytest.mark.parametrize("name", ["pay_month", "hours_per_week"])
def test_an_amount_is_no_time_although_its_name_has_one(name):
    is_male = ROWS.sex == "Male"
    amounts = (30 + 10 * is_male + ROWS.skill) * (100 if name == "pay_month" else 1)
    rows, columns = ROWS.assign(**{name: amounts}), ["skill", name]
    scaled = rows[columns].assign(**{name: (amounts - amounts.mean()) / amounts.std()})
    model = LGBMClassifier(n_estimators=10, verbose=-1).fit(scaled, ROWS.y)
    assert_refused(audit(model, rows), f"blind to '{name}'")


@pytest.mark.parametrize("kind", [str, "datetime64[us]"])
def test_dates_must_become_the_numbers_that_they_were_in_training(kind):
    days = pd.to_timedelta(400 * (ROWS.sex == "Male") + ROWS.index % 300, unit="D")
    rows = ROWS.assign(start=(pd.Timestamp("2020-01-01") + days).astype("datetime64[ns]"))

    def transform(some, unit=None):
        dates = pd.to_datetime(some.start)
        return some.assign(start=(dates.dt.as_unit(unit) if unit else dates).astype("int64"))

    columns = ["skill", "start"]
    other = rows.assign(start=rows.start.astype(kind))
    # Whichever unit this pandas does not give.
    unit = "us" if pd.to_datetime(other.start).dt.unit == "ns" else "ns"
    model = LGBMClassifier(n_estimators=10, verbose=-1).fit(transform(rows[columns], unit), ROWS.y)
    made = audit(model, other, features=columns, transform=transform)
    assert_refused(made, rf"datetime64\[{unit}\]")
    made = audit(model, other, features=columns, transform=lambda some: transform(some, unit))
    assert_true_spd(made, model.predict(transform(rows[columns], unit)), ROWS.sex)
