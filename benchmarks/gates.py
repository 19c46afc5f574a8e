"""Gates through Python, pytest and the command; and whole processes' time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow
import torch
from fairlearn import metrics
from pyarrow import parquet

from benchmarks import cases
from benchmarks.timing import Row, median_seconds, medians_in_turn
from pytest_fairgate import Audit

LOADING = """
import pandas as pd, torch
seen = []
def model():
    network = torch.load("model.pt", weights_only=False)
    network.register_forward_hook(lambda module, inputs, output: seen.append(len(output)))
    return network
def rows(): return pd.read_pickle("rows.pkl")
def audit(data, **options):
    from pytest_fairgate import Audit
    return Audit(model(), data, protected=["sex", "race"], favorable=1, **options)
"""
PREDICTING = """
import loading, torch
with torch.no_grad():
    loading.model()(torch.tensor(loading.rows().drop(columns="rich").to_numpy())).argmax(dim=1)
"""
TWENTY_GATES = """
[tool.pytest.ini_options]
[tool.fairgate.audits.income]
model = "loading:model"
data = "loading:rows"
label = "rich"
favorable = 1
protected = ["sex", "race", { name = "age", cuts = [0] }]
[tool.fairgate.audits.income.limits]
max_spd = 1
max_gds = 1
max_cds = { sex = 1, race = 1 }
min_impact_ratio = 0
max_equal_opportunity = 1
max_equalized_odds = 1
min_accuracy = 0.5
"""
FOUR_MORE_GATES = """
import loading, pytest
@pytest.mark.parametrize("names", [["sex"], ["race"], ["sex", "race"], ["race", "sex"]])
def test_cds(fairgate, names): assert fairgate.cds(*names) <= 1
def teardown_module(): open("seen", "w").write(str(sum(loading.seen)))
"""
# Only the plugin under test is loaded, whatever else is installed.
PYTEST = ["-m", "pytest", "-q"]
PLUGIN = ["-p", "pytest_fairgate.plugin.hooks"]


@contextmanager
def project():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows, rich = cases.adult()
        torch.save(cases.paper_network(), folder / "model.pt")
        rows.assign(rich=rich.numpy() * 1).to_pickle(folder / "rows.pkl")
        (folder / "loading.py").write_text(LOADING)
        yield folder


def start(folder, *arguments):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def finish(process):
    output = process.communicate()[0]
    if process.returncode:
        raise RuntimeError(f"{process.args} failed:\n{output}")
    return output


def run(folder, *arguments):
    return finish(start(folder, *arguments))


def peak_gigabytes(folder, code):
    # Unlike getrusage's figure, this one does not inherit the parent's peak.
    status = run(folder, "-c", f"import loading; {code}; print(open('/proc/self/status').read())")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def group_metrics(rows):
    audit = Audit.from_predictions(
        rows, prediction="decision", label="label", protected=["sex", "race"], favorable=1
    )
    return [audit.gds(), audit.impact_ratio(), audit.equal_opportunity(), audit.equalized_odds()]


def metric_frame():
    rows = cases.decisions(300_000)
    rates = [metrics.selection_rate, metrics.true_positive_rate, metrics.false_positive_rate]

    def theirs():
        frame = metrics.MetricFrame(
            metrics={rate.__name__: rate for rate in rates},
            y_true=rows["label"],
            y_pred=rows["decision"],
            sensitive_features=rows[["sex", "race"]],
        )
        return frame.difference(), frame.ratio()

    ours, slow = medians_in_turn([partial(group_metrics, rows), theirs], 3)
    gaps, ratios = theirs()
    expected = [gaps.iloc[0], ratios.iloc[0], gaps.iloc[1], gaps.iloc[1:].max()]
    difference = max(abs(m.value - x) for m, x in zip(group_metrics(rows), expected, strict=True))
    detail = f"{ours * 1000:.0f} ms, MetricFrame {slow:.1f} s"
    yield Row(
        "Group metrics with intervals, 300,000 rows",
        slow / ours,
        at_least=30,
        detail=detail,
        difference=difference,
    )
    large = median_seconds(partial(group_metrics, cases.decisions(3_000_000)))
    yield Row(
        "Group metrics, ten times the rows",
        large / ours,
        at_most=12,
        detail=f"{large * 1000:.0f} ms",
    )


def twenty_gates():
    with project() as folder:
        (folder / "pyproject.toml").write_text(TWENTY_GATES)
        (folder / "test_more.py").write_text(FOUR_MORE_GATES)
        assert "20 passed" in run(folder, *PYTEST, *PLUGIN)
        (folder / "floor.py").write_text(f"def test_it(): exec({PREDICTING!r})")
        commands = [*PYTEST, *PLUGIN], ["-c", PREDICTING], [*PYTEST, "floor.py"]
        gates, script, floor = medians_in_turn([partial(run, folder, *one) for one in commands], 7)
        seen = int((folder / "seen").read_text())
    distinct = len(cases.adult()[0]) * 2 * 5  # each row under each sex and race
    detail = f"{gates:.2f} s, the script as a test {floor:.2f} s, alone {script:.2f} s"
    detail += f"; {seen:,} rows run for {distinct:,} inputs"
    work = "pytest with 20 gates, over a script as one test"
    yield Row(work, gates / floor, at_most=1.2, detail=detail)


def unused():
    with tempfile.TemporaryDirectory() as folder:
        tests = "import pytest\n@pytest.mark.parametrize('n', range(200))\n"
        tests += "def test_it(n): assert n >= 0"
        # `-p` makes pytest search every installed package, so both runs must have one.
        (Path(folder) / "empty.py").write_text("")
        (Path(folder) / "test_it.py").write_text(tests)
        jobs = partial(run, folder, *PYTEST, *PLUGIN), partial(run, folder, *PYTEST, "-p", "empty")
        loaded, absent = medians_in_turn(jobs, 41)
    detail = f"{loaded * 1000:.0f} ms, {absent * 1000:.0f} ms without"
    yield Row("pytest that does not use the plugin", loaded / absent, at_most=1.02, detail=detail)


def memory():
    with project() as folder:
        peak = peak_gigabytes(folder, "loading.audit(loading.rows(), label='rich').profile('sex')")
        yield Row("Peak memory, profile on Adult", peak, at_most=1, unit=" GB")
        million = cases.many_adults(1_000_000)
        million.to_parquet(folder / "million.parquet")
        code = "assert not loading.audit('million.parquet').profile('sex').notes"
        yield Row(
            "Peak memory, profile on 1 million rows",
            peak_gigabytes(folder, code),
            at_most=2,
            unit=" GB",
        )
        table = pyarrow.Table.from_pandas(
            million.assign(rich=million["age"] > 0), preserve_index=False
        )
        with parquet.ParquetWriter(folder / "ten.parquet", table.schema) as writer:
            for _ in range(10):
                writer.write_table(table)
        code = "a = loading.audit('ten.parquet', label='rich')"
        code += "; a.spd(), a.gds(), a.cds('sex'), a.equalized_odds(), a.accuracy()"
        yield Row(
            "Peak memory, gates on 10 million rows of Parquet",
            peak_gigabytes(folder, code),
            at_most=2,
            unit=" GB",
        )


def two_at_once():
    # Both wait for the same moment, so that the profiles overlap and not the imports.
    code = """
import loading, sys, time
rows = loading.rows()
loading.audit(rows[:999], label="rich").profile("sex")
time.sleep(float(sys.argv[1]) - time.time())
start = time.perf_counter()
for _ in range(3):
    loading.audit(rows, label="rich").profile("sex")
print((time.perf_counter() - start) / 3)
"""
    with project() as folder:

        def slowest(count):
            moment = str(time.time() + 10)
            processes = [start(folder, "-c", code, moment) for _ in range(count)]
            return max(float(finish(process)) for process in processes)

        one, two = slowest(1), slowest(2)
    yield Row(
        "Two profiles at once, over one alone",
        two / one,
        at_most=2.5,
        detail=f"{two:.2f} s, {one:.2f} s",
    )
