import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from benchmarks.segments import PLANTED, fair, is_found, population, unfair
from pytest_fairgate import FairgateError
from pytest_fairgate.metrics.segments.conditions import feature_of
from pytest_fairgate.metrics.segments.finding import find_segments
from pytest_fairgate.metrics.segments.statistic import SegmentGap


def words(findings):
    return [segment.words for segment in findings.segments]


@pytest.mark.parametrize(
    "options", [{}, {"scale": 0.04}, {"weighted": True}, {"shares": (0.8, 0.15, 0.05)}]
)
def test_fair_decisions_rarely_prove_a_gap(options):
    runs = [fair(seed, size=1_500, columns=4, **options) for seed in range(20)]
    assert not any(run.reason for run in runs)
    assert sum(run.interval[0] > 0 for run in runs) <= 1


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_planted_gap_is_found_once_with_its_conditions(cancelled):
    for seed in range(3):
        findings = find_segments(*unfair(seed, cancelled, columns=6))
        assert is_found(findings)
        assert len(findings.segments) == 1 + cancelled
        assert 0.05 < findings.interval[0] < 0.25 < findings.interval[1]


def test_a_segments_figures_are_those_of_its_rows():
    rows, groups, favored = unfair(0, columns=4)
    [segment] = find_segments(rows, groups, favored).segments
    inside = rows.eval("region == 'north' and age > 60")
    rates = pd.Series(favored)[inside].groupby(groups[inside]).mean()
    assert (segment.words, segment.people) == (PLANTED, inside.sum())
    assert segment.gap[:4] == pytest.approx((0, 1, *rates))


def test_an_interval_by_hand_and_counts_as_repeated_rows():
    rows = pd.DataFrame({"shop": list("aaaabbbb")})
    groups, favored = np.array([0, 0, 1, 1] * 2), np.array([1, 0] * 4)
    counts = np.array([80, 20, 20, 80, 50, 50, 50, 50])
    findings = find_segments(rows, groups, favored, counts=counts, depth=1)
    low = beta.ppf(0.01 / 2 / 2, 80, 21)  # two depths, and two conditions
    assert words(findings) == ["shop is a"]
    assert findings.interval[0] == pytest.approx(0.6 - 2**0.5 * (0.8 - low))
    each = np.random.default_rng(0).permutation(np.repeat(np.arange(8), counts))
    assert find_segments(rows.iloc[each], groups[each], favored[each], depth=1) == findings
    shares = np.array([0.8, 0.2, 0.5, 0.5])
    pooled = find_segments(rows[::2], groups[::2], shares, counts=np.full(4, 100), depth=1)
    assert pooled.interval == pytest.approx(findings.interval)
    assert find_segments(rows, groups, favored, weights=counts).reason  # still only eight people


def test_depth_bands_missing_values_and_everyone():
    rows, groups, rates, chance = population(0, size=30_000, columns=5)
    rows.loc[rows["x0"] > 1, "x0"] = np.nan

    def found(where, depth):
        gaps = 0.3 * np.asarray(where) * (groups == 1)
        return words(
            find_segments(rows, groups, chance.random(len(rows)) < rates - gaps, depth=depth)
        )

    assert found(True, 1) == ["all rows"]
    assert found(rows["x0"].isna(), 2) == ["x0 is missing"]
    assert found(rows["age"].between(41, 50), 2) == ["age > 40 and age ≤ 50"]
    deep = rows.eval("region != 'east' and age > 50 and x1 == 'c'")
    assert found(deep, 3) == ["region is not east and age > 50 and x1 is c"]


def test_a_reference_is_in_every_gap_and_left_out_rows_are_in_none():
    groups = np.repeat([0, 1, 2, -1], 1_000)
    favored = np.array([0.5, 0.7, 0.25, 0])[groups]
    rows = pd.DataFrame(index=range(len(groups)))
    assert find_segments(rows, groups, favored).segments[0].gap[:2] == (1, 2)
    assert find_segments(rows, groups, favored, reference=0).segments[0].gap[:2] == (0, 2)


def test_too_few_rows_and_a_bad_depth():
    rows, favored = pd.DataFrame({"x": range(100)}), np.arange(100) % 2
    assert "so few rows" in find_segments(rows, (np.arange(100) < 9).astype(int), favored).reason
    assert find_segments(rows, np.zeros(100, dtype=int), favored).reason
    with pytest.raises(FairgateError, match="depth must be"):
        SegmentGap("", "", depth=0)


def test_no_condition_names_what_few_rows_hold():
    chance = np.random.default_rng(0)
    salaries = pd.Series(chance.integers(20_000, 200_000, 400) + 0.37)
    cuts = {re.split("[≤>] ", one)[1] for one in feature_of("pay", salaries, None).words}
    assert len(cuts) == 19
    assert all(cut.endswith("000") for cut in cuts)
    towns = pd.Series(["Leeds"] * 30 + ["Ely"] * 9 + [None] * 9)
    assert feature_of("town", towns, None).words == ["town is Leeds", "town is not Leeds"]
    assert not feature_of("name", pd.Series(map(str, range(99))), None).words
    assert "77" not in str(feature_of("n", pd.Series([1, 2] * 20 + [77, 99]), None).words)


@pytest.mark.parametrize("dtype", ["float32", "float64", "Float64", object])
@pytest.mark.parametrize("values", [8, 60])
def test_each_condition_holds_for_the_rows_that_its_words_say(dtype, values):
    numbers = pd.Series([*(np.arange(900) % values - 3) / 10, np.inf, np.nan])
    feature = feature_of("x", numbers.astype(dtype), None)
    assert len(feature.words) > 15
    for at, text in enumerate(feature.words):
        meant = numbers.to_frame("x").eval(text.replace("≤", "<=").replace("is", "=="))
        assert (feature.rows_meeting(at) == meant).all(), text


def test_dates_are_cut_at_days():
    days = pd.Series(pd.date_range("2024-01-01", periods=400, freq="17h", tz="UTC"))
    feature = feature_of("sent", days, None)
    day = feature.words[0].removeprefix("sent ≤ ")
    assert (feature.rows_meeting(0) == (days.dt.strftime("%F") <= day)).all()


def harming(column, inside):
    groups = np.arange(len(column)) % 2
    favored = np.where(inside, groups, np.arange(len(column)) // 2 % 2)
    return find_segments(pd.DataFrame({"x": column}), groups, favored)


def test_a_number_that_is_nearly_always_at_its_top_is_cut_below_it():
    column = np.r_[np.linspace(1, 90, 150), np.full(9_850, 100)]
    assert words(harming(column, column < 100)) == ["x ≤ 95"]


def test_a_category_beyond_the_commonest_hundred_is_searched():
    column = np.repeat([f"b{at}" for at in range(121)], [120] * 120 + [96])
    assert words(harming(column, column == "b120")) == ["x is b120"]


def test_categories_that_are_not_searched_are_noted():
    column = np.repeat([f"b{at}" for at in range(2_001)], 12)
    assert harming(column, False).notes == ("only the 2,000 commonest values of x were searched",)


DAYS = pd.Series(pd.date_range("2020-01-01", periods=1_000))


@pytest.mark.parametrize("column", [DAYS.dt.date, DAYS.dt.to_period("D"), DAYS - DAYS[0]])
def test_dates_and_durations_of_any_type_describe_segments(column):
    findings = harming(column.where(DAYS.index != 0), DAYS.index >= 700)
    assert re.fullmatch(r"x > (202\d-\d\d-\d\d|\d+ days)", words(findings)[0])
