"""What a run hands to GitHub and to a JUnit reader."""

import subprocess
from xml.etree import ElementTree

from tests.plugin.judging.test_waivers import waiver


def test_github_gets_a_step_summary_and_annotations(project, monkeypatch):
    project.configure("max_spd = 0.1")
    project.write("sub/pyproject.toml", (project.path / "pyproject.toml").read_text())
    project.write("sub/loans.py", (project.path / "loans.py").read_text())
    project.write("summary.md", "An earlier step.\n")
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    result = project.run("sub")
    result.stdout.fnmatch_lines(["::error file=sub/pyproject.toml,line=5*SPD by sex is 0.400*"])
    summary = (project.path / "summary.md").read_text()
    assert summary.startswith("An earlier step.\n")
    assert "SPD by sex" in summary


def test_github_hears_nothing_from_a_project_without_gates(project, monkeypatch):
    project.tests("def test_it(): assert loans.approve")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.run("-n", "1", subprocess=True).assert_outcomes(passed=1)
    assert not (project.path / "summary.md").exists()


def test_pytests_own_junit_file_has_unique_names_and_the_numbers(project):
    project.configure("max_spd = 0.1, max_gds = 0.1", more=waiver())
    project.run("--junitxml=junit.xml", "-W", "error")
    cases = list(ElementTree.parse(project.path / "junit.xml").iter("testcase"))
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == len(cases) == 3
    assert "GDS by sex × age is 0.400, over the limit of 0.100" in cases[2].find("failure").text
    assert "retraining is planned" in ElementTree.tostring(cases[0], encoding="unicode")
