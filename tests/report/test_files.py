"""Saved reports that `fairgate report` cannot draw."""

import json

import pytest

from pytest_fairgate.cli import main
from tests.report.records import check, report


@pytest.mark.parametrize("mode", [[], ["--check"], ["--plot", "spd"]])
@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("audit_id", "no such audit"),
        ("profile_id", "no such profile"),
        ("trial_id", "no such trial"),
        ("metric", "unknown metric 'gone'"),
    ],
)
def test_a_name_that_leads_nowhere_is_bad_input(tmp_path, capsys, key, cause, mode):
    content = report(check(**{key: "gone"}))
    (tmp_path / "report.json").write_text(json.dumps(content))
    assert main(["report", str(tmp_path), *mode]) == 2
    assert cause in capsys.readouterr().err
