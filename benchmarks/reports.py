"""Time all the reports of 50 gates, each with its own profile: `python -m benchmarks.reports`.

The gates run in a pytest process of their own, so every import that reporting needs is counted.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GATES = 50
TARGET = 2.0

# Ten networks of the paper's shape, each with five gates, of which some fail.
_TESTS = """
import numpy as np, pandas as pd, pytest, torch
from pytest_fairgate import Audit

@pytest.fixture(scope="module", params=range(10))
def audit(request):
    chance = np.random.default_rng(request.param)
    rows = pd.DataFrame(chance.normal(size=(1000, 11))).add_prefix("x")
    rows = rows.assign(sex=chance.integers(2, size=1000), race=chance.integers(5, size=1000))
    torch.manual_seed(request.param)
    widths = [13, 64, 32, 16, 8, 4]
    layers = [m for n in zip(widths, widths[1:]) for m in (torch.nn.Linear(*n), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(4, 2))
    inputs = torch.tensor(rows.to_numpy(), dtype=torch.float32)
    labels = torch.tensor((rows.x0 + rows.x1 + rows.sex > 0.5).to_numpy()).long()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(60):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
    name = f"model{request.param}"
    return Audit(model, rows, protected=["sex", "race"], favorable=1, name=name)

@pytest.mark.fairgate(max_spd=0.15, min_impact_ratio=0.7, max_gds=0.4)
def test_fair(audit): ...
"""

# Reporting costs time in two places: each audit's hashes and selection tables, and the run's end.
_STOPWATCH = """
import json, pathlib, time, pytest
from contextlib import contextmanager
from pytest_fairgate.report.build import checks as recording

spent = {"wall": 0, "cpu": 0}

@contextmanager
def timed():
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    spent["wall"] += time.perf_counter() - wall
    spent["cpu"] += time.process_time() - cpu

recording.audit_record = timed()(recording.audit_record)

@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_sessionfinish():
    with timed():
        yield
    pathlib.Path("spent.json").write_text(json.dumps(spent))
"""


def seconds_added(clock="wall"):
    """What writing every report adds to a run, by the "wall" or the "cpu" clock."""
    return _measure()[clock]


def _measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pytest.ini").touch()
        (folder / "test_gates.py").write_text(_TESTS)
        (folder / "conftest.py").write_text(_STOPWATCH)
        host = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "summary.md")}
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--fairgate-report=out"],
            cwd=folder,
            env=os.environ | host,
            capture_output=True,
            text=True,
        )
        written = ("out/report.html", "out/report.md", "out/junit.xml", "summary.md")
        if missing := [file for file in written if not (folder / file).exists()]:
            raise RuntimeError(f"The run did not write {missing}:\n{run.stdout}{run.stderr}")
        report = json.loads((folder / "out/report.json").read_text())
        if not len(report["checks"]) == len(report["profiles"]) == GATES:
            raise RuntimeError(f"The run did not profile {GATES} gates:\n{run.stdout}")
        return json.loads((folder / "spent.json").read_text())


def main():
    spent = _measure()
    print(
        f"all reports for {GATES} gates and {GATES} profiles add {spent['wall']:.2f} s "
        f"({spent['cpu']:.2f} s of CPU; target under {TARGET:g} s)"
    )


if __name__ == "__main__":
    main()
