"""Train the network, see a gate fail, try the mitigations, and gate the winner.

It runs in one process, so that the network is trained once, and exits 0 only if all that happens.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
import tomlkit

from pytest_fairgate.cli import main as fairgate

HERE = Path(__file__).resolve().parent
REPORT = HERE / "fairgate-report"


def step(title, command):
    print(f"\n{title}\n$ {command}\n", flush=True)


def a_gate_fails():
    step(
        "1. Train on Adult and run the gates. One is meant to fail.", "pytest --fairgate-report=..."
    )
    status = pytest.main(["-v", "-rN", f"--fairgate-report={REPORT}", "--fairgate-profile=failed"])
    if status != pytest.ExitCode.TESTS_FAILED:
        return False
    checks = json.loads((REPORT / "report.json").read_text())["checks"]
    failed = [check for check in checks if check["status"] != "passed"]
    found = [(check["metric"], check["attributes"], bool(check["profile_id"])) for check in failed]
    return len(checks) == 7 and found == [("spd", ["sex"], True)]


def a_trial_finds_a_fix(folder):
    step("2. Find the cheapest fix that passes.", "fairgate trial income --save fair.joblib")
    return fairgate(["trial", "income", "--save", str(folder / "fair.joblib")]) == 0


def the_fix_passes(folder):
    step("3. Change only the model file, a plain torch module, and gate it.", "pytest")
    project = tomlkit.parse((HERE / "pyproject.toml").read_text())
    audit = project["tool"]["fairgate"]["audits"]["income"]
    audit.update(model="fair.joblib", trusted=True)
    (folder / "pyproject.toml").write_text(tomlkit.dumps(project))
    return pytest.main(["-q", str(folder)]) == 0


def main():
    os.chdir(HERE)
    with tempfile.TemporaryDirectory() as name:
        if not (a_gate_fails() and a_trial_finds_a_fix(Path(name)) and the_fix_passes(Path(name))):
            return "\nThe demo went wrong at the step above."
    print(f"\nAs expected. The first run's report is {REPORT / 'report.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
