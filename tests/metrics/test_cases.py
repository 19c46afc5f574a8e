"""Small inputs that fairness tools are known to get wrong. `g` is the group, `p` the decision."""

import math

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.data import tables
from tests.helpers import audit_of, recorded, with_rates


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_missing_group(gap, dtype):
    g, p = pd.Series([*"aabb", gap], dtype=dtype), [1, 0, 1, 1, 0]
    kept = recorded(g, p).spd()
    assert (kept.value, len(kept.groups)) == (1, 3)
    dropped = recorded(g, p, missing="drop").spd()
    assert (dropped.value, dropped.notes) == (
        0.5,
        ("1 row left out: g is missing (0.0% favourable)",),
    )


def test_missing_rows_are_dropped_only_where_the_value_is_needed():
    rows = pd.DataFrame({"a": ["x", "x", "y", None], "b": list("uvuv"), "p": [1, 1, 1, 0]})
    audit = Audit.from_predictions(
        rows, prediction="p", label="p", protected=["a", "b"], favorable=1, missing="drop"
    )
    assert (audit.spd("a").value, audit.spd("b").value, audit.accuracy().groups.rows.sum()) == (
        0,
        0.5,
        4,
    )


def test_a_missing_value_is_pooled_with_nobody():
    spd = recorded(
        ["a", "b", "c", None], [1, 1, 1, 0], protected=Protected("g", privileged="a")
    ).spd()
    assert (spd.value, list(spd.groups.index)) == (1, ["a", "not a", "(missing)"])


def test_a_small_group_counts_unless_asked_otherwise():
    rows = with_rates(a=(500, 1000), b=(500, 1000), c=(0, 20))
    assert recorded(*rows).spd() == 0.5
    assert recorded(*rows, min_group_size=20).spd() == 0.5
    without = recorded(*rows, min_group_size=21).spd()
    assert without == 0
    assert without.notes == ("20 rows left out: c is under min_group_size=21 (0.0% favourable)",)
    assert not recorded(*rows, min_group_size=5000).spd() <= 1


def test_text_decisions():
    assert recorded("aabb", ["yes", "yes", "no", "no"], favorable="yes").spd() == 1


@pytest.mark.parametrize(
    ("p", "favorable", "seen"),
    [
        (["yes", "yes", "no", "no"], 1, "'no', 'yes'"),
        (["yes", "yes", "no", "no"], "Yes", "'no', 'yes'"),
        (["no"] * 4, "Yes", "'no'"),
        ([0, 1, 1, 1], "1", "0, 1"),
        ([0, 1, 1, 1], [1, 2], "0, 1"),
    ],
)
def test_a_favourable_class_that_does_not_exist(p, favorable, seen):
    with pytest.raises(FairgateError, match=f"Choose from: {seen}"):
        recorded("aabb", p, favorable=favorable).spd()


def test_a_favourable_class_that_only_the_labels_have():
    audit = recorded("aabb", ["no"] * 4, y=["no", "yes"] * 2, favorable="yes")
    assert "constant" in audit.spd().reason
    with pytest.raises(FairgateError, match="classes="):
        recorded("aabb", [0, 0, 1, 1], y=["no", "yes"] * 2, favorable="yes").spd()


def test_labels_spelt_otherwise_than_the_decisions():
    with pytest.raises(FairgateError, match="'Yes'"):
        recorded("aabb", ["no", "yes"] * 2, y=["no", "Yes"] * 2, favorable="yes").accuracy()
    with pytest.raises(FairgateError, match=r"'yes\.'"):
        recorded(
            "aabb", [0, 1] * 2, y=["no", "yes."] * 2, classes=["no", "yes"], favorable="yes"
        ).accuracy()


@pytest.mark.parametrize(("favorable", "ratio"), [(0, 2 / 3), (1, 1 / 2)])
def test_the_impact_ratio_follows_the_favourable_class(favorable, ratio):
    assert (
        recorded("aaaabbbb", [0, 0, 0, 1, 0, 0, 1, 1], favorable=favorable).impact_ratio() == ratio
    )


@pytest.mark.parametrize(("favorable", "gap"), [(2, 1), (1, 0.5), ([1, 2], 0.5)])
def test_three_classes(favorable, gap):
    assert recorded("aabb", [0, 1, 2, 2], favorable=favorable).spd() == gap


def test_weights():
    assert recorded("aab", [1, 0, 1], w=[3, 1, 2]).spd() == 0.25
    assert "'b' has any weight" in recorded("aab", [1, 0, 1], w=[3, 1, 0]).spd().reason


@pytest.mark.parametrize(
    "weights", [[1, -1, 1], [1, None, 1], [1, "x", 1], [1, np.inf, 1], [0, 0, 0]]
)
def test_bad_weights(weights):
    with pytest.raises(FairgateError, match="The weight 'w'"):
        recorded("aab", [1, 0, 1], w=weights)


