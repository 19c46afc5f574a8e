"""CSV files as people save them."""

import pandas as pd
import pytest

from pytest_fairgate import FairgateError
from pytest_fairgate.data.tables import open_table
from tests.helpers import audit_of, linear

CLEAN = "sex,pay,years,hired\nFemale,1200.5,3,True\nMale,0.125,-4,False\nNA,,10,True\n"
EXPECTED = {
    "sex": ["Female", "Male", "NA"],
    "pay": [1200.5, 0.125, -1],
    "years": [3, -4, 10],
    "hired": [True, False, True],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": CLEAN.replace("1200.5", '"1200,5"').replace("0.125", '"0,125"'),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "European thousands": EUROPEAN.replace("1200", "1.200"),
    "spaced thousands": EUROPEAN.replace("1200", "1\u00a0200"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " ,  ").replace("\n", " \n"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "title": "Hiring, by sex\nExported today\n\n" + CLEAN,
    "padded title": "Hiring;;;\n;;;\n" + EUROPEAN,
    "title that names a column": "sex,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("NA,", "sex,pay,years,hired\nNA,"),
    "words for missing": CLEAN.replace(",,", ",N/A,"),
    "spreadsheet truth values": CLEAN.replace("True", "TRUE").replace("False", "false"),
    "header in capitals": CLEAN.replace("sex", "SEX"),
    "minus sign": CLEAN.replace("-", "−"),
}


def read(tmp_path, content, expected=("sex",)):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_table(tmp_path / "t.csv", expected).read()


@pytest.mark.parametrize("variant", VARIANTS)
def test_gives_the_clean_files_rows(tmp_path, variant):
    rows = read(tmp_path, VARIANTS[variant])
    assert rows.fillna({"pay": -1}).to_dict("list") == EXPECTED
    assert [dtype.kind for dtype in rows.dtypes][1:] == ["f", "i", "b"]


@pytest.mark.parametrize("model", [lambda rows: rows.years > 3, linear([[1]])])
def test_a_stray_cell_among_numbers_is_named(tmp_path, model):
    rows = read(tmp_path, CLEAN.replace("-4", "#DIV/0!"))
    with pytest.raises(
        FairgateError, match="'years' is text because of cells such as the one in row 1,"
    ):
        audit_of(model, rows, protected="sex", features=["years"]).spd()


def test_floats_come_back_to_the_last_digit(tmp_path):
    rows = pd.DataFrame({"sex": "F", "x": [0.1 + 0.2, 1 / 3, 1e-300, 123456789.123456789]})
    assert read(tmp_path, rows.to_csv(index=False)).x.tolist() == rows.x.tolist()


def test_a_doubtful_number_follows_the_rest_of_the_file(tmp_path):
    assert read(tmp_path, "sex;a;b\nF;1.200;0,5\n").a.tolist() == [1200]
    assert read(tmp_path, "sex;a;b\nF;1.200;0.5\n").a.tolist() == [1.2]
    assert read(tmp_path, "sex,a\nF,1.200\n").a.tolist() == [1.2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sex;pay\nF;1,200\n", "line 2, column 'pay' could have"),
        ("sex;pay\nF;1.200\n", "line 2, column 'pay' could have"),
        (CLEAN.replace("1200.5", "1200,5"), "line 2 has 5 cells"),
        (CLEAN + "Male,3", "line 5 has 2 cells"),
        (CLEAN + "Total: 3 rows\n", "line 5 has 1 cell"),
        (CLEAN + "Total,1200.625,9,\n", "last row holds totals"),
        (CLEAN.replace("Female", ",(EUR),-,\nFemale"), "holds units"),
        (CLEAN.replace("years", "pay"), "two columns are named 'pay'"),
        (CLEAN.replace("Male", '"Male'), "Cannot read"),
        (CLEAN.replace("Male", "Mâle").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace(",", " "), "no commas"),
        ("", "no header"),
        ("sex,pay\n", "no rows"),
    ],
)
def test_what_cannot_be_read_safely_is_named(tmp_path, content, message):
    with pytest.raises(FairgateError, match=message):
        read(tmp_path, content)
