import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.conftest import AUDIT_KEYS, LOANS

FILE = "fairgate-baseline.json"
GATE = "max_spd = { sex = 0.9 }, max_regression = 0.1"


def approve_more_men(project, count):
    """Raises the gap by sex from 0.4 by a tenth for each."""
    men = [9] * (6 + count) + [1] * (4 - count)
    project.write("loans.py", LOANS.replace("[9, 9, 9, 9, 9, 9, 1, 1, 1, 1]", str(men)))


def entries(project):
    saved = json.loads((project.path / FILE).read_text())["entries"]
    return [
        (entry["audit"], entry["metric"], *entry["attributes"], entry["value"]) for entry in saved
    ]


def test_a_missing_entry_fails_and_names_the_command(project):
    project.configure(GATE)
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*has no entry for it. Run `pytest --fairgate-update`*"])
    assert not (project.path / FILE).exists()


@pytest.mark.parametrize(("men", "status"), [(-1, 0), (0, 0), (1, 0), (2, 1)])
def test_worsening_is_compared_exactly(project, men, status):
    project.configure(GATE)
    assert project.run("--fairgate-update").ret == 0
    approve_more_men(project, men)
    result, report = project.report()
    assert result.ret == status
    del report["checks"][0]["baseline"]["recorded"]
    assert report["checks"][0]["baseline"] == {
        "value": 0.4,
        "worsening": men / 10,
        "changed": ["data"] if men else [],
    }


def test_a_fall_in_accuracy_is_a_worsening(project):
    project.tests(
        "@pytest.mark.fairgate(min_accuracy=0, max_regression=0.01)\ndef test_it(loan): ..."
    )
    project.run("--fairgate-update")
    approve_more_men(project, 1)
    project.run().stdout.fnmatch_lines(
        ["loan: accuracy is 0.850*worsening is 0.050, over the limit*"]
    )


def test_a_value_edited_by_hand_is_the_one_that_counts(project):
    project.configure(GATE)
    project.run("--fairgate-update")
    project.write(FILE, (project.path / FILE).read_text().replace("0.4", "0.2"))
    assert project.run().ret == 1


def test_an_update_never_waives_an_absolute_limit(project):
    project.configure("max_spd = { sex = 0.1 }, max_regression = 0")
    project.run("--fairgate-update").assert_outcomes(passed=1, failed=1)


def test_an_update_never_records_a_constant_model(project):
    project.configure(GATE)
    project.run("--fairgate-update")
    project.write("loans.py", LOANS.replace("> 5", "> 50"))
    project.run("--fairgate-update").assert_outcomes(failed=2)
    assert entries(project) == [("loan", "spd", "sex", 0.4)]


def test_an_update_keeps_what_did_not_run_and_is_sorted(project):
    project.configure("max_spd = 0.9, min_accuracy = 0, max_regression = 0")
    project.run("--fairgate-update")
    approve_more_men(project, 2)
    project.run("--fairgate-update", "-k", "sex")
    assert entries(project) == [
        ("loan", "accuracy", 0.9),
        ("loan", "spd", "age", 0),
        ("loan", "spd", "sex", 0.6),
    ]


def test_an_update_that_changes_nothing_changes_no_byte(project):
    project.configure(GATE)
    project.run("--fairgate-update")
    checked_out_on_windows = (project.path / FILE).read_bytes().replace(b"\n", b"\r\n")
    (project.path / FILE).write_bytes(checked_out_on_windows)
    project.write("loans.py", LOANS.replace("    })", "    }).sample(frac=1)"))
    assert project.run("--fairgate-update").ret == 0
    assert (project.path / FILE).read_bytes() == checked_out_on_windows


def test_an_entry_has_the_date_and_the_commit_of_its_last_change(project, monkeypatch):
    def stamps():
        saved = json.loads((project.path / FILE).read_text())["entries"]
        return {entry["audit"]: entry["recorded"] for entry in saved}

    marked = "@pytest.mark.fairgate(max_gds=1, max_regression=1)\ndef test_{0}({0}): ...\n"
    other = "@pytest.fixture\ndef other(): return loans.audit(lambda rows: rows.sex == 'M')\n"
    project.tests(other + marked.format("loan") + marked.format("other"))
    days = {str(datetime.now(UTC).date())}
    monkeypatch.setenv("GITHUB_SHA", "first")
    project.run("--fairgate-update")
    monkeypatch.setenv("GITHUB_SHA", "second")
    project.write(
        "loans.py", LOANS.replace('rows["score"] > 5', "rows.eval(\"score > 5 & sex == 'M'\")")
    )
    project.run("--fairgate-update")
    assert {name: one["commit"] for name, one in stamps().items()} == {
        "loan": "second",
        "other": "first",
    }
    day = stamps()["loan"]["date"]
    assert day in days | {str(datetime.now(UTC).date())}
    project.run().stdout.fnmatch_lines([f"*The baseline is *, recorded on {day} at commit second."])


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("label =", 'features = ["score"]\nlabel =', "features"),
        ('"sex", ', '{ name = "sex", privileged = "M" }, ', "groups"),
    ],
)
def test_a_change_since_the_baseline_is_pointed_out(project, old, new, changed):
    project.configure(GATE)
    project.run("--fairgate-update")
    project.write("pyproject.toml", (project.path / "pyproject.toml").read_text().replace(old, new))
    project.run().stdout.fnmatch_lines([f"*The {changed} changed since the baseline."])