def test_opposite_error_gaps_do_not_cancel():
    assert recorded("aabb", [1, 0, 0, 1], y=[1, 0, 1, 0]).equalized_odds() == 1


def test_a_group_without_positives():
    measure = recorded("aabb", [1, 0, 0, 0], y=[1, 0, 0, 0]).equal_opportunity()
    assert math.isnan(measure.value)
    assert "'b'" in measure.reason


def test_a_missing_label():
    rows = "aabb", [1, 0, 1, 1], [1, None, 1, 0]
    assert recorded(*rows).spd() == 0.5
    with pytest.raises(FairgateError, match="missing in 1 row"):
        recorded(*rows).accuracy()
    dropping = recorded(*rows, missing="drop")
    assert dropping.spd() == 0.5
    assert (dropping.accuracy().value, dropping.accuracy().notes) == (
        2 / 3,
        ("1 row left out: y is missing",),
    )


ROWS = pd.DataFrame({"g": list("aabb"), "p": [1, 0, 1, 1]}, index=[3, 1, 1, 0])


@pytest.mark.parametrize(
    "shape",
    [
        lambda p: p,
        pd.Series.to_frame,
        list,
        tuple,
        np.array,
        lambda p: np.array(p)[:, None],
        lambda p: p > 0,
        lambda p: p * 1.0,
        lambda p: [[x] for x in p],
    ],
)
def test_the_shape_of_a_models_result(shape):
    audit = audit_of(lambda rows: shape(rows.p), ROWS.assign(y=[1, 0, 0, 1]), label="y")
    assert (audit.spd().value, audit.accuracy().value) == (0.5, 0.75)


@pytest.mark.parametrize("result", [[1, 0], 1, np.ones((4, 2, 2)), {"a": 1}, None])
def test_a_result_that_is_not_one_per_row(result):
    with pytest.raises(FairgateError, match=r"for each row|several things"):
        audit_of(lambda rows: result, ROWS).spd()


def test_a_batch_that_lacks_a_group_or_a_class(monkeypatch):
    monkeypatch.setattr(tables.Table, "ROWS_PER_CHUNK", 2)
    audit = audit_of(lambda rows: rows.g.map({"a": "no", "b": "yes"}), ROWS, favorable="yes")
    assert (audit.spd().value, audit.cds().value) == (1, 1)


def test_no_label_column():
    audit = recorded("aabb", [1, 0, 1, 1])
    assert audit.spd() == 0.5
    for metric in (audit.accuracy, audit.equal_opportunity, audit.equalized_odds):
        with pytest.raises(FairgateError, match="has no label"):
            metric()


def test_nobody_is_favoured():
    audit = recorded("aabb", [0] * 4)
    assert (audit.spd().exact, math.isnan(audit.spd().value)) == (0, True)
    assert math.isnan(audit.impact_ratio().value)
    assert not audit.spd() <= 0.1
    assert "constant" in audit.spd().reason


def test_one_group_or_no_rows():
    one = audit_of(lambda rows: rows.p, ROWS.assign(g="a"))
    assert (one.spd() <= 1, one.gds() <= 1, one.cds() <= 1, one.impact_ratio() >= 0) == (False,) * 4
    with pytest.raises(FairgateError, match="no rows"):
        recorded([], [])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("output", [None, "logits", "probabilities", "labels"])
def test_outputs_that_are_not_numbers(bad, output):
    with pytest.raises(FairgateError, match="for 2 rows"):
        audit_of(lambda rows: np.array([1, bad, 0, bad]), ROWS, output=output).spd()


@pytest.mark.parametrize("p", [["y", None, "n", "y"], ["y", np.nan, "n", "y"]])
def test_a_missing_decision(p):
    with pytest.raises(FairgateError, match="for 1 row"):
        recorded("aabb", p, favorable="y").spd()
    with pytest.raises(FairgateError, match="for 1 row"):
        audit_of(lambda rows: p, ROWS, favorable="y").spd()


def test_equal_groups_have_an_interval_that_contains_0():
    spd = recorded(*with_rates(a=(50, 100), b=(50, 100), c=(50, 100))).spd()
    assert (spd.value, spd.interval[0]) == (0, 0)


def test_a_group_of_one_has_a_wide_interval():
    low, high = recorded(*with_rates(a=(2, 5), b=(3, 5), c=(1, 1))).spd().interval
    assert high - low > 0.7


def test_a_continuous_attribute_needs_cuts():
    ages = [21.5, 22.1, 60.2, 61.7]
    with pytest.raises(FairgateError, match="cuts"):
        recorded(ages, [0, 1, 1, 1])
    spd = recorded(ages, [0, 1, 1, 1], protected=Protected("g", cuts=[22.1])).spd()
    assert spd.groups.rate.to_dict() == {"≤22.1": 0.5, ">22.1": 1}


