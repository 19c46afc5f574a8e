"""Files that released versions wrote keep opening. Add one for each format; never edit them."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_fairgate.cli import main
from pytest_fairgate.gate import baseline
from pytest_fairgate.report import record
from tests.conftest import AUDIT_KEYS

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", range(1, baseline.FORMAT_VERSION + 1))
def test_a_stored_baseline_still_gates(project, version):
    shutil.copy(STORED / f"baseline-{version}.json", project.path / "fairgate-baseline.json")
    project.configure("max_spd = { sex = 1 }, max_regression = 0")
    result, report = project.report()
    assert result.ret == 0
    stamp = report["checks"][0]["baseline"].pop("recorded", None)
    assert (stamp is None) == (version == 1)
    assert report["checks"][0]["baseline"] == {"value": 0.4, "worsening": 0, "changed": []}


@pytest.mark.parametrize(
    "name", ["report-1", *(f"lending-report-{n}" for n in range(1, record.FORMAT_VERSION + 1))]
)
def test_a_stored_report_opens_whole(tmp_path, name):
    stored = STORED / f"{name}.json"
    assert main(["report", str(stored), "--output", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "report.json").read_text()) == json.loads(stored.read_text())
    assert "retraining is planned" in (tmp_path / "report.html").read_text()


@pytest.fixture
def lending(project):
    """The project that wrote the files named after it, with its baseline."""
    shutil.copy(STORED / "lending.py", project.path)
    shutil.copy(STORED / "holdout.csv", project.path)
    shutil.copy(STORED / "lending.toml", project.path / "pyproject.toml")
    shutil.copy(STORED / "lending-baseline-1.json", project.path / "fairgate-baseline.json")
    return project


def test_every_metric_of_a_stored_baseline_is_as_it_was(lending):
    _, report = lending.report("--fairgate-profile=never")
    stored = json.loads((STORED / "lending-report-1.json").read_text(encoding="utf-8"))
    before, now = ({one["test"]: one for one in run["checks"]} for run in (stored, report))
    assert now.keys() == before.keys()
    for test, check in now.items():
        assert check["status"] == before[test]["status"], test
        assert check["baseline"]["worsening"] == pytest.approx(0, abs=1e-6), test
        assert check["baseline"]["changed"] == [], test


def test_an_update_makes_a_stored_baseline_watch_the_settings(project):
    shutil.copy(STORED / "baseline-1.json", project.path / "fairgate-baseline.json")
    limits = "max_spd = { sex = 1 }, max_regression = 0"
    project.configure(limits)
    project.run("--fairgate-update").stdout.fnmatch_lines(["*0 added, 0 changed and 0 removed*"])
    assert "recorded" not in (project.path / "fairgate-baseline.json").read_text()  # still unknown
    project.configure(limits, AUDIT_KEYS + "min_group_size = 2")
    assert project.report()[1]["checks"][0]["baseline"]["changed"] == ["min_group_size"]
