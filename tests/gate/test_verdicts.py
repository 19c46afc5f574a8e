"""Verdicts at and just past each boundary: of a limit, of the baseline and of a waiver."""

from dataclasses import replace
from datetime import date, timedelta
from fractions import Fraction

import pandas as pd
import pytest

from pytest_fairgate import Audit
from pytest_fairgate.gate.baseline import Baseline, entry_for
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.gate.trials import limits_of
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.gate.waivers import parse_waiver
from pytest_fairgate.metrics.catalog import METRICS
from tests.helpers import recorded, with_rates

SPD = Check(METRICS["spd"], ("g",), 0.1)
SPD_REGRESSION = replace(SPD, regression=True)
CONSTANT = recorded("aabb", [1] * 4)
ONE_GROUP = recorded("aa", [0, 1])


def gap(points):
    """An audit whose SPD is this many hundredths."""
    return recorded(*with_rates(a=(50, 100), b=(50 - points, 100)))


def waiver(ceiling, days=1, **keys):
    expires = date.today() + timedelta(days)
    keys = {"audit": "loan", "limit": "max_spd", "reason": "retraining", **keys}
    return parse_waiver({**keys, "expires": expires, "ceiling": ceiling})


def status(keeper, audit, check=SPD):
    return keeper.judge(audit, "loan", check).status


@pytest.fixture
def keeper(tmp_path):
    """Makes a gatekeeper whose baseline holds `measure`, with any `edits` to its entry."""

    def make(measure=None, edits=None, **options):
        path = tmp_path / "baseline.json"
        if measure is not None:
            Baseline(path).write([entry_for("loan", measure) | (edits or {})])
        return Gatekeeper(Baseline(path), **options)

    return make


@pytest.mark.parametrize("updating", [False, True])
def test_a_limit_is_met_up_to_its_own_value(keeper, updating):
    keeper = keeper(updating=updating)
    assert [status(keeper, gap(points)) for points in (10, 11)] == ["passed", "failed"]
    assert keeper.judge(gap(10), "loan", SPD).reason is None


@pytest.mark.parametrize(("points", "expected"), [(0, "passed"), (40, "passed"), (41, "failed")])
def test_a_worsening_is_allowed_up_to_the_limit_as_typed(keeper, points, expected):
    check = replace(SPD_REGRESSION, limit=0.3)  # the float 0.3 is a little under 3/10
    assert status(keeper(gap(10).spd()), gap(points), check) == expected


@pytest.mark.parametrize(("points", "expected"), [(0, "passed"), (15, "passed"), (16, "failed")])
def test_for_a_ratio_it_is_a_fall_that_is_a_worsening(keeper, points, expected):
    check = Check(METRICS["impact_ratio"], ("g",), 0.1, regression=True)
    assert status(keeper(gap(10).impact_ratio()), gap(points), check) == expected  # from 40/50


def test_a_missing_entry_fails_unless_this_run_writes_it(keeper):
    verdict = keeper().judge(gap(0), "loan", SPD_REGRESSION)
    assert (verdict.status, "has no entry" in verdict.reason) == ("failed", True)
    assert status(keeper(updating=True), gap(0), SPD_REGRESSION) == "passed"


def test_an_update_accepts_a_worsening(keeper):
    assert status(keeper(gap(0).spd(), updating=True), gap(40), SPD_REGRESSION) == "passed"


@pytest.mark.parametrize(("before", "accepted"), [(None, True), (9, True), (10, False), (11, True)])
def test_a_value_is_accepted_when_an_update_moves_its_baseline(keeper, before, accepted):
    entry = None if before is None else gap(before).spd()
    assert keeper(entry, updating=True).judge(gap(10), "loan", SPD_REGRESSION).accepted == accepted
    assert not keeper(entry, updating=True).judge(gap(10), "loan", SPD).accepted
    assert not keeper(entry).judge(gap(10), "loan", SPD_REGRESSION).accepted


@pytest.mark.parametrize("updating", [False, True])
@pytest.mark.parametrize("has_entry", [False, True])
@pytest.mark.parametrize(("audit", "why"), [(CONSTANT, "constant"), (ONE_GROUP, "one group")])
def test_a_value_that_proves_nothing_is_no_improvement(keeper, audit, why, has_entry, updating):
    keeper = keeper(gap(40).spd() if has_entry else None, updating=updating)
    verdict = keeper.judge(audit, "loan", SPD_REGRESSION)
    assert (verdict.status, why in verdict.reason) == ("failed", True)


def test_the_baseline_keeps_a_fraction_that_no_decimal_can(keeper):
    third = recorded(*with_rates(a=(2, 3), b=(1, 3)))
    assert keeper(third.spd()).baseline.change("loan", third.spd()).worsening == 0


@pytest.mark.parametrize("fraction", ["2/5", "1/0", "unknown"])
def test_a_value_edited_by_hand_counts_as_typed(keeper, fraction):
    baseline = keeper(gap(40).spd(), {"value": 0.1, "fraction": fraction}).baseline
    change = baseline.change("loan", gap(40).spd())
    assert (change.value, change.worsening, change.changed) == (0.1, Fraction(3, 10), [])


