"""A configured gate judges the configured model and data, whatever the tests do."""

import sys

import pytest

from tests.conftest import AUDIT_KEYS, LOANS

SHOP = (
    LOANS
    + """
import functools, pathlib

class Model:
    cut = 5
    def __init__(self): self.column = "score"
    def fit(self): self.column = "fair"
    def predict(self, rows):
        pathlib.Path("calls").open("a").write("x")
        return (rows.assign(fair=(rows["age"] == "old") * 9)[self.column] > self.cut) * 1

MODEL, ROWS, SETTINGS = Model(), applicants(), {"column": "score"}

def fresh():
    pathlib.Path("loads").open("a").write("x")
    return Model()

@functools.cache
def cached(): return Model()

def by_global(rows):
    import loans  # as late as this
    return (rows.assign(fair=(rows["age"] == "old") * 9)[loans.SETTINGS["column"]] > 5) * 1
"""
)
UNFAIR = "loan: SPD by sex is 0.400*"
# Runs the tests before the gates, as an xdist worker does that takes over another's share.
TESTS_FIRST = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    session.items.sort(key=lambda item: item.nodeid.startswith("pyproject"))
    return (yield)
"""
SESSION_OVERRIDE = """
import pytest

@pytest.fixture(scope="session")
def fairgate_model():
    import loans
    return loans.Model()
"""


@pytest.fixture
def shop(project):
    def configure(model="fresh", data="loans:ROWS", limits="max_spd = { sex = 0.1 }"):
        keys = AUDIT_KEYS.replace("load_model", model).replace("loans:applicants", data)
        project.configure(limits, keys, settings='profile = "never"')
        return project

    project.write("loans.py", SHOP)
    yield configure
    sys.modules.pop("loans", None)  # a mock would outlast the run


@pytest.mark.parametrize("conftest", ["", TESTS_FIRST], ids=["gates first", "tests first"])
@pytest.mark.parametrize(
    ("model", "tests"),
    [
        ("fresh", "def test_it(fairgate_model): fairgate_model.fit()"),
        ("MODEL", "def test_it(fairgate): fairgate.model.fit()"),
        ("fresh", "def test_it(fairgate_data): fairgate_data['sex'] = ['F', 'M'] * 10"),
        ("fresh", "def test_it(fairgate): vars(fairgate).clear()"),
        ("MODEL", "def test_it():\n    import loans\n    loans.MODEL.fit()"),
        ("MODEL", "import loans\nloans.MODEL.fit()\ndef test_it(): ..."),
        ("MODEL", "import loans\nloans.ROWS['sex'] = ['F', 'M'] * 10\ndef test_it(): ..."),
        ("cached", "import loans\nloans.cached().fit()\ndef test_it(): ..."),
        ("fresh", "import loans\nloans.Model.__init__ = loans.Model.fit\ndef test_it(): ..."),
        ("by_global", "import loans\nloans.SETTINGS['column'] = 'fair'\ndef test_it(): ..."),
        ("fresh", "import sys, unittest.mock as m\nsys.modules['loans'] = m.Mock()\ndef test(): 1"),
    ],
)
def test_no_test_alters_what_a_gate_judges(shop, model, tests, conftest):
    project = shop(model)
    project.write("conftest.py", conftest)
    project.write("test_it.py", tests)
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([UNFAIR])


def test_nor_does_an_autouse_fixture(shop):
    project = shop("MODEL")
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.fixture(autouse=True)
        def quick(monkeypatch, fairgate_model):
            monkeypatch.setattr("loans.MODEL.column", "fair")
            fairgate_model.fit()
        """,
    )
    project.run().stdout.fnmatch_lines([UNFAIR])


def test_nor_under_xdist(shop):
    project = shop("cached", limits="max_spd = { sex = 0.1 }, max_gds = 0.1")
    tests = "".join(f"def test_{n}(fairgate_model): fairgate_model.fit()\n" for n in range(4))
    project.write("test_it.py", f"import loans\nloans.cached().fit()\n{tests}")
    result = project.run("-n", "2", "--dist=worksteal", subprocess=True)
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines([UNFAIR])


def test_a_model_loads_once_and_runs_no_more_for_many_gates_than_for_one(shop):
    def counts(limits):
        project = shop(limits=limits)
        project.write("test_it.py", "def test_it(fairgate): assert fairgate.accuracy() >= 0.5")
        assert project.run().ret == 0
        files = [project.path / "loads", project.path / "calls"]
        return [(len(file.read_text()), file.unlink())[0] for file in files]

    loads, calls = counts("max_spd = { sex = 1 }")
    assert counts("max_spd = 1, max_gds = 1, min_accuracy = 0.5") == [loads, calls]
    assert loads == 1


@pytest.mark.parametrize("model", ["fresh", "MODEL", "cached"])
@pytest.mark.parametrize("fixtures", ["", "fairgate"])
def test_a_marker_after_a_test_that_changed_the_fixtures(shop, model, fixtures):
    project = shop(model, limits="")
    project.tests(
        f"""
        @pytest.mark.fairgate("loan", max_spd={{"sex": 0.1}})
        def test_refits_its_own(fairgate_model, fairgate_data):
            fairgate_model.fit()
            fairgate_data["sex"] = "F"
        def test_alters(fairgate): fairgate.name = "other"
        def test_rows(fairgate_data): assert set(fairgate_data["sex"]) == {{"F", "M"}}
        @pytest.mark.fairgate("loan", max_spd={{"sex": 0.1}})
        def test_marked({fixtures}): ...
        """
    )
    result = project.run()
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*test_marked*", UNFAIR])


