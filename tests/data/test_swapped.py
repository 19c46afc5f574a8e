import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Protected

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
    protected = [Protected(name, privileged=privileged, swap=swap) for name, swap in swaps.items()]
    return Audit(screen, rows, protected=protected, favorable=1, features=features)


@pytest.mark.parametrize("dtype", [object, "str", "category"])
@pytest.mark.parametrize("privileged", [None, "White"])
@pytest.mark.parametrize("columns", [["text", "office"], ["text", "race", "office"]])
def test_words_are_swapped_with_or_without_a_column(columns, privileged, dtype):
    rows = ROWS[columns].astype({"text": dtype if dtype != "str" else "string"})
    audit = audit_of(rows, privileged=privileged, race=RACE)
    cds = audit.cds()
    assert cds == 2 / 3
    assert "2 rows left out: untested, with no word to swap" in cds.notes
    pairs = cds.pairs
    assert list(pairs["row"]) == [1, 2]
    assert list(pairs["counterfactual_text"]) == ["GREG codes", "Jamal sells"]
    assert audit.spd("race").value == (0.5 if "race" in columns else 1)


def test_two_attributes_swap_the_same_text_together():
    audit = audit_of(ROWS[["text", "office"]], race=RACE, sex=SEX)
    assert audit.cds().pairs["counterfactual"][0] == "text: Emily → Jamal; she → he"


def test_a_column_that_is_a_feature_changes_too_and_may_lack_a_group():
    audit = audit_of(ROWS[ROWS["race"] == "White"], ["text", "race"], race=RACE)
    assert audit.cds().figure == 1 / 3
    assert "in 1 row with no word to swap, only race changed" in audit.cds().notes
    [change] = audit.cds().pairs["counterfactual"]
    assert change == "text: Greg sells → Jamal sells, race: White → Black"


def test_lists_that_fit_nothing_are_refused():
    with pytest.raises(FairgateError, match="No row of 'text' has a word"):
        audit_of(ROWS, race={"text": {"White": ["Anne"], "Black": ["Ebony"]}})
    with pytest.raises(FairgateError, match="Did you mean 'Black'"):
        audit_of(ROWS, race={"text": {"White": ["Greg"], "Blak": ["Jamal"]}})


@pytest.mark.parametrize(
    "options",
    [{"swap": {}}, {"swap": RACE["text"]}, {"swap": ["text"]}, {"swap": RACE, "cuts": [1]}],
)
def test_a_swap_of_the_wrong_shape_is_refused_at_once(options):
    with pytest.raises(FairgateError, match="swap"):
        Protected("race", **options)


def test_a_search_keeps_the_words_and_changes_the_rest():
    rows = pd.DataFrame({"text": ["Emily", "Jamal", "Greg", "Lakisha"], "years": [1, 9, 9, 5]})
    audit = Audit(
        lambda x: x["years"] + 2 * x["text"].isin(["Emily", "Greg"]) > 6,
        rows,
        protected=Protected("race", swap=RACE),
        favorable=True,
    )
    finds = audit.search(max_calls=1_000)
    assert list(finds["years"]) == [5, 5, 5]
    assert sorted(finds["counterfactual_text"]) == ["Greg", "Jamal", "Lakisha"]


def test_rows_with_another_groups_words_are_counted_in_a_note():
    rows = pd.DataFrame({"text": ["Jamal. References: Emily, Emily", "Emily", "Lakisha"]})
    notes = audit_of(rows, race=RACE).cds().notes
    assert any(note.startswith("in 1 row, words of another race") for note in notes)


def test_a_zero_from_hardly_any_tested_rows_is_no_measure():
    rows = pd.DataFrame({"text": ["Emily", *["Cook", "Chef"] * 99, "Jamals"]})
    assert "only 1 of 200 rows" in audit_of(rows, race=RACE).cds().reason
