"""Gates from `[tool.fairgate]` alone, and the fixtures that serve its audits."""

import pytest

from tests.conftest import AUDIT_KEYS

FAIR_MODEL = """
import pytest

@pytest.fixture(scope="session")
def fairgate_model():
    return lambda rows: (rows["age"] == "old") * 1
"""


@pytest.mark.parametrize(("limit", "status"), [(0.4, 0), (0.39, 1)])
def test_a_configured_limit_passes_and_fails(project, limit, status):
    project.configure(f"max_spd = {limit}")
    result = project.run(subprocess=True)
    assert result.ret == status
    result.assert_outcomes(passed=2 - status, failed=status)


def test_each_limit_is_an_item_per_attribute(project):
    project.configure("max_spd = 0.1, max_gds = 0.5, max_cds = { sex = 0 }, min_accuracy = 0.5")
    names = ["max_spd-sex", "max_spd-age", "max_gds-sex+age", "max_cds-sex", "min_accuracy"]
    assert project.run("--collect-only", "-q").outlines[:5] == [
        f"pyproject.toml::loan::{n}" for n in names
    ]


@pytest.mark.parametrize(
    ("arguments", "passed", "failed", "not_run"),
    [
        ([], 2, 1, 0),
        (["tests"], 2, 1, 0),
        (["tests", "."], 2, 1, 0),
        (["tests/test_it.py"], 1, 0, 2),
        (["tests/test_it.py::test_it"], 1, 0, 2),
        (["tests/test_it.py", "--fairgate"], 2, 1, 0),
        (["pyproject.toml"], 1, 1, 0),
        (["pyproject.toml::loan::max_spd"], 1, 1, 0),
        (["pyproject.toml::loan::max_spd-age"], 1, 0, 1),
        (["-k", "sex"], 0, 1, 1),
        (["-m", "not fairgate"], 1, 0, 2),
    ],
)
def test_when_gates_are_collected(project, arguments, passed, failed, not_run):
    project.configure("max_spd = 0.1")
    project.tests("def test_it(): ...", "tests/test_it.py")
    result = project.run(*arguments)
    result.assert_outcomes(passed=passed, failed=failed)
    output = result.stdout.str()
    assert (f"{not_run} configured gate" in output) == bool(not_run)
    assert ("Nothing checked these configured audits: loan" in output) == (not_run == 2)


def test_an_unknown_gate_id_is_an_error(project):
    project.configure("max_spd = 0.1")
    assert project.run("pyproject.toml::loan::max_gds").ret == pytest.ExitCode.USAGE_ERROR


def test_last_failed_reruns_the_failed_gate(project):
    project.configure("max_spd = 0.1")
    project.run()
    project.run("--lf").assert_outcomes(failed=1)


def test_from_a_subfolder_with_its_own_pytest_settings(project, monkeypatch):
    project.configure("max_spd = 0.1")
    project.write("tests/pytest.ini", "[pytest]")
    monkeypatch.chdir(project.path / "tests")
    project.run().assert_outcomes(passed=1, failed=1)


def test_in_a_monorepo(project, monkeypatch):
    project.configure("max_spd = 0.1")
    project.write(
        "ml/pyproject.toml", (project.path / "pyproject.toml").read_text().split("\n", 2)[2]
    )
    project.write("pyproject.toml", "[tool.pytest.ini_options]")
    (project.path / "loans.py").rename(project.path / "ml/loans.py")
    project.run("ml").assert_outcomes(passed=1, failed=1)
    everything = project.run()
    assert everything.ret != 0
    everything.stdout.fnmatch_lines(["The gates in * are not this run's*"])
    monkeypatch.chdir("ml")
    project.run().assert_outcomes(passed=1, failed=1)


def test_testpaths_that_list_files(project):
    project.configure("max_spd = 0.1")
    project.tests("def test_it(): ...", "tests/test_it.py")
    project.run("-o", "testpaths=tests/test_*.py").assert_outcomes(passed=2, failed=1)


@pytest.mark.parametrize(
    "source", ["from own import (\n    fairgate_model,\n)", "from own import *"]
)
@pytest.mark.parametrize("folder", ["tests", "src/package/tests"])
def test_an_imported_override(project, source, folder):
    project.configure("max_spd = { sex = 0 }")
    project.write("own.py", FAIR_MODEL)
    project.write(f"{folder}/conftest.py", source)
    project.run("pyproject.toml").assert_outcomes(passed=1)


