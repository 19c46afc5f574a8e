"""Selection tables and rates.csv, against counts made with pandas."""

import csv
import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, Protected
from pytest_fairgate.report.build.selection import selection_records
from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.rates_csv import rates_csv
from tests.report import records
from tests.report.reading import Shown


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": random.choice(["F", "M"], 2000),
            "race": random.choice(["A", "B", "rare", None], 2000, p=[0.5, 0.44, 0.01, 0.05]),
            "age": random.choice(["old", "young"], 2000),
            "job": random.choice(["x", "y"], 2000),
            "score": random.random(2000),
            "n": random.integers(1, 4, 2000),
        }
    )


def report_of(rows, **options):
    options = {"protected": ["sex", "race", "age"], "threshold": 0.5} | options
    audit = Audit.from_predictions(rows, score="score", favorable=1, **options)
    tables = selection_records(audit.evaluation)
    return records.report(records.check(), audits={"a1": records.audit(selection=tables)})


def lines_of(report):
    lines = pd.read_csv(
        io.BytesIO(rates_csv(report)), dtype={"stratum": object, "excluded": object}
    )
    return lines.fillna({"stratum": "", "excluded": ""})


def test_every_set_cut_off_and_stratum_has_every_group(rows):
    options = {"threshold": [0.3, 0.6], "within": "job", "count": "n", "missing": "drop"}
    lines = lines_of(report_of(rows, min_group_size=0.02, **options))
    tables = dict(list(lines.groupby(["cut_off", "stratum", "attributes"])))
    people = rows.loc[rows.index.repeat(rows.n)]
    strata = {"": people} | {f"job {job!r}": part for job, part in people.groupby("job")}
    sets = [some for size in (1, 2, 3) for some in combinations(["sex", "race", "age"], size)]
    assert len(tables) == 2 * 3 * 7
    for (cut, stratum, attributes), table in tables.items():
        part, names = strata[stratum], attributes.split(" × ")
        assert tuple(names) in sets
        unknown = part[names].isna().any(axis=1)
        groups = part[names].fillna("").apply(", ".join, axis=1).mask(unknown, "(missing)")
        true = (part.score >= float(cut.split()[1])).groupby(groups).agg(["size", "sum", "mean"])
        table = table.set_index("group").sort_index()
        assert table[["count", "selected", "rate"]].to_numpy() == pytest.approx(true.to_numpy())
        assert set(table.unknown) == {unknown.sum()}
        kept = (true["size"] >= 0.02 * len(people)) & (true.index != "(missing)")
        assert list(table.excluded == "") == list(kept)
        ratios = (true["mean"] / true["mean"][kept].max()).where(kept)
        assert list(table.impact_ratio) == pytest.approx(list(ratios), nan_ok=True)


def test_the_page_shows_the_excluded_the_unknown_and_the_reference(rows):
    race = Protected("race", reference="B")
    report = report_of(rows, protected=[race], min_group_size=50)
    text, lines = Shown(page(report)).text, lines_of(report).set_index("group")
    assert f"rare is under min_group_size=50{(rows.race == 'rare').sum()}" in text
    assert f"People of unknown group: {rows.race.isna().sum()}." in text
    assert "B reference" in text
    assert lines.ratio_to_reference["A"] == pytest.approx(lines.rate["A"] / lines.rate["B"])


def test_probable_groups_are_estimated_both_ways(rows):
    chance = np.random.default_rng(1).random(len(rows))
    race = Protected("race", probabilities={"A": "a", "B": "b"})
    lines = lines_of(report_of(rows.assign(a=chance, b=1 - chance), protected=[race]))
    chances, favored = np.column_stack([chance, 1 - chance]), (rows.score >= 0.5).to_numpy() * 1.0
    fitted = np.linalg.lstsq(chances, favored, rcond=None)[0]
    assert list(lines.estimate) == ["weighted means"] * 2 + ["least-squares fit"] * 2
    assert list(lines.rate) == pytest.approx([*(favored @ chances / chances.sum(axis=0)), *fitted])


def test_tiny_strata_are_shown_only_together(rows):
    jobs = ["solo", *rows.job[1:]]
    lines = lines_of(report_of(rows.assign(job=jobs), protected="sex", adjust_for="job"))
    assert not any("together" in str(name) for name in lines.stratum)
    jobs = ["solo", *["nine"] * 9, *rows.job[10:]]
    lines = lines_of(report_of(rows.assign(job=jobs), protected="sex", adjust_for="job"))
    sizes = lines.groupby("stratum")["count"].sum()
    assert len(sizes) == 4
    assert sizes["every job with under 10 rows, together"] == 10


def test_a_long_table_hides_no_group():
    members = records.groups([f"group {n}." for n in range(200)])
    text = Shown(page(records.report(records.check(), audits={"a1": records.audit(members)}))).text
    assert all(one["name"] in text for one in members)


def test_names_stay_text_in_a_spreadsheet():
    changed = ["=1+1", "+1", "-A1", "@SUM(A1)", " =A1", "10-19", "007"]
    kept = ["≤30", "1", 'a,"b"', "Asian-Pac"]
    members = records.groups([*changed, *kept, "a;=A1", "\t=A1\n=A2"])
    report = records.report(records.check(), audits={"a1": records.audit(members, name="=A1")})
    lines = list(csv.DictReader(io.StringIO(rates_csv(report).decode("utf-8-sig"))))
    expected = [*(f"'{name}" for name in changed), *kept, "a;'=A1", r"\t=A1\n=A2"]
    assert [line["group"] for line in lines] == expected
    assert lines[0]["audit"] == "'=A1"


def test_a_users_own_rates_csv_is_not_lost(project):
    project.configure("max_spd = 1")
    assert project.report()[0].ret == project.report()[0].ret == 0
    project.write("out/rates.csv", "year,interest\n2020,0.03\n")
    result = project.run("--fairgate-report=out")
    assert result.ret != 0
    assert "Move it" in result.stdout.str() + result.stderr.str()
    assert [file.read_text() for file in (project.path / "out").iterdir()] == [
        "year,interest\n2020,0.03\n"
    ]
