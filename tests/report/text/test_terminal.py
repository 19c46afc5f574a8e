from pytest_fairgate.report.text.terminal import summary
from tests.report import records


def test_a_note_on_every_check_is_said_once_and_another_stays_with_its_check():
    checks = [records.check(notes=["on all"]), records.check(notes=["on all", "on one"])]
    lines = summary(records.report(*checks, checks[0]), width=100, colour=False).splitlines()
    notes = {at: line.strip() for at, line in enumerate(lines) if "Note:" in line}
    assert notes == {3: "Note: on one.", 5: "Note: on all."}
