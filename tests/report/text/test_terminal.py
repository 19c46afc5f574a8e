import re

from pytest_fairgate.report.text.terminal import summary
from tests.report import records


def test_a_note_on_every_check_is_said_once_and_another_stays_with_its_check():
    checks = [records.check(notes=["on all"]), records.check(notes=["on all", "on one"])]
    lines = summary(records.report(*checks, checks[0]), colour=False).splitlines()
    notes = {at: line.strip() for at, line in enumerate(lines) if "Note:" in line}
    assert notes == {3: "Note: on one.", 5: "Note: on all."}


def test_colour_marks_the_verdict_and_changes_no_text():
    report = records.report(records.check("failed"), records.check())
    coloured = summary(report, colour=True)
    assert "\x1b[1;31m  FAIL" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == summary(report, colour=False)
