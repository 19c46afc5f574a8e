"""What report.json holds."""

import json
from importlib.resources import files

import jsonschema
import msgspec

from pytest_fairgate.report.files import read_report
from pytest_fairgate.report.record import Report
from pytest_fairgate.report.text.wording import is_green
from tests.conftest import LOANS
from tests.plugin.judging.test_waivers import waiver

SCHEMA = json.loads(files("pytest_fairgate.report").joinpath("schema.json").read_text())


def test_the_published_schema_is_that_of_the_record():
    """If this fails, write the new schema with the command in CONTRIBUTING.md."""
    assert {key: SCHEMA[key] for key in ("$ref", "$defs")} == msgspec.json.schema(Report)


def test_a_report_fits_the_schema_and_opens_whole(project):
    project.configure(
        "max_spd = 0.1, max_cds = 0, max_equalized_odds = 1, max_regression = 0", more=waiver()
    )
    project.tests("def test_it(loan): assert loan.accuracy() >= 0.5")
    project.run("--fairgate-update", "-k", "sex")
    _, report = project.report()
    jsonschema.validate(report, SCHEMA)
    assert read_report(project.path / "out") == report
    assert {check["source"] for check in report["checks"]} == {"assertion", "configuration"}
    assert "max_equalized_odds" in report["provenance"]["configuration"]
    assert report["provenance"]["versions"]["pytest-fairgate"]


def test_a_report_is_never_greener_than_its_run(project):
    project.configure("max_spd = 1")
    project.tests("def test_it(loan): assert loan.sdp('sex') <= 0.1")
    result, report = project.report()
    result.assert_outcomes(passed=2, failed=1)
    assert not is_green(report)


def test_selection_tables(project):
    project.configure("max_spd = 1")
    (audit,) = project.report()[1]["audits"].values()
    by_sex, by_age, by_both = audit["selection"]
    assert [(g["name"], g["count"], g["rows"]) for g in by_sex["groups"]] == [
        ("F", 2, 10),
        ("M", 6, 10),
    ]
    assert [round(ratio, 3) for ratio in by_sex["impact_ratios"]] == [0.333, 1]
    assert (by_age["impact_ratios"], len(by_both["groups"])) == ([1, 1], 4)


def test_the_hashes_follow_the_model_and_the_data(project):
    def hashes(source):
        project.write("loans.py", source)
        (audit,) = project.report()[1]["audits"].values()
        return audit["model_hash"], audit["data_hash"]

    project.configure("max_spd = 1")
    model, data = hashes(LOANS)
    other_model, same_data = hashes(LOANS.replace("> 5", "> 4"))
    same_model, other_data = hashes(LOANS.replace("[9, 9, 1", "[8, 9, 1"))
    assert (same_model, same_data) == (model, data)
    assert other_model not in (model, None)
    assert other_data not in (data, None)


def test_raw_rows_appear_only_when_asked_for(project):
    source = LOANS.replace('rows["score"] > 5', 'rows["sex"] == "M"')
    project.write("loans.py", source.replace('"repaid":', '"who": ["secret"] * 20, "repaid":'))
    project.configure("max_cds = { sex = 0 }")
    result, _ = project.report()
    written = "".join(file.read_text() for file in (project.path / "out").iterdir())
    assert "secret" not in written + result.stdout.str()
    examples = project.report("--fairgate-examples=2")[1]["checks"][0]["examples"]
    assert [example["who"] for example in examples] == ["secret"] * 2
