"""Every example project passes, run as a user would run it. `tox -e demo` runs the Adult one."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_fairgate.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_in_copy(name, folder, *arguments):
    shutil.copytree(EXAMPLES / name, folder / name)
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder / name, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def not_on_github(monkeypatch):
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("pipeline", "3 passed"),
        ("images", "2 passed"),
        ("text", "1 waived"),
        ("hiring", "5 passed"),
        ("costs", "6 passed"),
    ],
)
def test_example(tmp_path, name, verdicts):
    done = run_in_copy(name, tmp_path, "-m", "pytest")
    assert done.returncode == 0, done.stdout
    assert f"Fairness checks: {verdicts}." in done.stdout


def test_the_lender_fails_and_the_alternative_passes(project):
    shutil.copytree(EXAMPLES / "lending", project.path, dirs_exist_ok=True)
    project.run().assert_outcomes(failed=2)
    methods = ["constrained-training", "drop-features"]
    assert main(["trial", "stated", "--methods", *methods, "--save", "fair.pkl"]) == 0
    configuration = project.path / "pyproject.toml"
    saved = '"fair.pkl"\ntrusted = true'
    configuration.write_text(configuration.read_text().replace('"lender:model"', saved))
    project.run().assert_outcomes(passed=2)


@pytest.mark.parametrize("name", ["lending", "hiring", "costs"])
def test_a_page_shows_its_examples_audits_and_each_is_short(name):
    text = (EXAMPLES / name / "pyproject.toml").read_text()
    audits = re.findall(r"^\[tool.fairgate.audits.*\n(?:.+\n)+", text, re.M)
    page = (EXAMPLES.parent / "docs" / f"example-{name}.md").read_text()
    assert audits
    assert all(audit in page and audit.count("\n") <= 12 for audit in audits)
