import pandas as pd

from pytest_fairgate import Audit

ROWS = pd.DataFrame(
    {"sex": list("FFMMFM"), "race": list("abcabc"), "score": [1, 5, 5, 9, 4, 4]},
    index=list("uvwxyz"),
)


def hire(rows):
    bonus = (rows["sex"] == "M") * 1 + (rows["race"] == "a")
    return (rows["score"] + bonus > 5).map({True: "hire", False: "no"})


def pairs(*names, model=hire):
    audit = Audit(model, ROWS, protected=["sex", "race"], favorable="hire")
    everyone = audit.evaluation.outcomes.decisions >= 0
    return audit.evaluation.counterfactuals.pairs(audit.dataset.select(names), everyone)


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
