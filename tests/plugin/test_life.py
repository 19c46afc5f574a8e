"""A gate's whole life in a real git repository."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from pytest_fairgate.cli import main
from tests.plugin.judging.test_waivers import waiver


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "parallel"])
def test_init_fail_waive_update_regress_fix_prune(project, workers):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    def commit(message):
        git("add", ".")
        git("commit", "-m", message)

    def gate(*arguments):
        return project.run(*workers, *arguments, subprocess=bool(workers))

    def approve_from(women, men):
        project.write(
            "model.py",
            f"def decide(rows): return (rows.score >= rows.sex.map(dict(F={women}, M={men}))) * 1",
        )

    def edit(old, new):
        text = (project.path / "pyproject.toml").read_text()
        assert old in text
        project.write("pyproject.toml", text.replace(old, new))

    def baseline():
        entries = json.loads((project.path / "fairgate-baseline.json").read_text())["entries"]
        return {entry["metric"]: entry["value"] for entry in entries}

    git("init")
    project.write(".gitignore", ".cache\n.config\nout\nstdout\nstderr\nrunpytest-*")
    pd.DataFrame({"sex": ["F", "M"] * 100, "score": [n // 2 for n in range(200)]}).to_csv(
        "loan.csv", index=False
    )
    approve_from(women=70, men=40)
    command = [sys.executable, "-c", "from pytest_fairgate.cli import main; exit(main())"]
    subprocess.run([*command, "init", "loan.csv", "model:decide", "--favorable", "1"], check=True)
    commit("Add the gate")
    gate().assert_outcomes(failed=2)

    edit("max_cds = 0.05}", "max_cds = 1, max_regression = 0.02}" + waiver())
    gate().assert_outcomes(passed=2, failed=2)
    assert gate("--fairgate-update").ret == 0
    assert baseline() == {"spd": 0.3, "cds": 0.3}
    commit("Waive, and record the baseline")
    assert gate("--fairgate-update", "--fairgate-report=out/before").ret == 0
    assert git("status", "--porcelain") == ""
    provenance = json.loads((project.path / "out/before/report.json").read_text())["provenance"]
    assert (provenance["commit"], provenance["uncommitted_changes"]) == (
        git("rev-parse", "HEAD"),
        False,
    )

    approve_from(women=75, men=40)
    result = gate()
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(
        ["*SPD by sex is 0.350*worsening is 0.050, over the limit of 0.020"]
    )

    approve_from(women=45, men=40)
    edit(waiver(), "")
    edit("max_cds = 1, ", "")
    assert gate("--fairgate-update").ret == 0
    assert baseline() == {"spd": 0.05, "cds": 0.3}
    assert gate("--fairgate-prune").ret == 0
    assert baseline() == {"spd": 0.05}
    commit("Fix the model")

    assert gate("--fairgate-report=out/after").ret == 0
    assert main(["report", "out/before", "out/after", "--output", "out/merged"]) == 2
