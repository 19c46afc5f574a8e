"""Under pytest-xdist, and in shards that are merged afterwards."""

import json

import pytest

from pytest_fairgate.cli import main

TESTS = """
@pytest.mark.fairgate(max_gds=0.5, max_regression=0)
def test_marked(loan): ...
def test_bare(loan): assert loan.impact_ratio("sex") >= 0.8
"""


@pytest.fixture
def mixed(project):
    project.configure("max_spd = 0.1, max_cds = 0, max_regression = 0")
    project.tests(TESTS)
    return project


def summary(result):
    lines = result.outlines
    start = next(at for at, line in enumerate(lines) if "= fairgate =" in line)
    return lines[start : next(at for at, line in enumerate(lines) if line.startswith("Report:"))]


def without_time(report):
    return report | {"provenance": report["provenance"] | {"created": None}}


def test_a_parallel_run_equals_a_serial_one(mixed):
    runs = []
    for arguments in ([], ["-n", "2"]):
        result, report = mixed.report("--fairgate-update", *arguments, subprocess=True)
        baseline = mixed.path / "fairgate-baseline.json"
        runs.append(
            (
                result.ret,
                result.parseoutcomes(),
                summary(result),
                without_time(report),
                baseline.read_bytes(),
            )
        )
        baseline.unlink()
    assert runs[0] == runs[1]
    assert len(runs[0][3]["checks"]) == 13


def test_markers_alone_are_summarised_under_xdist(project):
    project.tests("def test_it(loan): assert loan.spd('age') <= 0")
    project.run("-n", "1", subprocess=True).stdout.fnmatch_lines(["Fairness checks: 1 passed."])


def test_a_crashed_worker_makes_the_audit_incomplete(project):
    project.configure("max_spd = 0.5")
    project.tests("@pytest.mark.fairgate(max_spd=0)\ndef test_it(loan): __import__('os')._exit(1)")
    result, report = project.report("-n", "1", subprocess=True)
    assert result.ret == 1
    assert "test_it.py::test_it never finished" in report["incomplete"]
    result.stdout.fnmatch_lines(["The audit is incomplete: an xdist worker crashed."])


def test_merged_shards_equal_one_run(mixed):
    mixed.run("--fairgate-update")
    _, whole = mixed.report()
    mixed.run("--fairgate-report=a", "-k", "sex or bare")
    mixed.run("--fairgate-report=b", "-k", "age or marked")
    assert main(["report", "a", "b/report.json", "--output", "merged"]) == 0
    assert without_time(
        json.loads((mixed.path / "merged/report.json").read_text())
    ) == without_time(whole)
    assert main(["report", "merged", "--check"]) == 1


def test_check_needs_every_configured_gate(project):
    project.configure("max_spd = 0.5")
    for name in ("sex", "age"):
        project.run(f"--fairgate-report={name}", "-k", name)
    assert main(["report", "sex", "--check"]) == 1
    assert main(["report", "sex", "age", "--check", "-o", "both"]) == 0


def test_check_needs_the_gates_of_every_project(project):
    project.configure("max_spd = { age = 0.1, sex = 0.1 }")
    project.run("--fairgate-report=part", "-k", "age")
    project.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']")
    project.tests("def test_it(loan): assert loan.spd('age') <= 0.1")
    project.run("--fairgate-report=other")
    assert main(["report", "other", "--check"]) == 0
    assert main(["report", "part", "other", "--check", "-o", "both"]) == 1
    assert main(["report", "other", "part", "--check", "-o", "both"]) == 1


def test_check_needs_the_audits_that_testpaths_leaves_out(project):
    project.configure("max_spd = 0.5")
    for file in ("pyproject.toml", "loans.py"):
        project.write(f"ml/{file}", (project.path / file).read_text())
    project.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']")
    project.tests("def test_it(fixed): assert fixed.spd('age') <= 0.1\nfixed = loan", "t/test.py")
    project.run("--fairgate-report=root", "-o", "testpaths=t/test.py")
    project.run("--fairgate-report=part", "ml")
    assert main(["report", "root", "--check"]) == 1
    assert main(["report", "root", "part", "--check", "-o", "both"]) == 0
