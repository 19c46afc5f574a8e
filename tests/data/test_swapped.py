import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.data.swapped import read_swapped

RACE = {"text": {"White": ["Emily", "Greg"], "Black": ["Lakisha", "Jamal"]}}
SEX = {"text": {"F": ["Emily", "Lakisha", "she"], "M": ["Greg", "Jamal", "he"]}}
ROWS = pd.DataFrame(
    {
        "text": ["Emily says she has led a small team", "JAMAL codes", "Greg sells", "Cook", None],
        "race": ["White", "Black", "White", "Black", "White"],
        "office": list("ababb"),
    }
)


def screen(rows):
    return 1 - rows["text"].str.contains("(?i)jamal", na=False).astype(int)


def audit_of(rows, features=("text",), privileged=None, **swaps):
    audit = Audit(screen, rows, protected="office", favorable=1, features=features)
    for name, swap in swaps.items():
        protected = Protected(name, privileged=privileged)
        audit.dataset.attributes[name] = read_swapped(protected, swap, rows)
    return audit


@pytest.mark.parametrize("dtype", [object, "str", "category"])
@pytest.mark.parametrize("privileged", [None, "White"])
@pytest.mark.parametrize("columns", [["text", "office"], ["text", "race", "office"]])
def test_words_are_swapped_with_or_without_a_column(columns, privileged, dtype):
    rows = ROWS[columns].astype({"text": dtype if dtype != "str" else "string"})
    audit = audit_of(rows, privileged=privileged, race=RACE)
    race, trying = audit.dataset.select(["race"]), audit.evaluation.counterfactuals
    assert list(trying.changed(race)) == [False, True, True, False, False]
    assert list(trying.untested(race)) == [False, False, False, True, True]
    pairs = trying.pairs(race, np.ones(5, dtype=bool))
    assert list(pairs["counterfactual_text"]) == ["GREG codes", "Jamal sells"]
    assert audit.spd("race").value == (0.5 if "race" in columns else 1)


def test_two_attributes_swap_the_same_text_together():
    audit = audit_of(ROWS[["text", "office"]], race=RACE, sex=SEX)
    both = audit.dataset.select(["race", "sex"])
    pairs = audit.evaluation.counterfactuals.pairs(both, np.ones(5, dtype=bool))
    assert pairs["counterfactual"][0] == "text: Emily → Jamal; she → he"


def test_a_column_that_is_a_feature_changes_too_and_may_lack_a_group():
    audit = audit_of(ROWS[ROWS["race"] == "White"], ["text", "race"], race=RACE)
    race, trying = audit.dataset.select(["race"]), audit.evaluation.counterfactuals
    assert not trying.untested(race).any()
    [change] = trying.pairs(race, np.ones(3, dtype=bool))["counterfactual"]
    assert change == "text: Greg sells → Jamal sells, race: White → Black"


def test_lists_that_fit_nothing_are_refused():
    with pytest.raises(FairgateError, match="No row of 'text' has a word"):
        audit_of(ROWS, race={"text": {"White": ["Anne"], "Black": ["Ebony"]}})
    with pytest.raises(FairgateError, match="Did you mean 'Black'"):
        audit_of(ROWS, race={"text": {"White": ["Greg"], "Blak": ["Jamal"]}})
