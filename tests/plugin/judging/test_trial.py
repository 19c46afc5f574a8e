"""Trials from pytest and from the command."""

import re
import shlex

import pytest
import tomlkit

from pytest_fairgate import Audit
from pytest_fairgate.cli import main

HIRING = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression

def rows(seed):
    random = np.random.default_rng(seed)
    sex = np.arange(1500) % 2
    skill = random.normal(size=1500)
    hired = skill + 0.8 * sex + random.normal(size=1500) > 0.4
    return pd.DataFrame({"sex": sex, "skill": skill, "hired": hired * 1})

def training(): return rows(0)
def holdout(): return rows(1)
def model(): return LogisticRegression().fit(rows(0)[["sex", "skill"]], rows(0).hired)
"""
KEYS = """
model = "hiring:model"
data = "hiring:holdout"
train = "hiring:training"
label = "hired"
favorable = 1
protected = ["sex"]
"""


@pytest.fixture
def hiring(project):
    project.write("hiring.py", HIRING)
    project.configure("max_spd = 0.1, min_accuracy = 0.65", KEYS)
    return project


@pytest.fixture
def few_methods(monkeypatch):
    trial, methods = Audit.trial, ["drop-features", "group-thresholds"]
    monkeypatch.setattr(
        Audit, "trial", lambda *given, **options: trial(*given, **options | {"methods": methods})
    )


def suggested(result):
    line = next(line for line in result.outlines if "cheapest fix that passes: " in line)
    return shlex.split(line.partition("that passes: ")[2])


def follow(project, output):
    """Edit the audit's table as the command's last lines say."""
    step, *lines = output[output.index("Saved the model") :].splitlines()
    stale = re.search("remove (.*) and set:", step)
    file = project.path / "pyproject.toml"
    content = tomlkit.parse(file.read_text())
    table = content["tool"]["fairgate"]["audits"]["loan"]
    for key in stale[1].split(", ") if stale else ():
        del table[key]
    table.update(tomlkit.parse("\n".join(lines)).unwrap())
    file.write_text(tomlkit.dumps(content))


def test_the_suggested_commands_lead_to_a_passing_build(hiring, capsys):
    failed = hiring.run()
    failed.stdout.fnmatch_lines(
        [
            "Carried most by: sex itself*",
            "The model reads sex itself, which carries about *% of the gap.",
        ]
    )
    assert suggested(failed) == ["fairgate", "trial", "loan"]
    capsys.readouterr()
    assert main(suggested(failed)[1:]) == 0
    command = shlex.split(capsys.readouterr().out.splitlines()[-1].partition(": ")[2])
    assert command == ["fairgate", "trial", "loan", "--save", "fair.joblib"]
    assert main(command[1:]) == 0
    follow(hiring, capsys.readouterr().out)
    hiring.run().assert_outcomes(passed=2)


def test_a_saved_pickle_finds_the_projects_modules(hiring, capsys):
    hiring.write("src/steps.py", "def same(rows): return rows")
    hiring.configure("max_spd = 0.1", KEYS + 'transform = "steps:same"')
    options = ["trial", "--methods", "group-thresholds", "--save", "fair.pkl"]
    assert main(options) == 2
    assert not (hiring.path / "fair.pkl").exists()
    assert main([*options, "--allow", "protected"]) == 0
    follow(hiring, capsys.readouterr().out)
    hiring.run(subprocess=True).assert_outcomes(passed=1)


def test_a_deselected_markers_limit_counts(hiring, capsys):
    hiring.configure("max_spd = 0.5", KEYS)
    hiring.write("pytest.ini", "[pytest]\naddopts = -k 'not nightly'")
    marked = "@pytest.mark.fairgate(max_spd=0.15)\ndef test_nightly(fairgate): ..."
    hiring.write("test_it.py", f"import pytest\n{marked}")
    assert main(["trial", "--methods", "reweighing", "drop-features", "--save", "fair.joblib"]) == 0
    output = capsys.readouterr().out
    assert re.search("unmitigated .* fail", output)
    follow(hiring, output)
    hiring.run("-k", "nightly").stdout.fnmatch_lines(["*1 passed*"])


def test_a_name_that_can_hold_no_winner_is_refused_before_the_trial(hiring, capsys):
    assert main(["trial", "--save", "fair.json"]) == 2
    printed = capsys.readouterr()
    assert "cannot be saved as fair.json" in printed.err
    assert not printed.out


def test_a_markers_limit_counts_and_every_output_names_one_winner(hiring, capsys, few_methods):
    hiring.configure("max_spd = 0.15", KEYS)
    hiring.write(
        "test_it.py",
        "import pytest\n@pytest.mark.fairgate(max_cds=0.01, min_accuracy=0.65)\n"
        "def test(fairgate): ...",
    )
    result, report = hiring.report("--fairgate-trial")
    result.assert_outcomes(failed=2)
    (trial,) = report["trials"].values()
    passes = {one["method"]: one["passes_gates"] for one in trial["candidates"]}
    assert passes["drop-features"]
    assert (trial["best"], len(trial["limits"])) == ("drop-features", 3)
    assert "'drop-features'" in trial["code"]
    assert trial["command"] in (hiring.path / "out/report.html").read_text()
    assert "The causal profile" not in result.stdout.str()
    capsys.readouterr()
    assert main(shlex.split(trial["command"])[1:]) == 0
    output = capsys.readouterr().out
    assert trial["conclusion"] in output
    follow(hiring, output)
    hiring.run().assert_outcomes(passed=2)


def test_waived_checks_and_recorded_decisions_get_a_next_step(hiring):
    waiver = 'audit = "loan"\nlimit = "max_spd"\nreason = "r"\nexpires = 2999-01-01\nceiling = 1'
    hiring.configure("max_spd = 0.1", KEYS, settings=f"[[tool.fairgate.waivers]]\n{waiver}")
    hiring.run().stdout.fnmatch_lines(["*fix that needs no waiver: fairgate trial loan"])
    hiring.configure(
        "max_spd = 0.1",
        KEYS.replace('model = "hiring:model"', 'prediction = "hired"').replace(
            'train = "hiring:training"', ""
        ),
    )
    hiring.run().stdout.fnmatch_lines(["These decisions are recorded, so the fix belongs*"])


def test_an_overridden_fixture_makes_it_a_pytest_trial(hiring):
    hiring.write(
        "conftest.py",
        "import pytest, hiring\n@pytest.fixture\ndef fairgate_data(): return hiring.rows(2)",
    )
    command = suggested(hiring.run())
    assert command == ["pytest", "--fairgate-trial", "pyproject.toml::loan::max_spd-sex"]
    result, report = hiring.report(*command[1:])
    result.assert_outcomes(failed=1)
    (trial,) = report["trials"].values()
    by_method = {one["method"]: one for one in trial["candidates"]}
    assert len(by_method) == 14
    assert (trial["before"]["passes_gates"], by_method[trial["best"]]["passes_gates"]) == (
        False,
        True,
    )
    assert by_method["group-thresholds"]["needs_protected"]
    result.stdout.fnmatch_lines(
        ["The cheapest fix that meets the limits is *", "  Method *SPD *CDS *Accuracy lost *Gates"]
    )
    assert trial["best"] in (hiring.path / "out/report.html").read_text()


def test_without_training_rows_the_message_asks_for_them(project):
    project.configure("max_spd = 0.1")
    result = project.run("--fairgate-trial")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*give the audit its train rows and run: fairgate trial loan"])


def test_an_error_in_the_trial_changes_no_verdict(hiring):
    hiring.configure(
        "max_spd = 0.1", KEYS.replace("hiring:training", "gone.csv"), settings="trial = true"
    )
    result = hiring.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["loan: SPD by sex is*", "The trial failed, and the verdict stands*gone.csv*"]
    )


def test_pytest_and_the_command_judge_candidates_alike(hiring, capsys, few_methods):
    hiring.configure("max_spd = 1, max_regression = 0.001", KEYS)
    hiring.run("--fairgate-update")
    baseline = hiring.path / "fairgate-baseline.json"
    baseline.write_text(re.sub(r'"value": [\d.]+', '"value": 0.2', baseline.read_text()))
    result, report = hiring.report("--fairgate-trial")
    result.assert_outcomes(passed=1, failed=1)
    (record,) = report["trials"].values()
    # Each is within the baseline's 0.2, though none is within 0.001 of no gap at all.
    assert [(0.001 < one["gap"] < 0.201, one["passes_gates"]) for one in record["candidates"]] == [
        (True, True)
    ] * 2
    capsys.readouterr()
    assert main(["trial", "loan", "sex"]) == 0
    assert record["conclusion"] in capsys.readouterr().out


def test_a_trial_of_the_projects_own_class_which_a_test_module_also_imports(hiring, few_methods):
    own = "class Own(LogisticRegression): ...\ndef model(): return Own("
    hiring.write("hiring.py", HIRING.replace("def model(): return LogisticRegression(", own))
    hiring.write(
        "test_it.py", "import hiring\ndef test(fairgate): assert type(fairgate.model) is hiring.Own"
    )
    result, report = hiring.report("--fairgate-trial")
    result.assert_outcomes(passed=2, failed=1)
    (record,) = report["trials"].values()
    assert [one["reason"] for one in record["candidates"]] == [None, None]
    assert all(audit["model_hash"] for audit in report["audits"].values())
