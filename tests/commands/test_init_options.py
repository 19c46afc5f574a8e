"""`fairgate init` for scores, rankings, regressions and the ways to compare groups."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate.cli import main

SCORES = "--score score --favorable 1"
PROBABLE = "--probabilities race White=p_white Black=p_black"


@pytest.fixture
def init(project):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"sex": random.choice(["F", "M"], 3000), "score": random.random(3000)})
    rows = rows.assign(job=random.choice(["a", "b"], 3000), n=2, region=random.choice(2, 3000))
    rows["p_white"] = random.choice([0.05, 0.95], 3000)
    rows["p_black"] = 1 - rows.p_white
    rows["repaid"] = (random.random(3000) < rows.score).astype(int)
    rows["cost"] = 1000 * rows.score + random.normal(0, 20, 3000)
    rows.to_csv("rows.csv", index=False)
    project.write("pricing.py", "def quote(rows):\n    return 1000 * rows.score + 0.5\n")

    def run(flags):
        code = main(["init", "rows.csv", *flags.split()])
        written = tomllib.loads((project.path / "pyproject.toml").read_text())["tool"]
        return code, written.get("fairgate", {}).get("audits", {}).get("rows")

    return run


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            f"{SCORES} --label repaid",
            {"limits": {"max_smd": 0.2, "max_ks": 0.1, "max_calibration_gap": 0.05}},
        ),
        (
            f"{SCORES} --threshold 0.4,0.6 --within job --count n --min-group-size 0.02",
            {"threshold": [0.4, 0.6], "within": "job", "count": "n", "min_group_size": 0.02},
        ),
        (
            f"{SCORES} --select top=600,900 --query job --label repaid",
            {
                "select": {"top": [600, 900]},
                "limits": {"min_impact_ratio": 0.8, "min_exposure_ratio": 0.9},
            },
        ),
        (f"{SCORES} --query job", {"limits": {"min_exposure_ratio": 0.9}}),
        (
            f"{SCORES} --select above-median {PROBABLE} --reference race=White",
            {
                "protected": [
                    "sex",
                    {
                        "name": "race",
                        "probabilities": {"White": "p_white", "Black": "p_black"},
                        "reference": "White",
                    },
                ]
            },
        ),
        (
            f"{SCORES} --threshold 0.5 --protected region sex --reference region=1 "
            "--adjust-for job --per-class",
            {"protected": [{"name": "region", "reference": 1}, "sex"], "limits": {"max_spd": 0.1}},
        ),
        (
            "pricing:quote --task regression --favorable lower --label cost --tolerance 5 "
            "--features sex score",
            {
                "limits": {
                    "max_smd": 0.2,
                    "max_error_gap": 29,
                    "max_calibration_gap": 29,
                    "max_cds": 0.05,
                }
            },
        ),
        (
            "pricing:quote --task regression --favorable lower --features sex score",
            {"limits": {"max_smd": 0.2}},
        ),
    ],
)
def test_the_added_audit_passes_on_fair_rows(project, init, flags, expected):
    code, audit = init(flags)
    assert code == 0
    assert {key: audit[key] for key in expected} == expected
    assert project.run().ret == 0


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (f"{SCORES} --select best", "above-median"),
        (f"{SCORES} --reference sex", "--reference race=White"),
        (f"{SCORES} --reference race=White", "protected attribute"),
        (f"{SCORES} --reference sex=X", "reference group"),
        (f"{SCORES} --probabilities White=p_white Black=p_black", "Name the attribute first"),
        ("--score cost --label cost", "--favorable lower"),
    ],
)
def test_a_wrong_flag_is_explained_and_nothing_is_written(init, capsys, flags, cure):
    assert init(flags) == (2, None)
    assert cure in capsys.readouterr().err