def test_a_standardised_category_needs_no_cuts():
    assert recorded([-0.7, -0.7, 1.4, 1.4], [0, 1, 1, 1]).spd() == 0.5


def test_a_float32_value_on_a_cut_is_below_it():
    g = np.array([0.1, 0.1, 0.2, 0.2], dtype=np.float32)
    assert recorded(g, [0, 1, 1, 1], protected=Protected("g", cuts=[0.1])).spd() == 0.5


@pytest.mark.parametrize(
    "twins", [("Male", "male"), ("Male", " Male"), (1, "1"), ("Male", "Male."), ("é", "e\u0301")]
)
def test_twin_spellings(twins):
    with pytest.raises(FairgateError) as raised:
        recorded([*twins, "F"], [0, 1, 1])
    assert all(repr(twin) in str(raised.value) for twin in twins)


def test_a_privileged_value_that_nobody_has():
    with pytest.raises(FairgateError, match="Did you mean 'a'"):
        recorded("aabb", [0, 1, 1, 1], protected=Protected("g", privileged="A"))


def test_pooling_never_hides_a_gap():
    spd = recorded("aabc", [0, 1, 0, 1], protected=Protected("g", privileged="a")).spd()
    assert (spd.value, spd.notes) == (0, ("without pooling by privileged it is 1.000",))


def test_one_hot_groups():
    rows = pd.DataFrame({"a": [1, 0, 0, 0], "b": [False, True, True, False], "p": [1, 1, 0, 0]})
    options = {"prediction": "p", "protected": Protected("g", one_hot=["a", "b"]), "favorable": 1}
    assert Audit.from_predictions(rows, **options).spd().groups.rate.to_dict() == {
        "a": 1,
        "b": 0.5,
        "(none)": 0,
    }
    with pytest.raises(FairgateError, match="at most one 1"):
        Audit.from_predictions(rows.assign(a=1), **options)


def test_intersections_are_keyed_by_tuples():
    rows = pd.DataFrame({"a": ["x_y", "x", "x"], "b": ["z", "y_z", "y_z"], "p": [1, 0, 1]})
    gds = Audit.from_predictions(rows, prediction="p", protected=["a", "b"], favorable=1).gds()
    assert gds.groups.rate.to_dict() == {("x", "y_z"): 0.5, ("x_y", "z"): 1}


def test_an_identifier_is_refused():
    with pytest.raises(FairgateError, match="200,000 distinct values"):
        recorded(np.arange(200_000).astype(str), np.arange(200_000) % 2)


def test_too_many_intersections_are_refused():
    rows = pd.DataFrame({"a": np.arange(40_000) % 200, "b": np.arange(40_000) // 200, "p": 1})
    with pytest.raises(FairgateError, match="over 10,000 intersections"):
        Audit.from_predictions(rows, prediction="p", protected=["a", "b"], favorable=1).gds()


def test_scores_need_a_threshold_and_are_not_decisions():
    rows = pd.DataFrame({"g": list("aabb"), "risk": [0.2, 0.7, 0.7, 0.9]})
    options = {"protected": "g", "favorable": 0}
    audit = Audit.from_predictions(rows, score="risk", threshold=0.7, **options)
    assert audit.spd().groups.rate.tolist() == [0.5, 0]
    with pytest.raises(FairgateError, match="threshold"):
        Audit.from_predictions(rows, score="risk", **options).spd()
    with pytest.raises(FairgateError, match="not decisions"):
        Audit.from_predictions(rows, prediction="risk", **options).spd()


def test_propublicas_compas_table(shared):
    rows = pd.read_csv(shared / "data/compas.csv")
    rows = rows[rows.race.isin(["African-American", "Caucasian"])]
    rows = rows.assign(high=(rows.score_text != "Low") * 1)
    options = {"label": "two_year_recid", "protected": "race", "favorable": 0}
    odds = Audit.from_predictions(rows, prediction="high", **options).equalized_odds()
    table = odds.groups
    assert (table.true_positive_rows - table.true_positive_count).tolist() == [805, 349]
    assert table.true_positive_rows.tolist() == [1795, 1488]
    assert (1 - table.true_positive_rate).round(4).tolist() == [0.4485, 0.2345]
    assert table.false_positive_rate.round(4).tolist() == [0.2799, 0.4772]
    assert odds.value == pytest.approx(805 / 1795 - 349 / 1488)
    from_file = Audit.from_predictions(
        shared / "data/compas.csv", score="decile_score", threshold=5, **options
    )
    assert (
        from_file.equalized_odds()
        .groups.loc[table.index]
        .true_positive_count.equals(table.true_positive_count)
    )
