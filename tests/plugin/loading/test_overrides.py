"""When an overridden fixture replaces an audit's model or data, and that every output says so."""

import pytest

from tests.conftest import AUDIT_KEYS
from tests.plugin.collecting.test_configuration import FAIR_MODEL

LIMIT = "max_spd = { sex = 0.1 }"
NO_MODEL = AUDIT_KEYS.replace('model = "loans:load_model"', "")


@pytest.mark.parametrize("folder", ["", "tests/"])
def test_every_output_says_that_the_model_was_replaced(project, folder, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.configure(LIMIT)
    project.write(f"{folder}conftest.py", FAIR_MODEL)
    result, _ = project.report("--junitxml=pytest.xml")
    result.assert_outcomes(passed=1)
    # rates.csv holds counts, and no verdict.
    reports = [file for file in (project.path / "out").iterdir() if file.name != "rates.csv"]
    files = [*reports, *project.path.glob("*.[mx][dm]*")]
    assert len(files) == 6
    for text in (result.stdout.str(), *(file.read_text().replace("\\", "") for file in files)):
        assert f"fairgate_model in {folder}conftest.py replaces the configured model" in text


@pytest.mark.parametrize(
    "arguments",
    [[], ["tests/unit"], ["-o", "testpaths=tests/unit"], ["--rootdir=tests/unit", "tests/unit"]],
)
def test_a_stub_further_down_is_for_its_own_tests(project, arguments):
    project.configure(LIMIT)
    project.write("tests/unit/conftest.py", FAIR_MODEL)
    project.write("tests/other/conftest.py", FAIR_MODEL)
    project.tests(
        """
        def test_stub(fairgate): assert fairgate.spd("sex") <= 0
        @pytest.mark.fairgate("loan", max_spd=0.1)
        def test_configured(): ...
        """,
        "tests/unit/test_it.py",
    )
    result = project.run(*arguments)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["*Overridden: *tests/unit/conftest.py replaces*"])


def test_one_of_several_test_folders_is_not_the_top(project):
    project.configure(LIMIT)
    project.write("tests_unit/conftest.py", FAIR_MODEL)
    project.tests("def test_it(): ...", "tests_slow/test_it.py")
    project.run().assert_outcomes(passed=1, failed=1)


def test_of_several_audits_only_one_without_the_key_takes_it(project):
    other = f"[tool.fairgate.audits.other]\n{NO_MODEL}limits = {{ {LIMIT} }}"
    project.configure(LIMIT, more=other)
    project.write("conftest.py", FAIR_MODEL)
    project.tests('@pytest.mark.fairgate("loan")\ndef test(fairgate): assert fairgate.spd() <= 0.1')
    result, report = project.report()
    result.assert_outcomes(passed=1, failed=2)
    assert {(c["audit"], c["value"]) for c in report["checks"]} == {("loan", 0.4), ("other", 0)}
    result.stdout.fnmatch_lines(["*This is the configured model*not that of the fixture*"])


def test_a_stub_beside_the_override_of_the_other_key(project):
    project.configure(LIMIT, AUDIT_KEYS.replace('data = "loans:applicants"', ""))
    data = "@pytest.fixture\ndef fairgate_data(): return __import__('loans').applicants()"
    project.write("tests/unit/conftest.py", FAIR_MODEL + data)
    project.run().assert_outcomes(failed=1)


@pytest.mark.parametrize(
    ("file", "arguments", "replaces"),
    [("conftest.py", [], True), ("unused.py", ["-p", "stubs"], True), ("test_it.py", [], False)],
)
def test_an_override_in_a_plugin(project, file, arguments, replaces):
    project.configure(LIMIT)
    project.pytester.syspathinsert()
    project.write("stubs.py", FAIR_MODEL)
    project.write(file, "pytest_plugins = ['stubs']")
    result = project.run(*arguments)
    assert result.ret == (not replaces)
    assert ("in the plugin stubs replaces" in result.stdout.str()) == replaces


def test_an_override_of_the_audit_itself_is_not_a_gates(project):
    project.configure(LIMIT)
    stub = "@pytest.fixture\ndef fairgate(): return loans.audit(lambda r: (r.age == 'old') * 1)"
    project.write("conftest.py", f"import pytest, loans\n{stub}")
    project.run().assert_outcomes(failed=1)


def test_a_tests_own_candidates_are_judged(project):
    project.configure("")
    project.tests(
        """
        @pytest.mark.parametrize("fairgate_model", [loans.approve, lambda r: (r.age == "old") * 1])
        @pytest.mark.fairgate(max_spd={"sex": 0.1})
        def test_it(fairgate): ...
        """
    )
    project.run().assert_outcomes(passed=1, failed=1)


def test_an_override_that_edits_the_configured_rows_in_place(project):
    project.configure(LIMIT)
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.fixture(name="fairgate_data")
        def mixed(fairgate_data):
            fairgate_data["sex"] = ["F", "M"] * 10
            return fairgate_data
        """,
    )
    result = project.run()
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*replaces the configured data (loans:applicants)*"])


@pytest.mark.parametrize(
    ("folder", "others", "replaces"),
    [
        ("tests_unit", "integration", False),
        ("web/tests", "ml/core/tests", False),
        ("web/tests", ".", False),
        ("web/tests", "web/tests/api", True),
        ("web/tests", "build", True),
    ],
)
def test_the_top_of_the_tests_holds_them_all(project, folder, others, replaces):
    project.configure(LIMIT)
    project.write(f"{folder}/conftest.py", FAIR_MODEL)
    project.tests("def test_it(): ...", f"{others}/test_it.py")
    project.run(folder).assert_outcomes(
        passed=replaces + others.startswith(folder), failed=not replaces
    )


def test_a_stub_does_not_come_along_with_the_override_of_the_data(project):
    project.configure(LIMIT, NO_MODEL.replace('data = "loans:applicants"', ""))
    real = "@pytest.fixture\ndef fairgate_model(): return loans.approve"
    data = "@pytest.fixture\ndef fairgate_data(): return __import__('loans').applicants()"
    project.write("conftest.py", f"import pytest, loans\n{real}")
    project.write("tests/unit/conftest.py", FAIR_MODEL + data)
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*fairgate_model in *unit would hide the override above it*"])
    project.write("tests/unit/conftest.py", f"import pytest\n{data}")
    project.run().assert_outcomes(failed=1)