def test_things_load_once_and_only_when_needed(project):
    project.configure(
        "max_spd = 0.5, max_cds = 0", AUDIT_KEYS + 'features = ["sex", "age", "score"]'
    )
    project.tests(
        """
        def test_unrelated(): assert loans.loads == []
        def test_fixtures(fairgate, fairgate_model, fairgate_data):
            assert fairgate_model is loans.approve and len(fairgate_data) == 20
            assert fairgate.name == "loan"
        def test_again(fairgate): assert sorted(loans.loads) == ["data", "model"]
        """
    )
    project.run().assert_outcomes(passed=8)


@pytest.mark.parametrize("folder", [".", "tests", "tests/fairness"])
@pytest.mark.parametrize("arguments", [[], ["pyproject.toml"], ["tests/other"]])
def test_configured_gates_use_an_overridden_fixture(project, folder, arguments):
    project.configure("max_spd = { sex = 0 }", AUDIT_KEYS.replace('model = "loans:load_model"', ""))
    project.write(f"{folder}/conftest.py", FAIR_MODEL)
    project.write("tests/other/test_nothing.py", "")
    project.run(*arguments).assert_outcomes(passed=1)


def test_a_deeper_override_is_for_its_own_tests(project):
    project.configure("max_spd = { sex = 0 }")
    project.write("conftest.py", FAIR_MODEL.replace('["age"] == "old"', '["sex"] == "M"'))
    project.write("tests/stubs/conftest.py", FAIR_MODEL)
    project.run().assert_outcomes(failed=1)


def test_a_marker_names_one_of_several_audits(project):
    other = "[tool.fairgate.audits.by_age]\n" + AUDIT_KEYS.replace('"sex", ', "")
    project.configure("", more=other)
    project.tests(
        """
        @pytest.mark.fairgate("by_age")
        def test_fixture(fairgate): assert fairgate.protected == ["age"]
        @pytest.mark.fairgate("loan", max_spd=0.1)
        def test_without_fixture(): ...
        def test_unnamed(fairgate): ...
        """
    )
    result = project.run()
    result.assert_outcomes(passed=1, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*Several audits are configured*", "*Nothing checked*: by_age"])


def test_a_marker_does_not_inherit_configured_limits(project):
    project.configure("max_spd = 0.1")
    project.tests("@pytest.mark.fairgate(min_accuracy=0.5)\ndef test_it(fairgate): ...")
    project.run("test_it.py").assert_outcomes(passed=1)


def test_a_file_of_scores(project):
    project.write("data/scores.csv", "sex,risk\nF,9\nF,2\nM,1\nM,2\n")
    keys = (
        'data = "data/scores.csv"\nscore = "risk"\nthreshold = 5\nfavorable = 0\nprotected = "sex"'
    )
    project.configure("max_spd = 0.1", keys)
    project.run().stdout.fnmatch_lines(
        ["loan: SPD by sex is 0.500*", "*1 when the score is at least 5*"]
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("max_spd", "max_sdp", "Unknown limit 'max_sdp'. Did you mean 'max_spd'?"),
        ("favorable", "favourable", "Did you mean 'favorable'?"),
        ("limits", "limit", "Did you mean 'limits'?"),
        (".audits", ".audit", "Did you mean 'audits'?"),
        ("tool.fairgate", "tool.fair-gate", "Did you mean [tool.fairgate]?"),
        ("tool.fairgate", "tool.pytest-fairgate", "Did you mean [tool.fairgate]?"),
        ('"age"]', '{ name = "age", cut = [30] }]', "Did you mean 'cuts'?"),
        ("0.5", '"0.5"', "must be a number"),
        ("0.5", "{ gender = 0.5 }", "Unknown protected attribute in max_spd, 'gender'"),
        ("favorable = 1", "", "'favorable' is missing"),
        ("favorable = 1", "favorable = 1\nmax_cds = 0.1", "belongs in an audit's limits"),
        ("favorable = 1", 'favorable = 1\nallow_constant = "no"', "must be true or false"),
        ("[tool.fairgate]", '[tool.fairgate]\nprofile = "allways"', "Did you mean 'always'?"),
    ],
)
def test_bad_configuration_stops_the_run(project, right, wrong, message):
    project.configure("max_spd = 0.5")
    project.write(
        "pyproject.toml", (project.path / "pyproject.toml").read_text().replace(right, wrong)
    )
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"sex"', '"sexe"', "Unknown column 'sexe'. Did you mean 'sex'?"),
        ("load_model", "load_modle", "Did you mean 'load_model'?"),
        ("loans:load_model", "lons:load_model", "Cannot import 'lons:load_model'"),
        ("loans:applicants", "gone.csv", "There is no data file at"),
    ],
)
def test_an_audit_that_cannot_load_fails_the_build(project, right, wrong, message):
    project.configure("max_spd = 0.5", AUDIT_KEYS.replace(right, wrong))
    result, report = project.report()
    assert result.ret == 1
    assert len(report["problems"]) == 2
    assert message in report["problems"][0]["message"]
