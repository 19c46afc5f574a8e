import pytest

from pytest_fairgate import Audit, progress


@pytest.mark.parametrize(
    ("arguments", "setting", "profiled"),
    [
        ([], "", [True, True]),
        (["--fairgate-profile=failed"], "", [False, True]),
        (["--fairgate-profile=never"], "", [False, False]),
        ([], 'profile = "never"', [False, False]),
        (["--fairgate-profile=always"], 'profile = "never"', [True, True]),
    ],
)
def test_when_the_profile_is_computed(project, arguments, setting, profiled):
    project.configure("max_spd = 0.1", settings=setting)
    _, report = project.report(*arguments)
    assert [check["profile_id"] in report["profiles"] for check in report["checks"]] == profiled


def test_without_a_report_a_passing_gate_is_not_profiled(project, monkeypatch):
    calls = []
    monkeypatch.setattr(
        Audit, "automatic_profile", lambda audit, *names, **options: calls.append(names)
    )
    project.configure("max_spd = 0.1")
    project.run()
    assert calls == [("sex",)]


def test_an_error_in_the_profile_changes_no_verdict(project, monkeypatch):
    monkeypatch.setattr(Audit, "automatic_profile", lambda *given, **options: 1 / 0)
    project.configure("max_spd = 0.1")
    result, report = project.report()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["loan: SPD by sex is 0.400*", "The profile failed*ZeroDivisionError*"]
    )
    assert all("ZeroDivisionError" in check["profile_error"] for check in report["checks"])


def test_long_work_shows_progress_through_the_capture(project, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    project.configure("max_spd = 0.5")
    project.run("--fairgate-profile=always").stdout.fnmatch_lines(
        ["fairgate: profiling SPD by sex: *%*"]
    )


def test_a_report_that_cannot_be_written_fails_the_run(project):
    project.configure("max_spd = 0.5", settings='report = "loans.py"')
    result = project.run()
    assert result.ret != 0
    result.stdout.fnmatch_lines(["Cannot write *"])
