"""A ThresholdOptimizer is told each row's group, in the form that it was fitted with."""

import copy

import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import FairgateError
from tests.hiring import applicants, assert_refused, audit

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = applicants(2000).assign(
    region=lambda rows: rows.region.replace("east", "east, far"),
    senior=lambda rows: (rows.hours > 40) * 1,
)
BLIND = ["skill", "hours"]


def optimizer(groups, inputs=ROWS[BLIND]):
    model = ThresholdOptimizer(estimator=LogisticRegression(), constraints="equalized_odds")
    return model.fit(inputs, ROWS.y, sensitive_features=groups)


def own_decisions(model, inputs, groups):
    """The audit seeds NumPy with 0 for the first rows."""
    return model.predict(inputs, sensitive_features=groups, random_state=0).tolist()


@pytest.mark.parametrize("columns", [["sex"], ["senior"], ["region", "sex"], ["senior", "sex"]])
def test_groups_come_from_the_protected_columns_that_hold_them(columns):
    model = optimizer(ROWS[columns])
    rows = ROWS.assign(sex=ROWS.sex.str.lower(), senior=ROWS.senior.astype(float))
    made = audit(model, rows, protected=["sex", "senior", "region"])
    assert made.predict(rows).tolist() == own_decisions(model, ROWS[BLIND], ROWS[columns])
    assert made.classifier.model.needs_protected == columns
    assert any("random" in note for note in made.spd("sex").notes)


def test_groups_are_carried_past_a_transform():
    def encode(rows):
        return rows.to_numpy() / [1, 40]

    model = optimizer(ROWS.sex, encode(ROWS[BLIND]))
    made = audit(model, ROWS, features=BLIND, transform=encode)
    expected = own_decisions(model, encode(ROWS[BLIND]), ROWS.sex)
    assert made.predict(ROWS).tolist() == expected
    assert copy.deepcopy(made.classifier).predict(made.dataset.table).tolist() == expected
    assert len(made.predict(ROWS[:1])) == 1


def test_a_group_that_it_was_not_fitted_on_is_refused():
    model = optimizer(ROWS.sex)
    other = ROWS.assign(sex=ROWS.sex.mask(ROWS.index < 3, "Diverse"))
    with pytest.raises(FairgateError, match="always decide 0"):
        audit(model, other)
    with pytest.raises(FairgateError, match="not fitted on the group 'Diverse'"):
        audit(model, ROWS).predict(other)

    def by_hand(rows):
        return model.predict(rows[BLIND], sensitive_features=rows.sex)

    assert_refused(audit(by_hand, other), "'Diverse'")
    assert audit(by_hand, ROWS).spd().reason is None


def test_an_intersection_that_it_was_not_fitted_on_is_refused():
    senior = np.where(ROWS.sex == "Male", ROWS.senior, 0)
    model = optimizer(ROWS[["sex"]].assign(senior=senior))
    assert_refused(audit(model, ROWS, protected=["sex", "senior"]), "group 'Female, 1'")


def test_two_columns_that_could_hold_the_groups_are_refused():
    rows = ROWS.assign(sex=(ROWS.sex == "Male") * 1)
    with pytest.raises(FairgateError, match="could be 'sex' or 'senior'"):
        audit(optimizer(rows.sex), rows, protected=["sex", "senior"])
