import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_fairgate import FairgateError
from pytest_fairgate.data.swap import Swapper, commonest_group

NAMES = Swapper(
    {
        "a": ["Emily", "James", "Don", "Mary Ann", "Mary", "José", "Weiß", "O'Neil", "Ann-Li"],
        "b": ["Lakisha", "Jamal", "Tyrone", "Ebony", "Aisha", "DeShawn", "İpek", "Kaya", "Wei"],
    }
)
SEXES = Swapper(
    {
        "M": ["he", "him", "his", "his", "Mr.", "Sam"],
        "F": ["she", "her", "her", "hers", "Ms.", "Sam"],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Emily, EMILY and (emily).", "Lakisha, LAKISHA and (lakisha)."),
        ("Emily's and Emily\u2019s; _Emily_", "Lakisha's and Lakisha\u2019s; _Lakisha_"),
        ("Emilyn, Jameson, unEmily, Emily2", "Emilyn, Jameson, unEmily, Emily2"),
        ("James' team calls him 'James' now", "Jamal's team calls him 'Jamal' now"),
        ("Don says don't", "Tyrone says don't"),
        ("Mary\nAnn, Mary Anne and Mary", "Ebony, Aisha Anne and Aisha"),
        (unicodedata.normalize("NFD", "José, Jose, é"), "DeShawn, Jose, e\u0301"),
        ("WEISS, O\u2019Neil, Ann-Li", "İPEK, Kaya, Wei"),
        ("Emily and Jamal", "Lakisha and Jamal"),
        ("这是Emily的简历", "这是Lakisha的简历"),
        (None, None),
    ],
)
def test_names(text, expected):
    assert NAMES.swapped(text, "a", "b") == expected


@pytest.mark.parametrize(
    ("old", "new", "text", "expected"),
    [
        ("Иван", "Мария", "ИВАН, иван и Иванов", "МАРИЯ, мария и Иванов"),
        ("Νίκος", "Ελένη", "ΝΊΚΟΣ!", "ΕΛΈΝΗ!"),
        ("İpek", "Ali", "İPEK, İpek", "ALI, Ali"),
        ("राम", "सीता", "राम और रामायण, आराम", "सीता और रामायण, आराम"),
        ("محمد", "فاطمة", "محمد، محمدي", "فاطمة، محمدي"),
        ("王伟", "李娜", "我叫王伟。", "我叫李娜。"),
        ("민준", "서연", "김민준은", "김서연은"),
    ],
)
def test_any_script(old, new, text, expected):
    assert Swapper({"a": [old], "b": [new]}).swapped(text, "a", "b") == expected


@pytest.mark.parametrize(
    ("his", "hers"),
    [
        ("He's proud of his team, and we thank him.", "She's proud of her team, and we thank her."),
        ("The idea was his, so give him a raise", "The idea was hers, so give her a raise"),
        ("HIS theme: Mr. Sam hired him in May", "HER theme: Ms. Sam hired her in May"),
    ],
)
def test_pronouns_fit_their_place(his, hers):
    assert SEXES.swapped(his, "M", "F") == hers
    assert SEXES.swapped(hers, "F", "M") == his


def test_a_rows_group_is_that_of_most_of_its_words():
    texts = ["She and her boss thank him", "he and she", "Sam", "", None]
    assert [commonest_group(SEXES.votes(text)) for text in texts] == ["F", None, None, None, None]
    assert SEXES.swapped("he and she", None, "F") == "she and she"


@given(st.lists(st.sampled_from(["Emily", "EMILY", "mary", "x", "é", " ", "'s ", ".", "王"])))
def test_swapping_back_gives_the_text_again(parts):
    text = "".join(parts)
    assert NAMES.swapped(NAMES.swapped(text, "a", "b"), "b", "a") == text


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"a": ["x"]}, "two or more groups"),
        ({"a": "x", "b": "y"}, "a list of words"),
        ({"a": [" "], "b": ["y"]}, "a list of words"),
        ({"a": ["x"], "b": ["y", "z"]}, "differ in length"),
        ({"a": ["x"], "b": ["X"]}, "are the same"),
    ],
)
def test_bad_lists(lists, cause):
    with pytest.raises(FairgateError, match=cause):
        Swapper(lists)


def test_an_ordinary_word_is_not_taken_for_a_name_or_a_title():
    names = Swapper({"a": ["Emily", "Will"], "b": ["Lakisha", "Jamal"]})
    assert names.swapped("Emily will call Will", "a", "b") == "Lakisha will call Jamal"
    assert names.swapped("ask will", "a", "b") == "ask jamal"
    assert SEXES.swapped("Ms. Li saved 200 ms.", "F", "M") == "Mr. Li saved 200 ms."
