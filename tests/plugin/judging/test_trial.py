"""Trials from pytest and from the command."""

import re
import shlex

import pytest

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


def suggested(result):
    line = next(line for line in result.outlines if "easure the options: " in line)
    return shlex.split(line.partition("the options: ")[2])


def test_the_suggested_command_leads_to_a_passing_gate(hiring, capsys):
    command = suggested(hiring.run())
    assert command == ["fairgate", "trial", "loan", "sex"]
    methods = ["--methods", "reweighing", "group-thresholds"]
    capsys.readouterr()
    assert main([*command[1:], *methods, "--save", "fair.pkl"]) == 0
    assert "It would pass the gates." in capsys.readouterr().out
    keys = KEYS.replace('"hiring:model"', '"fair.pkl"\ntrusted = true')
    hiring.configure("max_spd = 0.1, min_accuracy = 0.65", keys)
    hiring.run().assert_outcomes(passed=2)


def test_a_saved_model_finds_the_projects_modules(hiring, capsys):
    hiring.write("src/steps.py", "def same(rows): return rows")
    keys = KEYS + 'transform = "steps:same"'
    hiring.configure("max_spd = 0.1", keys)
    assert main(["trial", "--methods", "group-thresholds", "--save", "fair.pkl"]) == 0
    assert 'remove transform and set:\n  model = "fair.pkl"' in capsys.readouterr().out
    hiring.configure("max_spd = 0.1", KEYS.replace('"hiring:model"', '"fair.pkl"\ntrusted = true'))
    hiring.run(subprocess=True).assert_outcomes(passed=1)


def test_a_method_that_passes_the_gates_is_saved_before_one_that_scores_higher(hiring, capsys):
    hiring.configure("max_spd = 0.1, max_cds = 0.03", KEYS)
    methods = ["--methods", "group-thresholds", "disparate-impact-remover"]
    assert main(["trial", *methods, "--save", "fair.pkl"]) == 0
    output = capsys.readouterr().out
    assert "The best method is disparate-impact-remover" in output
    assert "Saved the model of group-thresholds" in output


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
    assert len(by_method) == 11
    assert (trial["before"]["passes_gates"], by_method[trial["best"]]["passes_gates"]) == (
        False,
        True,
    )
    assert by_method["group-thresholds"]["needs_protected"]
    assert f"the profile's advice of {trial['recommended']}" in trial["conclusion"]
    result.stdout.fnmatch_lines(
        ["  Method *Category *SPD *CDS *Accuracy *Time *Gates", "The best method is *"]
    )
    assert trial["best"] in (hiring.path / "out/report.html").read_text()


def test_without_training_rows_the_message_asks_for_them(project):
    project.configure("max_spd = 0.1")
    result = project.run("--fairgate-trial")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*Give the audit its train rows*fairgate trial loan sex"])


def test_an_error_in_the_trial_changes_no_verdict(hiring):
    hiring.configure(
        "max_spd = 0.1", KEYS.replace("hiring:training", "gone.csv"), settings="trial = true"
    )
    result = hiring.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["loan: SPD by sex is*", "The trial failed, and the verdict stands*gone.csv*"]
    )


def test_pytest_and_the_command_judge_candidates_alike(hiring, capsys, monkeypatch):
    trial, methods = Audit.trial, ["reweighing", "group-thresholds"]
    monkeypatch.setattr(
        Audit, "trial", lambda *given, **options: trial(*given, **options | {"methods": methods})
    )
    hiring.configure("max_spd = 1, max_regression = 0.001", KEYS)
    hiring.run("--fairgate-update")
    baseline = hiring.path / "fairgate-baseline.json"
    baseline.write_text(re.sub(r'"value": [\d.]+', '"value": 0.2', baseline.read_text()))
    result, report = hiring.report("--fairgate-trial")
    result.assert_outcomes(passed=1, failed=1)
    (record,) = report["trials"].values()
    # Each is within the baseline's 0.2, though none is within 0.001 of no gap at all.
    assert [(0.001 < one["gap"] < 0.2, one["passes_gates"]) for one in record["candidates"]] == [
        (True, True)
    ] * 2
    capsys.readouterr()
    assert main(["trial", "loan", "sex"]) == 0
    assert record["conclusion"] in capsys.readouterr().out


def test_a_trial_of_the_projects_own_class_which_a_test_module_also_imports(hiring, monkeypatch):
    trial, methods = Audit.trial, ["reweighing", "group-thresholds"]
    monkeypatch.setattr(
        Audit, "trial", lambda *given, **options: trial(*given, **options | {"methods": methods})
    )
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
