"""Segments and pairs in the messages and reports of real runs."""

import numpy as np
import pandas as pd

from pytest_fairgate import Audit
from pytest_fairgate.report.build.people import unasked_segments
from tests.report import reading

PEOPLE = """
import numpy as np, pandas as pd

def rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"sex": random.choice(["F", "M"], 4000), "row": 770_000 + np.arange(4000)})
    table["region"] = random.choice(["north", "south"], 4000)
    table.loc[0] = "F", 770_000, "north"
    return table

def decide(rows):
    return np.where((rows.sex == "M") == (rows.region == "north"), "yes", "no")
"""
KEYS = """
model = "people:decide"
data = "people:rows"
favorable = "yes"
protected = "sex"
features = ["sex", "region", "row"]
"""


def outputs(project, limits, *arguments):
    project.write("people.py", PEOPLE)
    project.configure(limits, KEYS)
    result, _ = project.report("--fairgate-profile=never", *arguments)
    return result, {
        file.name: file.read_text(encoding="utf-8") for file in (project.path / "out").iterdir()
    }


def cells(files):
    return reading.Shown(files["report.html"]).cells, reading.rendered(files["report.md"]).cells


def test_a_report_shows_the_segments_that_a_passing_average_hides(project):
    result, files = outputs(project, "max_spd = 0.1")
    result.assert_outcomes(passed=1)
    for shown in cells(files):
        assert {"F: 0.0%", "M: 100.0%", "M: 0.0%", "F: 100.0%"} <= set(shown)
    assert "region is north" in files["report.html"]


def test_a_report_says_that_it_did_not_search_very_many_slices():
    rows = pd.DataFrame({"sex": [0, 1] * 130, "site": np.arange(260) // 20, "hired": [0, 1] * 130})
    options = {"prediction": "hired", "protected": "sex", "favorable": 1, "within": "site"}
    [found] = unasked_segments(Audit.from_predictions(rows, **options).evaluation)
    assert found["segments"] == []
    assert "13 slices" in found["notes"][0]


def test_a_failed_segment_gap_lists_every_segment(project):
    result, _ = outputs(project, "max_segment_gap = 0.1")
    result.stdout.fnmatch_lines_random(
        ["  region is north * F: 0.0% * M: 100.0% *", "  region is south * M: 0.0% * F: 100.0% *"]
    )


def test_pairs_are_shown_side_by_side_when_asked_for(project):
    result, files = outputs(project, "max_cds = 0.1", "--fairgate-examples=1")
    result.stdout.re_match_lines(
        [
            "Row 1, with sex: F → M:",
            " +As it is +Changed",
            "  sex +F +M",
            "  Decision +no +yes",
            "  The same in both: region = north; row = 770000",
        ],
        consecutive=True,
    )
    for shown in cells(files):
        assert shown[shown.index("no") + 1] == "yes"


def test_otherwise_no_output_holds_a_row(project):
    result, files = outputs(project, "max_cds = 0.1")
    result.assert_outcomes(failed=1)
    assert all("770000" not in text for text in (result.stdout.str(), *files.values()))
