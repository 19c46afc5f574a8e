import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError

ROWS = pd.DataFrame(
    {"sex": list("FFMMFM"), "race": list("abcabc"), "score": [1, 5, 5, 9, 4, 4]},
    index=list("uvwxyz"),
)


def hire(rows):
    bonus = (rows["sex"] == "M") * 1 + (rows["race"] == "a")
    return (rows["score"] + bonus > 5).map({True: "hire", False: "no"})


def pairs(*names, model=hire):
    audit = Audit(model, ROWS, protected=["sex", "race"], favorable="hire", features=list(ROWS))
    return audit.cds(*names).pairs


def test_each_discriminated_row_has_the_smallest_change_that_flips_it():
    found = pairs("sex", "race")
    assert list(found.index) == list("vwyz")
    assert found[
        ["row", "counterfactual", "decision", "counterfactual_decision"]
    ].values.tolist() == [
        [1, "sex: F → M", "no", "hire"],
        [2, "sex: M → F", "hire", "no"],
        [4, "sex: F → M, race: b → a", "no", "hire"],
        [5, "race: c → a", "no", "hire"],
    ]
    others = found.assign(sex=found["counterfactual_sex"], race=found["counterfactual_race"])
    assert list(hire(others)) == list(found["counterfactual_decision"])


def test_a_fair_model_has_the_same_columns_and_no_pair():
    found = pairs("sex", model=lambda rows: hire(rows.assign(sex="M")))
    assert found.empty
    assert list(found) == list(pairs("sex"))


def points(rows):
    return (rows["score"] + 2 * (rows["sex"] == "M")).astype(float)


def audit_of(model, rows=ROWS, **options):
    return Audit(model, rows, protected="sex", **{"favorable": 1, "output": "scores", **options})


def test_under_select_a_pair_is_on_both_sides_of_the_cut():
    found = audit_of(points, select={"top": 3}).cds().pairs  # cut between 6 and 5
    assert found[["row", "decision", "counterfactual_decision"]].to_numpy().tolist() == [
        [1, "not selected", "selected"],
        [2, "selected", "not selected"],
        [4, "not selected", "selected"],
        [5, "selected", "not selected"],
    ]


def test_they_are_those_of_the_slice_that_decides():
    assert list(audit_of(points, threshold=[2, 5.5]).cds().pairs.index) == list("vwyz")
    assert list(audit_of(points, threshold=2.5).cds().pairs.index) == ["u"]
    assert list(audit_of(points, threshold=5.5).cds().find_pairs(2).index) == list("vw")
    assert list(audit_of(points, threshold=5.5, within="race").cds().pairs.index) == list("vy")


def test_rows_that_are_left_out_have_none():
    rows = ROWS.assign(sex=["F", None, "M", "M", "F", "M"])
    assert list(audit_of(points, rows, threshold=5.5, missing="drop").cds().pairs.index) == list(
        "wyz"
    )


def test_a_regressions_hold_its_numbers():
    found = audit_of(points, task="regression", favorable="higher", tolerance=1).cds().pairs
    assert list(found["counterfactual_decision"] - found["decision"]) == [2, 2, -2, -2, 2, -2]


def test_no_table_where_an_empty_one_would_mislead():
    with pytest.raises(FairgateError, match="only CDS has them"):
        _ = audit_of(points, threshold=5.5).spd().pairs
    recorded = Audit.from_predictions(
        ROWS, score="score", threshold=5, protected="sex", favorable=1
    )
    with pytest.raises(FairgateError, match="has no pairs, because the audit has recorded"):
        _ = recorded.cds().pairs
