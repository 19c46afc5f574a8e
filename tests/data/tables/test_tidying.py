"""A table records how it differs from what plain pandas reads from the same file."""

import io

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate.data.tables import Tidying, open_table
from pytest_fairgate.data.tables.tidying import MISSING_TO_PANDAS


def opened(tmp_path, content, expected=("sex",)):
    (tmp_path / "t.csv").write_text(content)
    return open_table(tmp_path / "t.csv", expected)


def as_written(table):
    rows = table.read()
    for one in table.tidyings:
        if one.kind not in ("name", "text"):  # pandas keeps text only when told to
            rows[one.column] = rows[one.column].astype(object).replace(one.as_written)
    names = {one.column: one.as_written[one.column] for one in table.tidyings if one.kind == "name"}
    return rows.rename(columns=names)


def test_a_clean_file_or_a_frame_has_none(tmp_path):
    table = opened(tmp_path, 'sex,pay,note\nF, 1,"a, b"\nM,NA,\n')
    assert table.tidyings == [Tidying("pay", "text", {1: "1"})]
    assert not open_table(table.read()).tidyings


def test_each_kind(tmp_path):
    table = opened(tmp_path, "area, SEX\nNA, Male\nEU, Male\nEU,Male \nEU,Female\n")
    assert table.tidyings == [
        Tidying("sex", "name", {"sex": " SEX"}),
        Tidying("area", "missing", {"NA": np.nan}),
        Tidying("sex", "padding", {"Male": " Male"}),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "age, sex, job\n30, Male, NA\n40, Female, ?\n50, Male, \n",
        " sex ,job\n Male ,None\n Female ,null\n Male ,cook\n",
        'age, "sex"\n30, "Male"\n40, "Female"\n',
        "Sex,member\nF, True\nM, False\n",
    ],
)
def test_undoing_them_gives_what_pandas_reads(tmp_path, content):
    table = opened(tmp_path, content)
    plain = pd.read_csv(io.StringIO(content))
    assert as_written(table).fillna(-1).to_dict() == plain.astype(object).fillna(-1).to_dict()


def test_a_padded_quote_may_hold_the_separator(tmp_path):
    table = opened(tmp_path, 'sex, job\nF, "cook, head"\nM, clerk\n')
    assert table.read().job.tolist() == ["cook, head", "clerk"]


def test_the_words_that_pandas_reads_as_missing():
    assert pd.io.parsers.readers.STR_NA_VALUES - {""} == MISSING_TO_PANDAS