def test_another_explainer_is_pointed_out(project):
    project.write(
        "loans.py", LOANS.replace('(rows["score"] > 5).astype(int)', 'rows["score"] / 10')
    )
    keys = AUDIT_KEYS + 'output = "probabilities"'
    project.configure("max_vef = 1, max_regression = 1", keys)
    assert project.run("--fairgate-update").ret == 0
    project.configure("max_vef = 1, max_regression = 1", keys + "\ntop_ratio = 0.5")
    project.run().stdout.fnmatch_lines(["*The explainer changed since the baseline."])


def test_another_path(project):
    project.configure(GATE, settings='baseline = "audit/values.json"')
    project.run("--fairgate-update")
    assert project.run().ret == 0
    project.run("--fairgate-baseline=other.json").stdout.fnmatch_lines(
        ["*--fairgate-baseline=other.json`*"]
    )


def test_parametrised_audits_have_their_own_entries(project):
    project.tests(
        """
        @pytest.fixture(params=["sex", "age"])
        def column(request): return request.param
        @pytest.fixture
        def biased(column): return loans.audit(lambda rows: rows[column].isin(["M", "old"]))
        @pytest.mark.fairgate(max_spd={"sex": 1}, max_regression=0)
        def test_it(biased): ...
        """
    )
    assert project.run("--fairgate-update").ret == 0
    assert entries(project) == [("biased[age]", "spd", "sex", 0), ("biased[sex]", "spd", "sex", 1)]


def test_two_audits_of_one_name_cannot_share_an_entry(project):
    test = "@pytest.mark.fairgate(max_spd=1, max_regression=0)\ndef test_it(loan): ..."
    project.tests(test)
    project.tests(
        f"@pytest.fixture\ndef loan(): return loans.audit(lambda r: r.sex == 'M')\n{test}",
        "test_b.py",
    )
    result = project.run("--fairgate-update")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*Different audits are called 'loan'*"])


def test_max_regression_alone_is_an_error(project):
    project.configure("max_regression = 0.1")
    assert project.run().ret == pytest.ExitCode.USAGE_ERROR


MARKED = "@pytest.mark.fairgate(max_gds=1, max_regression=0)\ndef test_it(loan): ...\n"


@pytest.mark.parametrize(
    ("arguments", "test"),
    [
        (["-k", "sex"], MARKED),
        (["-m", "fairgate"], MARKED),
        (["test_it.py"], MARKED),
        (["--deselect", "test_it.py"], MARKED),
        (["--lf"], MARKED),
        (["-x"], "def test_first(): assert 0\n" + MARKED),
        ([], "@pytest.mark.skip\n" + MARKED),
        ([], MARKED.replace("...", "assert 0")),
        ([], "pytest.importorskip('not_installed')\n" + MARKED),
        (["--continue-on-collection-errors"], "import not_installed\n" + MARKED),
        (["-p", "shard"], MARKED),
    ],
)
def test_prune_refuses_a_partial_run(project, arguments, test):
    project.configure(GATE)
    project.write("shard.py", "def pytest_collection_modifyitems(items): del items[0]")
    project.tests(MARKED)
    project.run("--fairgate-update")
    before = (project.path / FILE).read_bytes()
    project.tests(test)
    project.pytester.syspathinsert()
    result = project.run("--fairgate-prune", *arguments)
    assert result.ret != 0
    assert "needs the whole suite" in result.stdout.str() + result.stderr.str()
    assert (project.path / FILE).read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:60], "is not a whole baseline"),
        (lambda text: "", "is not a whole baseline"),
        (lambda text: "[]", "is not a whole baseline"),
        (lambda text: text.replace("0.4", '"low"'), "is not a whole baseline"),
        (lambda text: text.replace("0.4", "NaN"), "repeated or impossible"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n", "merge conflict"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "Upgrade"),
    ],
)
def test_a_spoilt_baseline_is_an_error_and_is_left_alone(project, spoil, message):
    project.configure(GATE)
    project.run("--fairgate-update")
    spoilt = spoil((project.path / FILE).read_text())
    (project.path / FILE).write_text(spoilt)
    for arguments in ([], ["--fairgate-update"], ["--fairgate-prune"]):
        result = project.run(*arguments)
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        assert message in result.stderr.str()
    assert (project.path / FILE).read_text() == spoilt


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_during_an_update_leaves_the_old_baseline_whole(project):
    project.configure(GATE)
    project.run("--fairgate-update")
    before = (project.path / FILE).read_bytes()
    approve_more_men(project, 2)
    # Killed when the new content has been written, and nothing has been renamed yet.
    project.write("conftest.py", "import os\nos.fsync = lambda file: os.kill(os.getpid(), 9)")
    assert project.run("--fairgate-update", subprocess=True).ret == -9
    assert (project.path / FILE).read_bytes() == before


def test_shards_that_update_at_once_lose_nothing(project):
    project.configure("max_spd = 0.9, max_regression = 0")
    command = [sys.executable, "-m", "pytest", "-q", "--fairgate-update", "-k"]
    shards = [subprocess.Popen([*command, name], cwd=project.path) for name in ("sex", "age")]
    assert [shard.wait() for shard in shards] == [0, 0]
    assert len(entries(project)) == 2
