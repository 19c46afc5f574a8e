"""Verdicts outlast a kill, Ctrl-C, a timeout and a rerun."""

import json

import pytest

from pytest_fairgate import Audit
from pytest_fairgate.cli import main
from tests.conftest import LOANS

KILLED_IN_PROFILE = """
import os, pytest_fairgate
pytest_fairgate.Audit.automatic_profile = lambda *given, **options: os._exit(9)
"""


def raising(error):
    def raises(*given, **options):
        raise error

    return raises


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "parallel"])
def test_a_run_killed_in_a_profile_has_shown_and_stored_its_verdict(project, workers):
    project.configure("max_spd = { sex = 1 }")
    project.report()
    project.configure("max_spd = { sex = 0.1 }")
    project.write("conftest.py", KILLED_IN_PROFILE)
    result, report = project.report(*workers, subprocess=True)
    result.stdout.fnmatch_lines(["fairgate: FAIL loan: SPD by sex is 0.400*"])
    assert [(check["status"], check["value"]) for check in report["checks"]] == [("failed", 0.4)]
    assert report["incomplete"]
    assert not any("Passed" in file.read_text() for file in (project.path / "out").iterdir())
    assert main(["report", "out", "--check"]) == 1


def test_passes_so_far_are_not_a_green_report(project):
    project.configure("max_spd = { sex = 1 }")
    project.write("conftest.py", KILLED_IN_PROFILE)
    _, report = project.report(subprocess=True)
    assert [check["status"] for check in report["checks"]] == ["passed"]
    assert main(["report", "out", "--check"]) == 1


@pytest.mark.parametrize("reruns", [[], ["--reruns=1"]])
def test_ctrl_c_in_a_profile_keeps_every_verdict_of_the_marker(project, monkeypatch, reruns):
    monkeypatch.setattr(Audit, "automatic_profile", raising(KeyboardInterrupt()))
    project.tests("@pytest.mark.fairgate(max_spd=0.1)\ndef test_it(loan): ...")
    result = project.pytester.runpytest("--fairgate-report=out", *reruns, no_reraise_ctrlc=True)
    report = json.loads((project.path / "out/report.json").read_text())
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert [check["status"] for check in report["checks"]] == ["failed", "passed"]
    assert report["incomplete"] == ["the run was interrupted"]


def test_a_timeout_in_a_profile_changes_no_verdict(project, monkeypatch):
    monkeypatch.setattr(Audit, "automatic_profile", raising(pytest.fail.Exception("Timeout >1.0s")))
    project.configure("max_spd = 0.1")
    result, report = project.report()
    result.assert_outcomes(passed=1, failed=1)
    assert all("Timeout >1.0s" in check["profile_error"] for check in report["checks"])


@pytest.mark.parametrize(
    ("raised", "cause"),
    [("pytest.fail('Timeout >1.0s')", "Timeout >1.0s"), ("raise TimeoutError", "TimeoutError")],
)
def test_a_timeout_in_the_model_is_a_message(project, capsys, raised, cause):
    project.write("loans.py", f"{LOANS}\nimport pytest\ndef approve(rows): {raised}")
    project.configure("max_spd = { sex = 0.1 }")
    project.tests("@pytest.mark.fairgate(max_spd=0.1)\ndef test_it(fairgate): ...")
    result, report = project.report()
    result.assert_outcomes(failed=2)
    assert [cause in problem["message"] for problem in report["problems"]] == [True, True]
    assert "def approve" not in result.stdout.str()


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "parallel"])
def test_the_subtests_of_the_last_attempt_are_reported_once(project, workers):
    project.tests(
        """
        def test_it(loan, subtests):
            for name in ("sex", "age"):
                with subtests.test(name):
                    assert loan.spd(name) <= 0.1
        """
    )
    result, report = project.report("--reruns=1", *workers, subprocess=bool(workers))
    assert result.ret == 1
    assert [check["status"] for check in report["checks"]] == ["failed", "passed"]


def test_ctrl_c_in_the_trial_command(project, monkeypatch, capsys):
    monkeypatch.setattr(Audit, "trial", raising(KeyboardInterrupt()))
    project.configure("max_spd = 0.1")
    assert main(["trial"]) == 130
    assert capsys.readouterr().err == "fairgate: interrupted.\n"
