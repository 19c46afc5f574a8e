"""Names and outcomes mean the same in every table, and no error gives a row away."""

import traceback
from decimal import Decimal

import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.data.columns import stray_text
from pytest_fairgate.data.fingerprint import table_digest
from pytest_fairgate.data.tables import open_table


def recorded(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_text(content)
    options = {"protected": "sex", "favorable": "yes", "prediction": "p", **options}
    return Audit.from_predictions(tmp_path / name, **options)


def test_letter_case_is_matched_only_where_that_is_clear():
    rows = pd.DataFrame([[1, 2, 3]], columns=["Age", "AGE", "Sex"])
    assert open_table(rows, ["age", "sex"]).columns == ["Age", "AGE", "sex"]
    assert open_table(rows, ["Sex", "sex"]).columns == ["Age", "AGE", "Sex"]
    table = open_table(rows)
    assert open_table(table, ["SEX"]).read(["SEX", "Age"]).to_numpy().tolist() == [[3, 1]]
    assert table.columns == ["Age", "AGE", "Sex"]


def test_training_rows_are_matched_as_the_audits_are(tmp_path):
    dataset = recorded(tmp_path, "sex,p,y\nF,no,None\nM,yes,yes\n", label="y").dataset
    (tmp_path / "train.csv").write_text("SEX,P,Y\nF,no,NA\nM,yes,yes\n")
    train = dataset.with_rows(tmp_path / "train.csv")
    assert (train.table.columns, train.labels[1]) == (["sex", "p", "y"], ["yes"])


@pytest.mark.parametrize("word", ["NA", "n/a", "NULL", "None", "nan", "#N/A", "?", "-"])
def test_a_word_for_missing_is_no_outcome(tmp_path, word):
    with pytest.raises(FairgateError, match=r"'p' is missing.* 1 row"):
        recorded(tmp_path, f"sex,p\nF,yes\nF,no\nM,yes\nM,{word}\n").spd()
    content = f"sex,p,y\nF,yes,yes\nF,no,no\nM,yes,yes\nM,yes,{word}\n"
    with pytest.raises(FairgateError, match="'y' is missing in 1 row"):
        recorded(tmp_path, content, label="y").accuracy()
    assert recorded(tmp_path, content, label="y", missing="drop").accuracy() == 1


@pytest.mark.parametrize(
    ("good", "bad", "options"),
    [
        ("None", "Severe", {}),
        ("yes", "NA", {"classes": ["NA", "yes"]}),
        ("warn", "none", {}),
        ("+", "-", {}),
    ],
)
def test_a_class_that_looks_like_one_stays_a_class(tmp_path, good, bad, options):
    content = f"sex,p\nF,{good}\nF,{bad}\nM,{good}\nM,{good}\n"
    assert recorded(tmp_path, content, favorable=good, **options).spd() == 0.5


def test_truth_values_with_a_word_for_missing(tmp_path):
    content = "sex,p,y\nF,TRUE,TRUE\nF,FALSE,TRUE\nM,TRUE,NA\n"
    audit = recorded(tmp_path, content, label="y", favorable=True, missing="drop")
    assert audit.accuracy() == 0.5


def test_digests_are_those_that_stored_baselines_hold(tmp_path):
    """The two figures were computed by version 0.1.0."""
    rows = pd.DataFrame({"sex": ["F", "M"], "pay": [Decimal("1.50"), Decimal("2.25")]})
    rows.to_parquet(tmp_path / "t.parquet")
    for source in (rows, tmp_path / "t.parquet"):
        assert table_digest(open_table(source), ["sex", "pay"])[:16] == "04afb253171ebd97"
    table = recorded(tmp_path, "SEX,p,y\n F,no,NA\nM,yes,yes\n", label="y").dataset.table
    assert table_digest(table, table.columns)[:16] == "b7e1a06cdaab256c"


JSON = '{"name": "Okafor", "sex": "F", "pay": 5123}\n{"name": "Li", "sex": "M", "pay": 7}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *((name, JSON, "ends in .jsonl") for name in ("t.json", "t.csv", "t.txt", "t")),
        ("t.json", '[["Okafor", 5123]]', "holds JSON"),
        ("t.jsonl", JSON + '{"name": "Okafor", 5123', "line 3 is not"),
        ("t.jsonl", '["Okafor", 5123]', "line 1 is not"),
        ("t.csv", "Okafor,F,5123\nLi,M,7\n", "no header with 'sex', 'p'"),
        ("t.csv", "Okafor,F,yes\nLi,M,no\n", "no header with"),
        ("t.csv", "Okafor,5123,5123\nLi,6,7\n", "no header with"),
        ("t.csv", "Okafor,F,unknown\nLi,F,7\n", "no header with"),
        ("t.csv", "Okafor,p,5123\nLi,p,7\n", "no header with 'sex'"),
        ("t.csv", "sex;p;pay\nF;no;7\nM;yes;5.123\n", "line 3, column 'pay'"),
        ("t.csv", "sex,p\nF,no\nOkafor,5123,yes\n", "line 3 has 3 cells"),
    ],
)
def test_no_error_quotes_a_row(tmp_path, name, content, message):
    with pytest.raises(FairgateError, match=message) as caught:
        recorded(tmp_path, content, name)
    shown = "".join(traceback.format_exception(caught.value)).replace(str(tmp_path), "")
    assert not any(value in shown for value in ("Okafor", "5123", "5.123"))


def test_a_real_header_is_listed_when_a_name_is_misspelt(tmp_path):
    with pytest.raises(FairgateError, match="Did you mean 'gender'"):
        recorded(tmp_path, "gender,hired\nF,1\nM,0\n", protected="gendr")


def test_stray_text_is_quoted_only_if_many_rows_share_it():
    rows = pd.DataFrame({"pay": ["1"] * 30 + ["Okafor"], "debt": ["1"] * 21 + ["unknown"] * 10})
    assert stray_text(rows.set_axis([f"person {n}" for n in range(31)])) == (
        " 'pay' is text because of cells such as the one in row 30, counting from 0."
        " 'debt' is text because of cells such as 'unknown'."
    )
