"""A table of counts that is given as one of people."""

import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from tests.hiring import applicants, assert_true_spd

ROWS = applicants()


def recorded(rows, **options):
    return Audit.from_predictions(rows, protected="sex", favorable=1, **options)


@pytest.mark.parametrize(
    "name", ["count", "N", "Number of applicants", "count_star()", "weight", "f0_"]
)
@pytest.mark.parametrize("keys", [["sex", "y"], ["sex", "region", "y"]])
def test_a_table_of_counts_needs_its_count(name, keys):
    counts = ROWS.groupby(keys).size().reset_index(name=name)
    counts.insert(0, "part", counts[name] / len(ROWS))
    with pytest.raises(FairgateError, match="seems to stand for several people"):
        recorded(counts, prediction="y").spd()
    assert_true_spd(recorded(counts, prediction="y", count=name), ROWS.y, ROWS.sex)


def test_people_may_have_a_column_called_count():
    rows = ROWS.assign(count=ROWS.hours // 10, id=range(len(ROWS)))
    assert_true_spd(recorded(rows, prediction="y"), rows.y, rows.sex)


def test_counts_of_ids_and_shares_stand_for_people_too():
    counts = ROWS.assign(id=ROWS.index).groupby(["sex", "region", "y"]).id.count().reset_index()
    with pytest.raises(FairgateError, match="Give count='id'"):
        recorded(counts, prediction="y")
    assert recorded(counts.assign(id=counts.index + 100), prediction="y").spd().value == 0
    shares = ROWS.groupby("sex").y.value_counts(normalize=True).reset_index()
    with pytest.raises(FairgateError, match="Give weight='proportion'"):
        recorded(shares, prediction="y")
    assert_true_spd(recorded(shares, prediction="y", weight="proportion"), ROWS.y, ROWS.sex)


@pytest.mark.parametrize("last", [[23, 41, 37, 58], [31_000, 45_500, 28_000, 52_000]])
def test_a_few_peoples_ages_or_pay_are_no_counts(last):
    rows = pd.DataFrame({"sex": list("FFMM"), "y": [0, 1, 0, 1], "other": last})
    assert recorded(rows, prediction="y").spd().value == 0


@pytest.mark.parametrize(
    "counts", [["800", "<5", "300", "700"], ["1,800", "200", "300", "1,700"], [0.4, 0.1, 0.2, 0.3]]
)
def test_a_column_that_is_named_as_a_count_need_not_hold_whole_numbers(counts):
    rows = pd.DataFrame({"sex": list("FFMM"), "y": [0, 1, 0, 1], "count": counts})
    with pytest.raises(FairgateError, match="seems to stand for several people"):
        recorded(rows, prediction="y")
