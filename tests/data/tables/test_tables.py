import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.data import tables
from tests.helpers import audit_of
from tests.metrics.test_properties import BinaryLabelDataset

ROWS = pd.DataFrame({"g": ["NA", "NA", "None", "None", None], "x": [1.5, 0.5, 2.5, 3.5, 2.5]})


def saved(name, save):
    def write(folder):
        save(folder / name)
        return folder / name

    return write


@pytest.mark.parametrize(
    "source",
    [
        lambda _: polars.from_pandas(ROWS),
        lambda _: polars.from_pandas(ROWS).lazy(),
        lambda _: polars.from_pandas(ROWS).cast({"g": polars.Categorical}),
        lambda _: pyarrow.Table.from_pandas(ROWS),
        lambda _: ROWS.convert_dtypes(dtype_backend="pyarrow"),
        *(
            saved(f"t.csv{end}", lambda path: ROWS.to_csv(path, index=False))
            for end in ("", ".gz", ".bz2", ".xz", ".zip")
        ),
        saved("t.TSV.gz", lambda path: ROWS.to_csv(path, index=False, sep="\t")),
        saved("t.parquet", ROWS.to_parquet),
        saved("t.parquet", ROWS.set_axis(list("vwxyz")).astype({"g": "category"}).to_parquet),
    ],
)
def test_every_kind_of_table(tmp_path, monkeypatch, source):
    monkeypatch.setattr(tables.Table, "ROWS_PER_CHUNK", 2)
    audit = audit_of(
        lambda rows: (rows.x > 1) & ((rows.x < 3) | rows.g.isin(["None"])), source(tmp_path)
    )
    assert audit.features == ["g", "x"]
    assert audit.spd().groups.rate.to_dict() == {"NA": 0.5, "None": 1, "(missing)": 1}
    assert audit.cds() == 0.2
    assert audit.profile().attributes["x"] == 0.25


@pytest.mark.parametrize(
    "values",
    [
        pd.to_datetime(["2020-01-01", "2021-01-01"]),
        pd.to_timedelta([1, 2], "D"),
        pd.cut([1, 9], [0, 5, 10]),
        pd.period_range("2020", periods=2, freq="Y"),
        pd.arrays.SparseArray([0, 1]),
    ],
)
def test_unusual_column_types(values):
    rows = pd.DataFrame(
        {"g": pd.Series(values).iloc[[0, 0, 1, 1]], "h": pd.Series(values).iloc[[0, 1, 1, 1]].array}
    )
    audit = audit_of(lambda r: np.asarray(r.g == values[1]) & np.asarray(r.h == values[1]), rows)
    assert (audit.spd().value, audit.cds().value, audit.profile().attributes["h"]) == (1, 0.75, 0.5)


def test_an_aif360_dataset():
    rows = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0, 1, 1, 1], "y": [0, 1, 1, 0]})
    dataset = BinaryLabelDataset(df=rows, label_names=["y"], protected_attribute_names=["g"])
    audit = audit_of(lambda rows: rows.x, dataset, label="y")
    assert (audit.spd().value, audit.accuracy().value) == (0.5, 0.75)


def test_later_edits_to_the_frame_do_not_reach_the_audit():
    rows = pd.DataFrame({"g": [0, 0, 1, 1], "p": [0, 0, 1, 1]})
    audit = Audit.from_predictions(rows, prediction="p", protected="g", favorable=1)
    rows.loc[0, "p"] = 1
    assert audit.spd() == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [(np.zeros((2, 2)), "named columns"), (pd.concat([ROWS, ROWS], axis=1), "two columns named")],
)
def test_what_is_not_a_table(source, message):
    with pytest.raises(FairgateError, match=message):
        audit_of(len, source)