def test_a_change_of_data_is_named(keeper):
    baseline = keeper(gap(10).spd()).baseline
    assert baseline.change("loan", recorded("aabb", [0, 1, 1, 1]).spd()).changed == ["data"]


def test_the_order_of_attributes_matters_to_neither_baseline_nor_waiver(keeper):
    rows = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "p": [0, 1, 1, 1]})
    audit = Audit.from_predictions(rows, prediction="p", protected=["a", "b"], favorable=1)
    keeper = keeper(audit.gds("a", "b"), waivers=[waiver(1, limit="max_gds", attribute=["a", "b"])])
    check = Check(METRICS["gds"], ("b", "a"), 0.1)
    assert status(keeper, audit, check) == "waived"
    assert status(keeper, audit, replace(check, regression=True)) == "passed"


@pytest.mark.parametrize(
    ("waivers", "points", "expected"),
    [
        ([waiver(0.3)], 10, "passed"),
        ([waiver(0.3)], 30, "waived"),
        ([waiver(0.3)], 31, "failed"),
        ([waiver(0.3, attribute="g")], 30, "waived"),
        ([waiver(0.3, attribute="other")], 30, "failed"),
        ([waiver(0.3, attribute=["g", "other"])], 30, "failed"),
        ([waiver(0.3, audit="other")], 30, "failed"),
        ([waiver(0.3, limit="max_regression")], 30, "failed"),
        ([waiver(0.3, days=-1)], 30, "failed"),
        ([waiver(0.3, days=-1)], 10, "failed"),
    ],
)
def test_a_waiver_excuses_only_what_it_names(keeper, waivers, points, expected):
    assert status(keeper(waivers=waivers), gap(points)) == expected


def test_a_waiver_for_one_attribute_overrides_a_looser_one_for_all(keeper):
    waivers = [waiver(0.5), waiver(0.2, attribute="g")]
    assert status(keeper(waivers=waivers), gap(30)) == "failed"
    assert status(keeper(waivers=waivers[::-1]), gap(30)) == "failed"


def test_a_waiver_holds_on_its_last_day():
    assert not waiver(0.3, days=0).expired


def test_a_current_waiver_overrides_an_expired_one(keeper):
    waivers = [waiver(0.5, days=-1, attribute="g"), waiver(0.5)]
    assert status(keeper(waivers=waivers), gap(30)) == "waived"


def test_a_waiver_of_a_limit_does_not_excuse_a_regression(keeper):
    assert status(keeper(gap(0).spd(), waivers=[waiver(1)]), gap(30), SPD_REGRESSION) == "failed"


def test_no_waiver_excuses_a_missing_entry(keeper):
    keeper = keeper(waivers=[waiver(1, limit="max_regression")])
    assert status(keeper, gap(0), SPD_REGRESSION) == "failed"


@pytest.mark.parametrize(("passed", "expected"), [(True, "passed"), (False, "failed")])
def test_a_tests_own_comparison_is_never_waived(keeper, passed, expected):
    verdict = keeper(waivers=[waiver(1)]).witness(gap(30).spd(), "loan", "<=", 0.1, passed)
    assert (verdict.status, verdict.regression) == (expected, False)


def test_a_candidate_must_pass_every_check_unwaived(keeper):
    keeper, loose = keeper(waivers=[waiver(1)]), replace(SPD, limit=0.5)
    limits = limits_of(gap(30), "loan", [loose, SPD, SPD_REGRESSION], keeper.baseline)
    assert limits == {("spd", "g"): 0.1}


def test_a_candidate_must_not_regress_even_during_an_update(keeper):
    keeper = keeper(gap(5).spd(), updating=True)
    limits = limits_of(gap(30), "loan", [SPD_REGRESSION], keeper.baseline)
    assert limits == {("spd", "g"): pytest.approx(0.15)}


@pytest.mark.parametrize(
    ("limit", "unsettled", "rows"),
    [
        (0.125, False, None),
        (0.1875, True, 3200),  # 200 rows × (0.25 / 0.0625)²
        (0.25, True, None),
        (0.32, True, 2600),  # 200 rows × (0.25 / 0.07)² is 2,551
        (0.5, False, None),
    ],
)
def test_how_many_rows_would_settle_a_limit_inside_the_interval(keeper, limit, unsettled, rows):
    measure = replace(gap(25).spd(), interval=(0.125, 0.5))
    verdict = keeper().witness(measure, "loan", "<=", limit, measure <= limit)
    assert verdict.unsettled == unsettled
    assert verdict.rows_to_settle == rows


def test_more_rows_settle_neither_a_regression_nor_a_constant_model(keeper):
    assert keeper().judge(gap(10), "loan", SPD).unsettled
    assert not keeper().judge(gap(10), "loan", SPD_REGRESSION).unsettled
    assert not keeper().judge(CONSTANT, "loan", SPD).unsettled
