"""Runs that would be green because nothing was judged."""

import pytest

from pytest_fairgate.cli import main


@pytest.mark.parametrize("plain", ["[project]\nname = 'pkg'", "[tool.pytest.ini_options]"])
def test_a_plain_pyproject_does_not_hide_the_roots_gates(project, plain):
    project.configure("max_spd = 0.1")
    project.write("pkg/pyproject.toml", plain)
    project.write("pkg/tests/test_it.py", "def test_it(): ...")
    project.run("pkg/tests", "--fairgate").assert_outcomes(passed=2, failed=1)


def test_the_search_for_gates_ends_with_the_repository(project):
    project.configure("max_spd = 0.1")
    project.write("pkg/pyproject.toml", "[tool.pytest.ini_options]")
    project.write("pkg/tests/test_it.py", "def test_it(): ...")
    (project.path / "pkg/.git").mkdir()
    result = project.run("pkg/tests", "--fairgate")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "--fairgate asks for the configured gates" in result.stderr.str()


def test_testpaths_that_leave_out_the_configured_folder(project):
    project.configure("max_spd = 0.1")
    project.write("services/ml/pyproject.toml", (project.path / "pyproject.toml").read_text())
    project.write("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['tests']")
    project.write("tests/test_it.py", "def test_it(): ...")
    project.run().stdout.fnmatch_lines(["Nothing checked*loan*testpaths*`pytest services/ml`*"])
    assert "Nothing checked" not in project.run("--ignore=services/ml").stdout.str()


@pytest.mark.parametrize("table", ["tools.fairgate", "fairgate", "tool.fiargate", "tool.FairGate"])
@pytest.mark.parametrize("folder", [".", "ml"])
def test_a_misspelt_table_is_an_error(project, table, folder):
    project.write(f"{folder}/pyproject.toml", f"[{table}.audits.loan]\nfavorable = 1")
    project.write("test_it.py", "def test_it(): ...")
    result = project.run()
    assert result.ret in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERRUPTED)
    assert "[tool.fairgate" in result.stderr.str() + result.stdout.str()


@pytest.mark.parametrize("flag", ["--fairgate-update", "--fairgate-prune"])
@pytest.mark.parametrize("where", ["ini", "environment"])
def test_the_baseline_is_changed_only_from_the_command_line(project, monkeypatch, flag, where):
    project.configure("max_spd = 1, max_regression = 0")
    if where == "ini":
        project.write("pytest.ini", f"[pytest]\naddopts = {flag}")
    else:
        monkeypatch.setenv("PYTEST_ADDOPTS", flag)
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert f"{flag} is set in addopts" in result.stderr.str()
    assert not (project.path / "fairgate-baseline.json").exists()


@pytest.mark.parametrize("by_setting", [False, True])
@pytest.mark.parametrize(
    ("file", "text", "arguments"),
    [
        ("conftest.py", "import gone", []),
        ("test_it.py", "import gone", []),
        ("test_it.py", "", ["--no-such-option"]),
        ("test_it.py", "", ["gone.py"]),
        ("test_it.py", "def test_it(): __import__('pytest').exit('enough', returncode=0)", []),
        ("fairgate-baseline.json", "{", []),
        ("pyproject.toml", "[tool.fairgate]\nreport = 'out'\nprofil = 'never'", []),
    ],
)
def test_a_run_that_stops_leaves_no_older_pass(project, file, text, arguments, by_setting):
    setting = "report = 'out'" if by_setting else ""
    project.configure("max_spd = 1", settings=f"profile = 'never'\n{setting}")
    report = [] if by_setting else ["--fairgate-report", "out"]
    project.run(*report)
    project.run(*report, "--collect-only")
    assert main(["report", "out", "--check"]) == 0
    project.write(file, text)
    project.run(*report, *arguments)
    assert not any("Passed" in one.read_text() for one in (project.path / "out").iterdir())
    assert main(["report", "out", "--check"]) != 0


def test_a_report_that_cannot_be_written_leaves_no_older_pass(project, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    project.configure("max_spd = 1")
    project.report()
    monkeypatch.setattr("os.fsync", full)
    result = project.run("--fairgate-report=out")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["Cannot write *No space left*"])
    assert not list((project.path / "out").iterdir())


def test_an_exit_with_status_0_does_not_undo_a_failed_gate(project):
    project.configure("max_spd = 0.1")
    project.tests("def test_it(): pytest.exit('enough', returncode=0)")
    assert project.run().ret == 1


def test_a_rerun_is_not_a_second_draw(project):
    project.configure("max_spd = { sex = 0.1 }")
    project.write(
        "conftest.py",
        """
        import pytest, loans
        models = iter([loans.approve, lambda rows: (rows["age"] == "old") * 1])
        @pytest.fixture
        def fairgate_model(): return next(models)
        """,
    )
    assert project.run("--reruns=1").ret == 1


@pytest.mark.parametrize(
    "conftest",
    [
        "@pytest.fixture(autouse=True)\ndef gpu(): pytest.skip('no GPU')",
        "@pytest.fixture\ndef fairgate_model(): pytest.importorskip('gone')",
        "def pytest_collection_modifyitems(items): items[0].add_marker('skip')",
        "def pytest_collection_modifyitems(items): del items[0]",
    ],
)
def test_a_gate_that_is_skipped_or_dropped_is_never_silent(project, conftest):
    project.configure("max_spd = 0.1")
    project.write("conftest.py", f"import pytest\n{conftest}")
    result, _ = project.report()
    result.stdout.re_match_lines(["No verdict from .*max_spd-sex|1 configured gate did not run"])
    assert main(["report", "out", "--check"]) == 1


@pytest.mark.parametrize(
    ("file", "arguments"),
    [("fairgate.toml", []), ("setup.cfg", []), ("ci/gates.toml", ["-c", "ci/gates.toml"])],
)
def test_audits_in_a_file_that_is_not_read(project, file, arguments):
    project.write(file, "[tool.fairgate.audits.loan]\nfavorable = 1")
    project.tests("def test_it(): ...")
    result = project.run(*arguments)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*configures fairgate, which reads only pyproject.toml*"])
