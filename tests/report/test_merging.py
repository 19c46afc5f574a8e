"""What a merged report says of its origin. Whole runs are merged in the plugin's tests."""

from pytest_fairgate.report.merging import merge
from tests.report.records import check, report


def test_a_later_clean_shard_does_not_hide_anothers_uncommitted_changes():
    changed, clean = report(check()), report(check(test="other"))
    changed["provenance"] |= {"uncommitted_changes": True, "created": "2026-04-01T11:00:00+00:00"}
    assert merge([changed, clean])["provenance"]["uncommitted_changes"] is True
    assert merge([clean, clean])["provenance"] == clean["provenance"]


def test_shards_of_two_formats_give_the_newer():
    assert merge([report(check(), format_version=1), report(check())])["format_version"] == 2
