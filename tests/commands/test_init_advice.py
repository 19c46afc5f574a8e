"""What `fairgate init` advises is followed here, and must work."""

import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate.cli import main

RECORDED = "--prediction p --favorable 1"


@pytest.fixture
def rows(project):
    Path("pyproject.toml").write_text("")
    n = np.arange(400)
    rows = pd.DataFrame({"sex": np.where(n % 2, "M", "F"), "age": 20 + n % 53, "p": n // 2 % 2})
    return rows.assign(label=rows.p)


@pytest.fixture
def init(capsys):
    def run(rows, arguments=RECORDED, file="t.csv"):
        if rows is not None:
            rows.to_csv(file, index=False) if file == "t.csv" else rows.to_parquet(file)
        capsys.readouterr()
        status = main(["init", file, *shlex.split(arguments)])
        return status, "".join(capsys.readouterr())

    return run


def written():
    return tomllib.loads(Path("pyproject.toml").read_text())["tool"]["fairgate"]["audits"]["t"]


@pytest.mark.parametrize("decision", [0, 1])
def test_a_constant_column(rows, init, decision):
    rows = rows.assign(decided=rows.p, p=decision)
    status, said = init(rows)
    assert (status, said.count("--")) == (2, 1)
    assert "constant" in said
    assert "--prediction" in said
    assert init(rows, "--prediction decided --favorable 1")[0] == 0


def test_a_cure_that_has_no_flag_comes_as_a_table(project, rows, init):
    arguments = "--score age --threshold 99 --favorable 1 --protected sex"
    status, said = init(rows.drop(columns="label"), arguments)
    assert (status, "--transform" in said) == (2, False)
    Path("pyproject.toml").write_text(said.partition("by hand:")[2])
    assert "allow_constant" in written()
    project.run().assert_outcomes(passed=1)


def test_missing_labels_name_their_flag(rows, init):
    arguments = "--prediction p --favorable 1 --protected sex"
    status, said = init(rows.assign(label=rows.label.mask(rows.age.eq(20))), arguments)
    assert (status, "--missing drop" in said) == (2, True)
    assert init(None, f"{arguments} --missing drop")[0] == 0
    assert written()["missing"] == "drop"


@pytest.mark.parametrize("name", ["Race/Ethnicity", "race_or_ethnicity"])
def test_race_and_ethnicity_in_one_column_are_protected(rows, init, name):
    assert init(rows.rename(columns={"sex": name}), "--prediction p --favorable 1")[0] == 0
    assert name in written()["protected"]


def test_an_inverted_column_of_decisions(rows, init):
    status, said = init(rows.assign(p=1 - rows.p))
    assert (status, "--classes" in said) == (2, False)
    assert "Swap the two values" in said
    assert init(rows)[0] == 0


def test_an_inverted_score(rows, init):
    rows, arguments = rows.assign(p=0.9 - 0.8 * rows.p), "--score p --threshold 0.5 --favorable 1"
    status, said = init(rows, arguments)
    assert status == 2
    assert init(rows, arguments + said.partition("Add")[2])[0] == 0
    assert written()["limits"]["min_accuracy"] == 0.97


def test_numbered_decisions_beside_labels_in_words(rows, init):
    rows = rows.assign(label=np.where(rows.p, "refuse", "accept"))
    assert init(rows, "--prediction p --favorable accept")[0] == 0
    assert written()["classes"] == ["accept", "refuse"]


@pytest.mark.parametrize("protected", ["", "--protected age=40"])
@pytest.mark.parametrize(
    ("file", "spell"),
    [("t.parquet", str), ("t.csv", "{} years".format), ("t.csv", lambda n: n if n < 72 else "72+")],
)
def test_ages_stored_as_text(rows, init, protected, file, spell):
    rows["age"] = rows.age.map(spell)
    status, said = init(rows, f"{RECORDED} {protected}", file)
    assert (status, "CUT" in said) == (2, False)
    assert "'age' holds numbers as text" in said
    assert init(rows, f"{RECORDED} --protected sex --name other", file)[0] == 0
    rows["age"] = pd.to_numeric(rows.age.astype(str).str.extract(r"(\d+)")[0])
    assert init(rows, f"{RECORDED} {protected}", file)[0] == 0
    assert written()["protected"][-1]["cuts"]


@pytest.mark.parametrize("arguments", [RECORDED, "model:decide --favorable 1"])
@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"\x80\x04Okafor", "save it as 'CSV UTF-8'"),
        (b"Dear Okafor\nThanks\n", "first line"),
        (b'{"name": "Okafor", "sex": "F"}\n', ".jsonl"),
        (b"Okafor,Male,31\nLi,Female,45\n", "first line"),
    ],
)
def test_a_file_that_is_not_a_table(rows, init, arguments, content, advice):
    Path("t.dat").write_bytes(content)
    status, said = init(None, arguments, "t.dat")
    assert (status, advice in said, "Okafor" in said) == (2, True, False)


def test_columns_that_look_protected_are_listed_as_entries_that_work(project, rows, init):
    n = np.arange(400)
    rows = rows.assign(
        HISP=n // 4 % 20,
        q7=np.where(n // 4 % 2, "Male", "Female"),
        dob=pd.date_range("1970", periods=400),
        mileage=n,
        race_Asian_Pacific=n // 4 % 3 == 0,
        race_White=n // 4 % 3 == 1,
    )
    status, said = init(rows, f"{RECORDED} --protected sex")
    listed = said.partition("add it to protected:")[2].partition("\n\n")[0]
    assert status == 0
    assert "# dob holds dates" in listed
    config = Path("pyproject.toml")
    config.write_text(config.read_text().replace('["sex"]', f'["sex",{listed}\n]'))
    assert written()["protected"] == [
        "sex",
        {"name": "race", "one_hot": ["race_Asian_Pacific", "race_White"]},
        {"name": "age", "cuts": [24, 67]},
        "HISP",
        "q7",
    ]
    project.run().assert_outcomes(passed=6)


def test_with_no_plain_name_the_likely_ones_are_offered(rows, init):
    rows = rows.rename(columns={"sex": "CODE_GENDER", "age": "AGEP"})
    status, said = init(rows)
    assert (status, "These look protected: 'CODE_GENDER', 'AGEP'." in said) == (2, True)
    status, said = init(rows, f"{RECORDED} --protected CODE_GENDER AGEP")
    assert (status, "look protected" in said) == (0, False)
