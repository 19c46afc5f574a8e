import tomllib

import joblib
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from pytest_fairgate.cli import main

OTHER_CONTENT = (
    b"# Keep me.\r\n[project]\r\nname   = 'theirs' # and me\r\n\r\n[tool.ruff]\r\nfix = true"
)


@pytest.fixture
def files(project):
    rows = pd.DataFrame({"Gender": ["F", "M"] * 30, "age": range(20, 80), "job": list("abc") * 20})
    rows["target"] = ((rows.age > 60) | (rows.Gender == "M") & (rows.age > 30)).map(
        {True: "yes", False: "no"}
    )
    rows.to_csv("people.csv", index=False, sep=";")
    encoder = make_column_transformer((OneHotEncoder(), ["Gender", "job"]), remainder="passthrough")
    joblib.dump(
        make_pipeline(encoder, LogisticRegression()).fit(rows.iloc[:, :3], rows.target),
        "model.joblib",
    )
    (project.path / "pyproject.toml").write_bytes(OTHER_CONTENT)
    return project


def added(project):
    return tomllib.loads((project.path / "pyproject.toml").read_text())["tool"]["fairgate"][
        "audits"
    ]


def test_init_adds_a_working_audit_and_keeps_the_rest(files, capsys):
    assert main(["init", "people.csv", "model.joblib", "--trusted", "--favorable", "yes"]) == 0
    assert (files.path / "pyproject.toml").read_bytes().startswith(OTHER_CONTENT)
    assert added(files)["people"] == {
        "data": "people.csv",
        "model": "model.joblib",
        "trusted": True,
        "favorable": "yes",
        "label": "target",
        "protected": ["Gender", {"name": "age", "cuts": [25, 73]}],
        "features": ["Gender", "age", "job"],
        "limits": {
            "max_spd": 0.1,
            "max_gds": 0.2,
            "max_cds": 0.05,
            "min_accuracy": pytest.approx(0.9, abs=0.08),
        },
    }
    assert "FAIL  people: SPD by Gender" in capsys.readouterr().out
    files.run().assert_outcomes(failed=6, passed=1)


def test_init_finds_the_order_of_a_models_outputs_and_refuses_the_wrong_one(files, capsys):
    files.write("old.py", "def decide(rows): return (rows.age < 45) * 1")
    arguments = ["init", "people.csv", "old:decide", "--favorable", "yes"]
    assert main([*arguments, "--classes", "no", "yes"]) == 2
    assert "wrong way round" in capsys.readouterr().err
    assert main(arguments) == 0
    assert added(files)["people"]["classes"] == ["yes", "no"]


def test_init_for_decisions_and_a_second_audit(files):
    arguments = ["init", "people.csv", "--prediction", "target", "--favorable", "yes"]
    assert main([*arguments, "--protected", "job"]) == 0
    assert main(arguments) == 2
    assert main([*arguments, "--name", "by age", "--protected", "age=30,60"]) == 0
    assert added(files)["by age"]["protected"] == [{"name": "age", "cuts": [30, 60]}]
    files.run().assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("people.csv model.joblib --trusted", "'target' holds 'no', 'yes'"),
        ("people.csv model.joblib --favorable yes", "write: --trusted"),
        ("people.csv model.joblib --trusted --favorable Yes", "Did you mean 'yes'"),
        (
            "people.csv model.joblib --trusted --favorable yes --protected gendr",
            "Did you mean 'Gender'",
        ),
        ("people.csv --favorable yes", "Give a model"),
        ("people.csv --score age --threshold 99 --favorable 1 --label Gender", "constant"),
        ("nobody.csv model.joblib", "no data file"),
    ],
)
def test_init_writes_nothing_that_does_not_work(files, capsys, arguments, message):
    assert main(["init", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert (files.path / "pyproject.toml").read_bytes() == OTHER_CONTENT
