"""Every example project passes, run as a user would run it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
    ("name", "verdicts"), [("pipeline", "3 passed"), ("images", "2 passed"), ("text", "1 waived")]
)
def test_example(tmp_path, name, verdicts):
    done = run_in_copy(name, tmp_path, "-m", "pytest")
    assert done.returncode == 0, done.stdout
    assert f"Fairness checks: {verdicts}." in done.stdout


def test_the_demo(tmp_path):
    done = run_in_copy("adult", tmp_path, "demo.py")
    assert done.returncode == 0, done.stdout
    for shown in (
        "The causal profile ",
        "The cheapest fix that meets the limits is ",
        "Fairness checks: 5 passed.",
    ):
        assert shown in done.stdout
