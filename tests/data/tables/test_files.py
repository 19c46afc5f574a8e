"""Excel, JSON Lines, Feather and Parquet, each written by its own library."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow
import pytest
from pyarrow import parquet

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.data.tables import ParquetTable, Table, Tidying, open_table
from tests.helpers import audit_of, linear

ROWS = pd.DataFrame(
    {
        "id": range(6),
        "sex": ["F", "M", "F", "M", "F", "M"],
        "pay": [0.25, 1.234, 3.0, np.nan, 5.5, 6.0],
        "member": [True, False, False, True, True, True],
    }
)
WRITERS = {
    "t.xlsx": lambda path: ROWS.to_excel(path, index=False),
    "t.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "t.jsonl.gz": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "t.NDJSON": lambda path: polars.from_pandas(ROWS).write_ndjson(path),
    "t.feather": ROWS.to_feather,
    "t.arrow": lambda path: polars.from_pandas(ROWS).write_ipc(path),
    "t.parquet.gzip": lambda path: ROWS.to_parquet(path, compression="gzip"),
    "by sex": lambda path: ROWS.to_parquet(path, partition_cols=["sex"]),
    "t.parquet": lambda path: ROWS.to_parquet(path, partition_cols=["member", "pay"]),
    "polars": lambda path: polars.from_pandas(ROWS).write_parquet(path, partition_by=["id", "sex"]),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(Table, "ROWS_PER_CHUNK", 4)


def in_chunks(table, columns):
    spans, chunks = zip(*table.chunks(columns), strict=True)
    assert [at for span in spans for at in range(len(table))[span]] == list(range(len(table)))
    assert max(map(len, chunks)) <= 4
    return pd.concat(chunks)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_rows_that_were_written(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = open_table(tmp_path / name, ["sex"])
    pd.testing.assert_frame_equal(table.read().sort_values("id", ignore_index=True), ROWS)
    pd.testing.assert_frame_equal(in_chunks(table, ["pay", "id"]), table.read(["pay", "id"]))
    audit = audit_of(lambda rows: rows.member, tmp_path / name, protected="SEX")
    assert audit.spd().groups.rate.to_dict() == pytest.approx({"F": 2 / 3, "M": 2 / 3})
    assert Tidying("SEX", "name", {"SEX": "sex"}) in audit.dataset.table.tidyings


@pytest.mark.parametrize(
    "values",
    [
        ["01", "02"],
        ["1", "2"],
        ["a/b", "c=d e"],
        [1, 2],
        [0.5, np.nan],
        ["a", None],
        pd.array([1, None], dtype="Int64"),
        pd.to_datetime(["2020-01-01", "2021-06-01"]),
        [datetime.date(2020, 1, 1), datetime.date(2021, 6, 1)],
    ],
)
def test_a_partition_column_keeps_its_type_and_place(tmp_path, values):
    rows = pd.DataFrame({"key": values, "x": [1, 2]})
    rows.to_parquet(tmp_path, partition_cols=["key"])
    table = open_table(tmp_path)
    assert isinstance(table, ParquetTable)
    pd.testing.assert_frame_equal(table.read().sort_values("x", ignore_index=True), rows)


def test_a_folder_whose_files_spell_a_column_in_two_ways(tmp_path):
    ROWS.to_parquet(tmp_path / "a.parquet")
    ROWS.rename(columns={"sex": "Sex"}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(FairgateError, match="'sex' and others 'Sex'"):
        open_table(tmp_path)


def test_a_folder_that_pandas_did_not_write(tmp_path):
    rows = {"x": [1, 2], "n": [7, 8], "b": [True, False], "f": [0.5, 2.0], "zip": ["007", "100"]}
    parquet.write_to_dataset(pyarrow.table(rows), tmp_path, partition_cols=["n", "b", "f", "zip"])
    (tmp_path / "_SUCCESS").touch()
    pd.testing.assert_frame_equal(open_table(tmp_path).read(), pd.DataFrame(rows))


def test_a_column_that_the_first_file_lacks_or_leaves_empty_is_kept(tmp_path):
    parquet.write_table(pyarrow.table({"a": [None]}), tmp_path / "0.parquet")
    parquet.write_table(pyarrow.table({"a": ["x"], "b": [1.0]}), tmp_path / "1.parquet")
    assert open_table(tmp_path).read().count().to_dict() == {"a": 1, "b": 1}


def test_a_partitioned_folder_has_a_stored_index_and_never_a_wrong_one(tmp_path):
    ROWS.set_index("id").to_parquet(tmp_path / "kept", partition_cols=["sex"], index=True)
    assert in_chunks(open_table(tmp_path / "kept"), ["sex"]).sex.to_dict() == ROWS.sex.to_dict()
    ROWS.rename_axis("n").to_parquet(tmp_path / "lost", partition_cols=["sex"])
    assert "n" not in open_table(tmp_path / "lost", ["n"]).columns


@pytest.mark.parametrize("rows", [ROWS.iloc[1:], ROWS.iloc[::-1], ROWS.iloc[[5, 0, 3, 2, 1]]])
def test_parquet_keeps_its_index(tmp_path, rows):
    rows.to_parquet(tmp_path / "t.parquet")
    table = open_table(tmp_path / "t.parquet")
    assert list(table.read(["sex"]).index) == list(rows.index)
    assert list(in_chunks(table, ["sex"]).index) == list(rows.index)
    by_index = ROWS.sex == "M"
    audit = audit_of(lambda given: by_index[given.index], table, protected="sex", features=["id"])
    assert audit.spd() == 1


@pytest.mark.parametrize("index", ["sex", ["id", "sex"]])
@pytest.mark.parametrize("stored", [False, True])
def test_a_named_index_level_is_a_column_when_the_audit_names_it(tmp_path, index, stored):
    source = rows = ROWS.set_index(index)
    if stored:
        rows.to_parquet(source := tmp_path / "t.parquet")
    assert "sex" not in open_table(source).columns
    for name in ("sex", "Sex"):
        read = in_chunks(open_table(source, [name]), [name, "pay"])
        assert (list(read), list(read[name])) == ([name, "pay"], list(ROWS.sex))
        assert read.index.equals(rows.index)
    audit = Audit.from_predictions(source, prediction="member", protected="sex", favorable=True)
    assert audit.spd() == 0


@pytest.mark.parametrize("kind", ["objects", "arrow", "polars", "parquet", "feather"])
def test_decimals_are_numbers(tmp_path, kind):
    rows = pd.DataFrame(
        {
            "age": [Decimal(n) for n in (20, 25, 50, 60)],
            "score": [Decimal(text) for text in ("0.10", "0.70", "0.70", "0.90")],
            "debt": [Decimal("1.5"), None, None, None],
        }
    )
    rows.to_parquet(tmp_path / "t.parquet")
    rows.to_feather(tmp_path / "t.feather")
    source = {
        "objects": rows,
        "arrow": pd.read_parquet(tmp_path / "t.parquet", dtype_backend="pyarrow"),
        "polars": polars.read_parquet(tmp_path / "t.parquet"),
    }.get(kind, tmp_path / f"t.{kind}")
    assert list(open_table(source).read().dtypes) == [np.int64, float, float]
    age = Protected("age", cuts=[30])
    scored = Audit.from_predictions(
        source, score="score", threshold=0.7, protected=age, favorable=1
    )
    assert scored.spd() == 0.5
    audit = audit_of(linear([[1]], [-0.5]), source, protected=age, features=["score"])
    assert audit.spd() == 0.5


def test_json_lines_with_numbers_in_quotes_and_old_line_ends(tmp_path):
    lines = '{"a": "1", "b": 0.5, "zip": "007", "c": "NA"}\r{"a": "2", "b": "n/a", "zip": "100"}\r'
    (tmp_path / "t.jsonl").write_bytes(lines.encode())
    expected = {"a": [1, 2], "b": [0.5, np.nan], "zip": ["007", "100"], "c": ["NA", np.nan]}
    pd.testing.assert_frame_equal(open_table(tmp_path / "t.jsonl").read(), pd.DataFrame(expected))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "t.xlsx")
    return path / "t.xlsx"


def test_a_sheet_as_people_lay_it_out(tmp_path):
    day = datetime.datetime(2020, 1, 2)
    header = [None, "Sex ", "pay", "area", "since", "debt"]
    people = [
        [None, "Hiring, 2020"],
        [],
        header,
        [None, " F", 1.234, "NA", day, "0,5"],
        [],
        header,
        [None, " M", "N/A", "EU", None, "2"],
    ]
    path = workbook(tmp_path, Notes=[["About", "this file"], ["sex", "F or M"]], People=people)
    table = open_table(path, ["sex", "pay"])
    expected = {
        "sex": ["F", "M"],
        "pay": [1.234, np.nan],
        "area": ["NA", "EU"],
        "since": [day, None],
        "debt": [0.5, 2],
    }
    pd.testing.assert_frame_equal(table.read(), pd.DataFrame(expected))
    assert [one for one in table.tidyings if one.kind != "text"] == [
        Tidying("sex", "name", {"sex": "Sex "}),
        Tidying("sex", "padding", {"F": " F", "M": " M"}),
        Tidying("area", "missing", {"NA": np.nan}),
    ]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        (dict.fromkeys(["Train", "Test"], (["sex", "x"], ["F", 1])), "sheets 'Train', 'Test'"),
        ({"A": [["sex", "x", "y"], ["F", 1, 1], ["Total", None, 1]]}, "holds totals"),
        ({"A": [["Ann", 1], ["Bob", 2]]}, "no header with 'sex'"),
        ({}, "no header and no rows"),
    ],
)
def test_a_workbook_that_is_unclear(tmp_path, sheets, message):
    with pytest.raises(FairgateError, match=message):
        open_table(workbook(tmp_path, **sheets), ["sex"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.xlsx", "not a readable Excel"),
        ("t.feather", "not a readable Feather"),
        ("t.parquet", "not a readable Parquet"),
        ("t.jsonl", "line 1 is not one whole JSON object"),
        ("folder/t.csv", "not a readable folder of Parquet files"),
        ("folder/_delta_log", "Delta table"),
        ("folder/_SUCCESS", "holds no Parquet files"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(tmp_path, name, message):
    (tmp_path / "folder").mkdir()
    (tmp_path / name).write_text("sex,pay\nF,1\n")
    with pytest.raises(FairgateError, match=message):
        open_table(tmp_path / name.partition("/")[0])


@pytest.mark.parametrize("place", [{}, {"startrow": 2, "startcol": 1}])
def test_a_cell_that_is_merged_down_a_column_holds_for_each_of_its_rows(tmp_path, place):
    rows = pd.DataFrame({"g": list("aaabb"), "id": range(5), "p": [1, 0, 0, 1, 1]})
    rows.set_index(["g", "id"]).to_excel(tmp_path / "rows.xlsx", **place)  # which merges g
    read = open_table(tmp_path / "rows.xlsx", ["g", "p"]).read()
    assert read.to_dict("list") == rows.to_dict("list")
