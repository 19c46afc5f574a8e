"""No output of a run holds a row's values, whatever fails."""

import pytest

from pytest_fairgate import Audit
from pytest_fairgate.cli import main
from tests.conftest import AUDIT_KEYS, LOANS

SECRET = "Zelda Quarrington"
PEOPLE = LOANS.replace('"sex":', f'"who": [{SECRET!r}, *"bcdefghijklmnopqrst"], "sex":', 1)
BROKEN = """
import pytest

def crashes(rows): return float(rows["who"].iloc[0])
def hangs(rows): pytest.fail("Timeout >1.0s")
def converts(): return applicants()["who"].map(float)
def looks_up(): return {}[applicants()["who"][0]]

def complains():
    rows = applicants()
    raise ValueError(f"no postcode for {rows['who'][0]}")
"""
TESTS = """
@pytest.fixture
def rows(): return loans.applicants()

@pytest.mark.fairgate("loan", max_spd=0.1)
def test_marked(fairgate_data): ...
def test_bare(fairgate, fairgate_data): assert fairgate.spd("sex") <= 0.1
def test_value(fairgate, fairgate_data): assert len(fairgate_data) == fairgate.spd("sex").value
def test_own(fairgate_model, rows):
    from pytest_fairgate import Audit
    assert len(rows) and Audit(fairgate_model, rows, protected="sex", favorable=1).spd() <= 0.1
"""


@pytest.fixture
def outputs(project, monkeypatch):
    def run(*arguments):
        result, _ = project.report("--junitxml=out/pytest.xml", "-l", "-vv", *arguments)
        files = (project.path / "out").iterdir()
        return result.stdout.str() + result.stderr.str() + "".join(f.read_text() for f in files)

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "out/summary.md"))
    project.write("loans.py", PEOPLE + BROKEN)
    project.tests(TESTS)
    return run


@pytest.mark.parametrize("style", ["--tb=long", "--full-trace"])
@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("", "", "SPD by sex is 0.400"),
        ("load_model", "crashes", "could not convert string to float"),
        ("load_model", "hangs", "Timeout >1.0s"),
        ("applicants", "converts", "could not convert string to float"),
        ("applicants", "looks_up", "KeyError"),
        ("load_model", "complains", "no postcode for …"),
    ],
)
def test_no_row_in_any_output(project, outputs, right, wrong, cause, style):
    project.configure("max_spd = 0.1", AUDIT_KEYS.replace(right, wrong))
    text = outputs(style)
    assert cause in text
    assert "Zelda" not in text


def test_an_override_that_raises_for_a_gate(project, outputs):
    project.configure("max_spd = 0.1")
    project.write(
        "conftest.py",
        "import pytest, loans\n@pytest.fixture\ndef fairgate_data(): loans.converts()",
    )
    text = outputs("pyproject.toml")
    assert "It happened in converts" in text
    assert "Zelda" not in text


def test_a_profile_that_raises(project, outputs, monkeypatch):
    monkeypatch.setattr(Audit, "automatic_profile", lambda *given, **options: float(SECRET))
    project.configure("max_spd = 0.1")
    text = outputs("pyproject.toml")
    assert "The profile failed" in text
    assert "Zelda" not in text


def test_the_command(project, outputs, capsys):
    project.configure("max_spd = 0.1", AUDIT_KEYS.replace("applicants", "complains"))
    assert main(["trial"]) == 2
    error = capsys.readouterr().err
    assert "Loading 'loans:complains' failed with ValueError: no postcode for …" in error
    assert "Zelda" not in error


def test_rows_are_shown_to_a_user_who_asks(project, outputs, monkeypatch):
    monkeypatch.setenv("FAIRGATE_SHOW_ROWS", "1")
    project.configure("max_spd = 0.1", AUDIT_KEYS.replace("applicants", "complains"))
    assert f"no postcode for {SECRET}" in outputs("pyproject.toml")


def test_other_tests_keep_their_tracebacks(project):
    project.configure("max_spd = 1")
    project.tests("@pytest.mark.parametrize('word', ['ab'])\ndef test(word): assert len(word) == 1")
    project.run().stdout.fnmatch_lines(["word = 'ab'", "*where 2 = len('ab')"])


@pytest.mark.parametrize(
    "test",
    [
        "def test(rows):\n    gap = loans.audit().spd()\n    assert gap.value <= 0.1",
        "def test(rows):\n    gap = Audit(loans.approve, rows, **KEYS).spd().value\n    1 / 0",
        "Audit(lambda rows: 1 / 0, ROWS, **KEYS).spd()",
    ],
    ids=["a measure", "a number", "on import"],
)
def test_a_test_that_does_not_keep_its_audit(project, test):
    start = (
        "from pytest_fairgate import Audit\nKEYS = dict(protected='sex', favorable=1)\n"
        "ROWS = loans.applicants().assign(name='zelda'.title())\n"
        "@pytest.fixture\ndef rows(): return ROWS\n"
    )
    project.tests(start + test)
    result = project.run("--showlocals", "--junitxml=pytest.xml")
    assert result.ret
    assert "Zelda" not in result.stdout.str() + (project.path / "pytest.xml").read_text()
