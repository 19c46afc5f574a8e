import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from tests.helpers import audit_of, people, recorded, with_rates


@pytest.mark.parametrize(
    "limit", [0.1, np.float64(0.1), np.float32(0.1), Decimal("0.1"), Fraction(1, 10)]
)
def test_the_limit_is_taken_as_typed(limit):
    spd = recorded(*with_rates(a=(8, 10), b=(7, 10))).spd("g")
    assert (spd <= limit, spd >= limit, spd == limit, limit >= spd) == (True,) * 4
    assert (spd < limit, spd > limit, spd != limit) == (False,) * 3


def test_the_last_digit_counts():
    spd = recorded(*with_rates(a=(8, 10), b=(7, 10))).spd("g")
    assert not spd <= 0.099999999999999
    assert spd < 0.100000000000001
    assert spd < math.inf
    assert not spd <= math.nan


def test_a_computed_limit_stands_for_its_fraction():
    ratio = recorded(*with_rates(a=(2, 10), b=(3, 10))).impact_ratio()
    assert ratio == 2 / 3
    assert ratio <= 2 / 3
    assert not ratio >= 0.666666666666667


@pytest.mark.parametrize("weight", [0.1, 1e-7, 12345.678, 3e20])
def test_weights_add_up_as_typed(weight):
    assert recorded(*with_rates(a=(8, 10), b=(7, 10)), w=[weight] * 20).spd() == 0.1


def test_unequal_decimal_weights_are_exact():
    assert recorded("aabb", [1, 0, 1, 0], w=[0.8, 0.2, 0.7, 0.3]).spd() <= 0.1


@pytest.mark.parametrize(
    "compare", [operator.lt, operator.le, operator.gt, operator.ge, operator.eq]
)
def test_nothing_holds_of_an_unmeasurable_value(compare):
    spd = recorded("aa", [0, 1]).spd()
    assert not compare(spd, 0.5)
    assert not spd <= 1


def test_a_constant_model_passes_no_gate_unless_allowed():
    audit = recorded("aabb", [1] * 4, y=[1] * 4)
    assert (audit.spd() <= 1, audit.impact_ratio() >= 0, audit.accuracy() >= 0) == (False,) * 3
    assert recorded("aabb", [1] * 4, allow_constant=True).spd() <= 0


def test_a_constant_model_is_not_equal_to_0():
    spd = recorded("aabb", [1] * 4).spd()
    assert (spd == 0, spd == pytest.approx(0), spd.value == 0) == (False, False, False)


def test_a_row_without_weight_does_not_make_a_model_vary():
    constant = recorded("aabbb", [1, 1, 1, 1, 0], y=[1, 1, 1, 1, 0], w=[1, 1, 1, 1, 0])
    assert (constant.spd() <= 1, constant.accuracy() >= 0) == (False, False)
    assert not recorded("aabbb", [1, 2, 1, 2, 0], w=[1, 1, 1, 1, 0], favorable=[1, 2]).spd() <= 1


def test_with_no_attribute_the_interval_that_decides_picks_the_worst_one():
    g, p = with_rates(a=(2100, 4000), b=(2000, 4000))
    small = ["x" if row in (0, 3999) else "y" for row in range(8000)]
    rows = pd.DataFrame({"g": g, "small": small, "p": p})
    options = {"prediction": "p", "protected": ["g", "small"], "favorable": 1}
    assert Audit.from_predictions(rows, **options).spd().attributes == ("g",)
    assert not Audit.from_predictions(rows, decide="proven-fair", **options).spd() <= 0.1


def test_a_model_that_never_gives_the_favourable_class_passes_no_parity_gate():
    assert not recorded("aabb", [0, 1, 0, 1], classes=[0, 1, 2], favorable=2).spd() <= 1


@pytest.mark.parametrize(
    ("decide", "passes"),
    [
        ("estimate", [False, False, True, True]),
        ("proven-unfair", [False, True, True, True]),
        ("proven-fair", [False, False, False, True]),
    ],
)
def test_the_interval_can_decide(decide, passes):
    audit = recorded(*with_rates(a=(60, 100), b=(30, 100)), decide=decide)
    assert [audit.spd() <= limit for limit in (0.1, 0.25, 0.35, 0.5)] == passes
    assert [audit.spd() > limit for limit in (0.1, 0.25, 0.35, 0.5)] == [not x for x in passes]
    assert [audit.impact_ratio() >= limit for limit in (0.8, 0.6, 0.45, 0.3)] == passes


def test_a_measure_alone_is_not_a_gate():
    spd = recorded("aabb", [0, 1, 1, 1]).spd()
    with pytest.raises(FairgateError, match="Compare it with a limit"):
        bool(spd)
    with pytest.raises(FairgateError, match="must be a number"):
        operator.le(spd, "0.1")


def test_a_measure_behaves_like_its_number():
    spd = recorded("aabb", [0, 1, 1, 1]).spd()
    assert (float(spd), f"{spd:.0%}", abs(spd) <= 0.5) == (0.5, "50%", True)
    assert spd == pytest.approx(0.5)
    assert spd < recorded("aabb", [0, 0, 1, 1]).spd()
    with pytest.raises(FairgateError, match="cannot be compared"):
        max(spd, recorded("aa", [0, 1]).spd())


def test_with_no_attribute_spd_is_the_worst_one():
    rows = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "p": [0, 0, 1, 1]})
    audit = Audit.from_predictions(rows, prediction="p", protected=["a", "b"], favorable=1)
    assert (audit.spd().value, audit.spd().attributes) == (1, ("b",))


@pytest.mark.parametrize("decide", ["estimate", "proven-fair"])
def test_with_no_attribute_one_that_cannot_be_measured_is_the_worst(decide):
    rows = pd.DataFrame({"a": [0, 0, 1, 1], "b": 0, "p": [0, 1, 1, 1]})
    options = {"prediction": "p", "protected": ["a", "b"], "favorable": 1, "decide": decide}
    assert not Audit.from_predictions(rows, **options).spd() <= 1


def test_with_no_attribute_the_overall_score_is_the_lowest_one():
    rows = people(200).assign(b=[0, 0, 1, 1] * 50, y=lambda rows: (rows.x + rows.z > 0.5) * 1)
    audit = audit_of(lambda rows: rows.x - 0.5, rows, protected=["b", "g"], label="y")
    assert (
        audit.overall_score().value
        == audit.overall_score("g").value
        < audit.overall_score("b").value
    )


def test_notebook_display_keeps_names_as_text():
    audit = recorded(["<b>x</b>", "y"] * 2, [0, 1, 1, 1], name="<i>")
    assert "&lt;b&gt;x" in audit._repr_html_()
    assert "<i>" not in audit._repr_html_()
