import gc
import json
import os
import sys
import textwrap
from pathlib import Path
from unittest import mock

import pytest
from _pytest.pytester import SysModulesSnapshot
from hypothesis import HealthCheck, settings

SHARED = Path(os.environ.get("FAIRGATE_SHARED", Path(__file__).parents[2] / "shared"))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that the models' libraries have imported


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the published data and networks are absent; see CONTRIBUTING.md")
    return SHARED


LOANS = '''
import pandas as pd

loads = []


def applicants():
    """Approval rates are 2/10 for F and 6/10 for M, and 4/10 for both the old and the young."""
    loads.append("data")
    return pd.DataFrame({
        "sex": ["F"] * 10 + ["M"] * 10,
        "age": ["old", "young"] * 10,
        "score": [9, 9, 1, 1, 1, 1, 1, 1, 1, 1] + [9, 9, 9, 9, 9, 9, 1, 1, 1, 1],
        "repaid": [1, 1, 1, 1, 0, 0, 0, 0, 0, 0] + [1, 1, 1, 1, 1, 1, 0, 0, 0, 0],
    })


def approve(rows):
    return (rows["score"] > 5).astype(int)


def load_model():
    loads.append("model")
    return approve


def audit(model=approve, **options):
    from pytest_fairgate import Audit

    options = {"protected": ["sex", "age"], "favorable": 1, "label": "repaid", **options}
    return Audit(model, applicants(), **options)
'''

AUDIT_KEYS = """
model = "loans:load_model"
data = "loans:applicants"
label = "repaid"
favorable = 1
protected = ["sex", "age"]
"""


class UserProject:
    """A small project with the module `loans` and the fixture `loan`, and pytest to run in it."""

    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path
        self.write("loans.py", LOANS)
        self.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def configure(self, limits, keys=AUDIT_KEYS, settings="", more=""):
        self.write(
            "pyproject.toml",
            f"[tool.pytest.ini_options]\npythonpath = ['.']\n[tool.fairgate]\n{settings}\n"
            f"[tool.fairgate.audits.loan]\n{keys}\nlimits = {{ {limits} }}\n"
            + textwrap.dedent(more),
        )

    def tests(self, text, name="test_it.py"):
        start = "import pytest, loans\n\n@pytest.fixture\ndef loan():\n    return loans.audit()\n"
        self.write(name, start + textwrap.dedent(text))

    def run(self, *arguments, subprocess=False):
        run = self.pytester.runpytest_subprocess if subprocess else self.pytester.runpytest
        return run("-p", "no:hypothesispytest", *arguments)

    def report(self, *arguments, **options):
        result = self.run("--fairgate-report=out", *arguments, **options)
        return result, json.loads((self.path / "out/report.json").read_text())


@pytest.fixture(scope="session", autouse=True)
def libraries_stay_imported():
    """pytester forgets every module that a run imported, but compiled ones cannot load twice."""
    restore = SysModulesSnapshot.restore
    homes = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]))

    def forget_only_the_project(snapshot):
        files = {
            name: getattr(module, "__dict__", {}).get("__file__")
            for name, module in sys.modules.items()
        }
        kept = {
            name: sys.modules[name]
            for name, file in files.items()
            if not file or file.startswith(homes)
        }
        restore(snapshot)
        sys.modules.update(kept)

    with mock.patch.object(SysModulesSnapshot, "restore", forget_only_the_project):
        yield


@pytest.fixture
def project(pytester, monkeypatch, tmp_path_factory):
    # pytester moves the home folder, and matplotlib would list the fonts again for every test.
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # files are rewritten within a second
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "CI", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)
    return UserProject(pytester)
