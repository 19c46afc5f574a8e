"""Recorded decisions in DuckDB and Spark, against each engine's own group-by.

    python -m benchmarks.engines [share of the full size]

Each engine makes its rows and stores them as Parquet, and is then timed in a fresh process.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import Row, medians_in_turn

COLUMNS = """
    id,
    CASE WHEN abs(hash(id, 1)) % 2 = 0 THEN 'F' ELSE 'M' END AS sex,
    concat('race ', abs(hash(id, 2)) % 5) AS race,
    CAST(abs(hash(id, 3)) % 100 < 40 AS INTEGER) AS label,
    CAST(abs(hash(id, 3)) % 100 + abs(hash(id, 4)) % 40 + abs(hash(id, 1)) % 2 * 5 < 60 AS INTEGER)
        AS decision
"""
KEYS = ["sex", "race", "label", "decision"]


def duckdb_rows(path, rows):
    import duckdb

    duckdb.sql(f"SELECT {COLUMNS} FROM range({rows}) AS t(id)").write_parquet(path)


def duckdb_table(path):
    import duckdb

    table = duckdb.read_parquet(path)
    return table, lambda: table.aggregate(f"{', '.join(KEYS)}, count(*)").fetchall()


def spark_session():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    return SparkSession.builder.master("local[*]").config(map=quiet).getOrCreate()


def spark_rows(path, rows):
    columns = COLUMNS.replace("hash(", "xxhash64(")
    spark_session().sql(f"SELECT {columns} FROM range({rows})").write.parquet(path)


def spark_table(path):
    table = spark_session().read.parquet(path)
    return table, lambda: table.groupBy(KEYS).count().collect()


def timed(open_table, path):
    """Both times, the difference between the two answers, and this process's peak in GB."""
    from pytest_fairgate import Audit

    table, group_by = open_table(path)

    def gates():
        audit = Audit.from_predictions(
            table, prediction="decision", label="label", protected=["sex", "race"], favorable=1
        )
        return [audit.spd("sex").value, audit.gds().value, audit.equalized_odds("race").value]

    cells = group_by()
    rates = [
        sum(n * decision for one, _, _, decision, n in cells if one == sex)
        / sum(n for one, *_, n in cells if one == sex)
        for sex in "FM"
    ]
    difference = abs(gates()[0] - abs(rates[0] - rates[1]))
    own, ours = medians_in_turn([group_by, gates], 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return own, ours, difference, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def apart(job, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def engines(share=1.0):
    for name, full, write, open_table in (
        ("DuckDB", 100_000_000, duckdb_rows, duckdb_table),
        ("Spark", 10_000_000, spark_rows, spark_table),
    ):
        rows = int(full * share)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/decisions.parquet"
            apart(write, path, rows)
            own, ours, difference, peak = apart(timed, open_table, path)
        work = f"Three gates on {rows:,} decisions in {name}"
        detail = f"{ours:.2f} s; the engine's own group-by takes {own:.2f} s"
        yield Row(work, ours / own, at_most=1.5, detail=detail, difference=difference)
        yield Row(f"{work}: memory of our process", peak, at_most=1, unit=" GB")


if __name__ == "__main__":
    for row in engines(*map(float, sys.argv[1:])):
        print(row, flush=True)
