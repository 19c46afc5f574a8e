"""The plugin is loaded in every project where it is installed."""

import json
import subprocess
import sys

import pytest

from tests.conftest import AUDIT_KEYS

HEAVY = {"torch", "numpy", "pandas", "aif360", "rich"}
SPY = """
import atexit, json, pathlib, sys
atexit.register(lambda: pathlib.Path("modules.json").write_text(json.dumps(list(sys.modules))))
"""


def loaded(project):
    return set(json.loads((project.path / "modules.json").read_text()))


@pytest.mark.parametrize(
    "pyproject", ["", "[project]\ndependencies = ['fairlearn']\n[tool.fairlearn]"]
)
def test_in_a_project_that_does_not_use_it(project, pyproject):
    project.write("pyproject.toml", pyproject)
    project.write("conftest.py", SPY)
    project.write("test_it.py", "def test_it(): assert 1 + 1 == 2")
    result = project.run("-q", "-W", "error", subprocess=True)
    assert result.ret == 0
    assert "fairgate" not in result.stdout.str().lower()
    assert len(result.outlines) == 2
    assert not result.errlines
    assert "pytest_fairgate.plugin.hooks" in loaded(project)
    assert not HEAVY & loaded(project)


def test_unselected_gates_load_nothing_heavy(project):
    project.configure("max_spd = 0.1")
    project.write("conftest.py", SPY)
    project.write("test_it.py", "def test_it(): assert 1 + 1 == 2")
    assert project.run("test_it.py", subprocess=True).ret == 0
    assert not HEAVY & loaded(project)


def test_a_model_that_is_not_torch_never_loads_torch(project):
    project.configure(
        "max_spd = 0.1, max_cds = 0.1", AUDIT_KEYS + 'features = ["sex", "age", "score"]'
    )
    project.write("conftest.py", SPY)
    project.run("-W", "error", subprocess=True).assert_outcomes(passed=4, failed=1)
    assert not {"torch", "aif360"} & loaded(project)


def test_an_audit_works_without_pytest(project):
    script = "import sys, loans; print(loans.audit().spd('sex').value, 'pytest' in sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert output == "0.4 False\n"


def test_pytest_leaves_the_installed_bytecode_in_use(project):
    project.write(
        "test_it.py",
        """
        import importlib.machinery, pytest
        pytest.register_assert_rewrite("pytest_fairgate")  # as pytest does for an installed plugin
        from pytest_fairgate import progress

        def test_it():
            assert isinstance(progress.__loader__, importlib.machinery.SourceFileLoader)
        """,
    )
    project.run(subprocess=True).assert_outcomes(passed=1)
