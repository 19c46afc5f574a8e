import pandas as pd
import pytest

from pytest_fairgate.cli import main

HIRING = """
import numpy as np, pandas as pd

def decide(rows):
    assert list(rows) == ["sex", "skill", "hours"]
    return rows["skill"] + (rows["hours"] - 40) / 10 + BONUS * (rows["sex"] == "M")

def applicants():
    chance = np.random.default_rng(0)
    rows = pd.DataFrame({"sex": ["F", "M"] * 150, "skill": chance.normal(size=300)})
    rows["hours"] = chance.integers(20, 60, 300)
    rows = rows[decide(rows).abs() > 0.4]
    return rows.assign(hired=(decide(rows) > 0).astype(int))
"""
KEYS = 'model = "hiring:decide"\nlabel = "hired"\nfavorable = 1\nprotected = ["sex"]\n'


@pytest.fixture
def hiring(project):
    project.write("hiring.py", f"{HIRING}\nBONUS = 0.3")
    project.configure("max_cds = 0", KEYS + 'data = "hiring:applicants"')
    return project


@pytest.mark.parametrize("file", ["finds.csv", "finds.parquet"])
def test_saved_finds_fail_until_the_model_is_fixed(hiring, capsys, file):
    assert main(["search", "loan", "--show", "2", "--save", file]) == 0
    assert capsys.readouterr().out.count("but with sex: ") == 2
    hiring.run("--fairgate").assert_outcomes(passed=1)
    hiring.configure("max_cds = 0", f'{KEYS}data = "{file}"')
    assert main(["search", "--save", file]) == 2
    assert "holds an audit's rows" in capsys.readouterr().err
    hiring.run("--fairgate").stdout.fnmatch_lines(["*CDS*is 1.0*"])
    hiring.write("fixed.py", f"{HIRING}\nBONUS = 0")
    named = 'features = ["sex", "skill", "hours"]\nallow_constant = true'
    hiring.configure("max_cds = 0", f'{KEYS.replace("hiring", "fixed")}data = "{file}"\n{named}')
    hiring.run("--fairgate").assert_outcomes(passed=1)
    saved = (pd.read_csv if file.endswith("csv") else pd.read_parquet)(file)
    assert saved["hired"].isna().all()


def test_an_unknown_kind_of_file_is_refused_before_the_search(hiring, capsys):
    assert main(["search", "--save", "finds.xls"]) == 2
    assert "'.csv', '.parquet'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "protected"),
    [("ABC", '"kind"'), ([20, 50, 70], '{ name = "kind", cuts = [40] }')],
)
def test_the_value_that_flips_the_finds_is_saved_with_them(project, values, protected):
    project.write(
        "rare.py",
        f"""
import pandas as pd
A, B, C = {values!r}

def decide(rows):
    return ((rows["x"] > 3) | (rows["kind"] == C) & (rows["x"] == 3) & (rows["y"] == 1)) * 1

def table():
    rows = [(A, 3, 0), (A, 1, 1), (A, 5, 0), (B, 6, 2), (B, 0, 3), (C, 7, 4), (C, 0, 5)]
    return pd.DataFrame(rows, columns=["kind", "x", "y"])
""",
    )
    keys = f'model = "rare:decide"\nfavorable = 1\nprotected = [{protected}]\n'
    project.configure("max_cds = 0", keys + 'data = "rare:table"')
    assert main(["search", "--changes", "1", "--max-calls", "5000", "--save", "finds.csv"]) == 0
    project.configure("max_cds = 0", keys + 'data = "finds.csv"\nallow_constant = true')
    project.run("--fairgate").stdout.fnmatch_lines(["*CDS*is 1.0*"])
