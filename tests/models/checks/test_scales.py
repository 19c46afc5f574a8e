"""Numbers that are on another scale than the audit takes them for, and some that only seem so."""

import numpy as np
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
    [("day", (0, 365), (700, 730)), ("t", (0, 700), (700, 730)), ("m", (1, 10), (10, 13))],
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


@pytest.mark.parametrize("refusal", ["Denied", "Not approved", "NotApproved", "wasn't approved"])
def test_a_kind_of_the_favourable_decision_must_be_placed(refusal):
    rows = ROWS.assign(p=np.where(ROWS.y, "Approved", refusal))
    roles = {"prediction": "p", "protected": "sex", "favorable": "Approved"}
    assert_true_spd(Audit.from_predictions(rows, **roles), rows.y, rows.sex)
    rows.loc[rows.skill > 1, "p"] = "Auto-approved"
    assert_refused(Audit.from_predictions(rows, **roles), "'Auto-approved' would count as unfav")
    meant = Audit.from_predictions(rows, **roles, classes=list(rows.p.unique()))
    assert_true_spd(meant, rows.p == "Approved", rows.sex)


def test_another_word_for_approval_must_be_placed():
    rows = ROWS.assign(
        p=np.where(ROWS.y, np.where(ROWS.skill > 1, "Granted", "Approved"), "Denied")
    )
    made = Audit.from_predictions(rows, prediction="p", protected="sex", favorable="Approved")
    assert_refused(made, "'Granted' would count as unfav")


def test_small_counts_can_be_cut_at_a_half():
    rows = ROWS.assign(offers=ROWS.y * (ROWS.hours // 20))
    assert_true_spd(recorded(rows, score="offers", threshold=0.5), rows.y, rows.sex)


def test_a_dict_for_each_row_is_explained():
    made = audit(lambda rows: [{"label": one > 0} for one in rows.skill], ROWS)
    assert_refused(made, "a dict for each row")
