"""What an engine counts gives the same audit as the same rows in pandas."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pytest_fairgate import Protected
from pytest_fairgate.data.counted.dataset import CountedDataset
from tests.data.engines.cases import (
    BLOCK,
    RATES,
    assert_alike,
    audit_of,
    decisions,
    options_for,
    said,
)

# Nothing here may collect the rows.
pytestmark = pytest.mark.filterwarnings("error:.*will be collected")


@pytest.mark.parametrize("seed", range(16))
def test_any_mix_of_options(engine, seed):
    rows, options = decisions(seed, gaps=seed % 2 == 1), options_for(seed)
    counted, plain = audit_of(engine(rows), **options), audit_of(rows.to_pandas(), **options)
    assert isinstance(counted.dataset, CountedDataset)
    assert repr(counted) == repr(plain)
    for metric in RATES:
        for names in [()] if metric in ("accuracy", "gds") else [(plain.protected[1],)]:
            found, expected = (
                said(lambda: one.measure(metric, *names))  # noqa: B023
                for one in (counted, plain)
            )
            assert_alike(found, expected)
            if options["weight"] != "w" and "adjust_for" not in options:
                assert getattr(found, "exact", None) == getattr(expected, "exact", None)


def test_a_hand_worked_case(engine):
    rows = pa.table({"sex": ["a", "a", "b"], "p": [1, 0, 1], "w": [0.3, 0.1, 0.2]})
    assert audit_of(engine(rows), weight="w").spd().exact == Fraction(1, 4)


def test_large_cells_keep_the_spread_of_their_weights(engine):
    rows = decisions(0, 20_000)
    counted, plain = (audit_of(one, weight="w").spd() for one in (engine(rows), rows.to_pandas()))
    assert_alike(counted, plain)
    assert np.ptp(counted.interval) > 1.4 * np.ptp(audit_of(engine(rows)).spd().interval)


def test_decimals_categories_and_names_as_people_write_them(engine):
    rows = pa.table(
        {
            "Sex": pa.array(["F", "M"] * 4).dictionary_encode(),
            "band": [Decimal("0.5")] * 4 + [Decimal("1.5")] * 4,
            "was.approved": [True, True, False, True, False, False, False, True],
            "rows": [1.0, 2.0] * 4,
        }
    )
    options = {"protected": ["sex", "band"], "prediction": "was.approved", "weight": "rows"}
    assert_alike(*(audit_of(one, **options).gds() for one in (engine(rows), rows.to_pandas())))


def test_scores_in_half_precision(polars):
    rows = pa.table({"sex": ["a", "a", "b", "b"], "score": np.float16([0.4, 0.4, 0.4, 0.1])})
    assert audit_of(polars(rows), score="score", threshold=0.4).spd().value == 0.5


@pytest.mark.usefixtures("dask")
def test_dask_with_arrow_types():
    rows = decisions(0).to_pandas(types_mapper=pd.ArrowDtype)
    tables = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3), rows
    assert_alike(*(audit_of(one, prediction="word", favorable="yes").spd() for one in tables))


def spoilt(name, value, every=3):
    rows = decisions(1, 900)
    cells = [value if at % every == 0 else one for at, one in enumerate(rows[name].to_pylist())]
    return rows.drop_columns(name).append_column(name, pa.array(cells))


FAULTS = {
    "null decisions": (spoilt("p", None), {}, "300 rows"),
    "NaN scores": (spoilt("score", np.nan), {"score": "score", "threshold": 0.5}, "300 rows"),
    "infinite scores": (spoilt("score", np.inf), {"score": "score", "threshold": 0.5}, "300 rows"),
    "null labels": (spoilt("y", None), {"label": "y"}, "300 rows"),
    "negative weights": (spoilt("w", -1.0), {"weight": "w"}, "300 rows"),
    "NaN weights": (spoilt("w", np.nan), {"weight": "w"}, "300 rows"),
    "infinite weights": (spoilt("w", np.inf), {"weight": "w", "count": "n"}, "300 rows"),
    "no weight": (spoilt("w", 0.0, 1), {"weight": "w"}, "0 in every row"),
    "null counts": (spoilt("n", None), {"count": "n"}, "300 rows"),
    "half people": (spoilt("n", 0.5), {"count": "n", "weight": "w"}, "300 rows"),
    "one-hot": (spoilt("north", 2.0), {"protected": Protected("r", one_hot=BLOCK)}, "300 rows"),
    "twins": (spoilt("sex", "m"), {}, "spelt in different ways"),
    "continuous": (decisions(1), {"protected": "w"}, "cuts"),
    "a rare class": (
        spoilt("word", "see note", 200),
        {"prediction": "word", "favorable": "yes", "classes": ["no", "maybe", "yes"]},
        "other values in 5 rows",
    ),
    "a wrong name": (decisions(1), {"label": "yy"}, "Did you mean"),
    "no rows": (decisions(1).slice(0, 0), {"weight": "w"}, "no rows"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_errors_count_the_rows(engine, fault):
    rows, options, words = FAULTS[fault]
    found, expected = (
        said(lambda table=table: audit_of(table, **options).equal_opportunity())
        for table in (engine(rows), rows.to_pandas())
    )
    assert found == expected
    assert words in found


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (spoilt("p", 1, 1), {}, "constant"),
        (decisions(1), {"score": "w", "threshold": 14}, "nearly constant"),
        (
            decisions(1),
            {"score": "score", "threshold": 0.5, "label": "y", "classes": [1, 0]},
            "chance",
        ),
    ],
)
def test_guards(engine, rows, options, words):
    found, expected = (audit_of(one, **options).spd() for one in (engine(rows), rows.to_pandas()))
    assert_alike(found, expected)
    assert words in found.reason


def test_a_rare_stratum_is_not_named_and_has_no_row_number(engine):
    rows = spoilt("product", "Ann's boat", 1_000)
    reason = audit_of(engine(rows), within="product").spd().reason
    assert reason.startswith("for rare product no. 1, there is only one group")
