"""Real engines. Each fixture turns an Arrow table, in which null and NaN differ, into its own."""

import os
import sys

import pandas as pd
import pyarrow as pa
import pytest

# The `engines` environment of tox sets this. Nothing skips there, so nothing passes unrun.
ALL_ENGINES = bool(os.environ.get("FAIRGATE_ALL_ENGINES"))


def require(module, *, slow=False):
    if ALL_ENGINES:
        return __import__(module)
    if slow:
        pytest.skip("Spark and Dask take minutes; run tox -e engines, which needs Java")
    return pytest.importorskip(module)


@pytest.fixture(scope="session")
def polars():
    module = require("polars")
    return lambda rows: module.from_arrow(rows).lazy()


@pytest.fixture(scope="session")
def duckdb():
    with require("duckdb").connect() as connection:
        yield connection.from_arrow


@pytest.fixture(scope="session")
def dask():
    distributed = require("distributed", slow=True)
    import dask.dataframe

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster),
    ):
        yield lambda rows: dask.dataframe.from_pandas(
            rows.to_pandas(types_mapper=_keeping_decimals), npartitions=3
        )


def _keeping_decimals(kind):
    """Dask turns a column of objects into text."""
    return pd.ArrowDtype(kind) if pa.types.is_decimal(kind) else None


@pytest.fixture(scope="session")
def spark():
    require("pyspark", slow=True)
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = (
            SparkSession.builder.master("local[2]")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .getOrCreate()
        )
        yield session.createDataFrame
        session.stop()


@pytest.fixture(params=["polars", "duckdb", "dask", "spark"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["duckdb", "dask", "spark"])
def database(request):
    """An engine whose tables are not expected to fit in memory."""
    return request.getfixturevalue(request.param)