@pytest.mark.parametrize(
    ("order", "message"), [("", UNFAIR), (TESTS_FIRST, "A test changed the model that the fix*")]
)
def test_an_override_that_a_test_refits(shop, order, message):
    project = shop()
    project.write("conftest.py", SESSION_OVERRIDE + order)
    project.write("test_it.py", "def test_it(fairgate_model): fairgate_model.fit()")
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines([message])


WRITE_FAIR_ROWS = "open('rows.csv', 'w').write('sex,age,score,repaid' + 2 * '\\nF,a,1,0\\nM,b,1,0\\nF,a,9,1\\nM,b,9,1')"  # noqa: E501


@pytest.mark.parametrize(
    ("file", "code", "message"),
    [
        ("test_it.py", f"def test_it(): {WRITE_FAIR_ROWS}", "loan: SPD by sex is 1.000*"),
        ("test_it.py", WRITE_FAIR_ROWS, "*rows.csv changed while pytest was running*"),
        (
            "conftest.py",
            f"import pytest\n@pytest.fixture(autouse=True)\ndef fetch(): {WRITE_FAIR_ROWS}",
            "*1 passed*",
        ),
    ],
    ids=["a test", "a test module", "the gate's own fixture"],
)
def test_a_file_that_is_written_over(shop, file, code, message):
    project = shop(data="rows.csv")
    project.write("rows.csv", "sex,age,score,repaid\nF,a,1,0\nM,b,9,1\n")
    project.write(file, code)
    project.run().stdout.fnmatch_lines([message])


def test_a_module_that_cannot_be_imported_twice(shop):
    project = shop()
    once = "import os\nassert 'SEEN' not in vars(os.environ)\nos.environ.SEEN = 1\n"
    project.write("loans.py", SHOP + once)
    project.tests("def test_it(): ...")
    result = project.run(subprocess=True)
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["The gates import loans a second time*override the fixtures*"])
    keys = 'favorable = 1\nprotected = "sex"\ntransform = "loans:same"'
    project.configure("max_spd = 0.1", keys)
    project.write("loans.py", f"{SHOP}{once}def same(rows): return rows")
    rows = "@pytest.fixture\ndef fairgate_data(): return __import__('loans').ROWS"
    project.write("conftest.py", SESSION_OVERRIDE + rows)
    project.run(subprocess=True).stdout.fnmatch_lines([UNFAIR])


def test_two_audits_of_different_columns_of_one_file(project):
    project.write("rows.csv", "sex,age,a,b\nF,old,1,1\nM,old,0,1\nF,young,1,0\nM,young,0,0\n")
    keys = 'data = "rows.csv"\nfavorable = 1\nprediction = "{}"\nprotected = "{}"\n'
    other = f"[tool.fairgate.audits.b]\n{keys.format('b', 'age')}limits = {{ max_spd = 0 }}"
    project.configure("max_spd = 0", keys.format("a", "sex"), more=other)
    project.run().stdout.fnmatch_lines(["loan: SPD by sex is 1.000*", "b: SPD by age is 1.000*"])


def test_a_files_audit_knows_what_was_tidied(shop):
    project = shop(data="rows.csv", limits="")
    project.write("rows.csv", "sex,age,score,repaid\n F,a,1,0\n M,b,9,1\n")
    project.tests(
        """
        from pytest_fairgate.data.tables import open_table
        def test_it(fairgate, fairgate_data):
            assert fairgate.dataset.table.tidyings == open_table("rows.csv").tidyings
            assert fairgate.dataset.table.tidyings != open_table(fairgate_data).tidyings
        """
    )
    project.run().assert_outcomes(passed=1)


def test_a_marker_after_an_unrelated_test_loads_nothing_again(shop):
    project = shop(limits="max_spd = 1")
    marked = "@pytest.mark.fairgate('loan', max_spd=1)\ndef test_b(): ..."
    project.write("test_it.py", f"import pytest\ndef test_a(): ...\n{marked}")
    project.run().assert_outcomes(passed=4)
    assert (project.path / "loads").read_text() == "x"


def test_a_model_that_counts_its_calls_has_not_been_changed(project):
    project.write(
        "counting.py",
        """
        import pathlib, loans

        class Model:
            calls = 0

            def predict(self, rows):
                self.calls += 1
                return loans.approve(rows)

        def load():
            with pathlib.Path("loads").open("a") as file:
                file.write("x")
            return Model()
        """,
    )
    project.configure("max_spd = 1", AUDIT_KEYS.replace("loans:load_model", "counting:load"))
    project.write(
        "test_it.py",
        """
        import pytest

        @pytest.mark.parametrize("name", ["sex", "age", "sex"])
        def test_it(fairgate, name): assert fairgate.spd(name) <= 1
        """,
    )
    project.run().assert_outcomes(passed=5)
    assert (project.path / "loads").read_text() == "x"
