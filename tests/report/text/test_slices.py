"""Every output names the slice that decided and marks the reference group."""

from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.message import failure_message
from tests.report import reading, records


def test_a_real_run_names_the_slice_and_gives_each_ones_value(project):
    keys = """
        data = "loans:applicants"
        score = "score"
        favorable = 1
        threshold = 5
        within = "age"
        protected = [{ name = "sex", reference = "M" }]
    """
    project.configure("min_impact_ratio = 0.8", keys)
    result, report = project.report()
    result.stdout.fnmatch_lines(["loan: impact ratio by sex is 0.333*, for age '*'", "*reference"])
    assert report["checks"][0]["slices"] == {"age 'old'": 1 / 3, "age 'young'": 1 / 3}


def test_slices_are_listed_from_the_worst():
    slices = {"job 'a'": 0.11, "job 'b'": 0.4, "job 'c'": 0.23}
    report = records.report(records.check("failed", slice="job 'b'", slices=slices))
    for shown in (reading.Shown(page(report)), reading.rendered(markdown(report))):
        assert "(95% interval 0.350 to 0.450), for job 'b'" in shown.text
        assert shown.cells.index("23.0 points") < shown.cells.index("11.0 points")


def test_of_many_groups_the_message_keeps_the_reference():
    members = [records.group(f"g{n}", 100 + n, 500) for n in range(40)]
    report = records.report(records.check("failed", members, reference="g20"))
    lines = failure_message(report, report["checks"]).splitlines()
    assert [line.split()[0] for line in lines if line.endswith("reference")] == ["g20"]
    assert "  ... and 27 groups in between" in lines
