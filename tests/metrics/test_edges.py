"""Small cases, worked by hand, in which a slip in counting or comparing would pass a bad model."""

import math
import operator
from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import FairgateError
from pytest_fairgate.data import tables
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.formulas import evaluate, unfairness
from pytest_fairgate.metrics.observers import observers
from tests.helpers import audit_of, recorded, with_rates

HALF = recorded("aabb", [0, 1, 1, 1])  # SPD and impact ratio are both 1/2


def test_a_typed_limit_does_not_stretch_to_a_value_that_rounds_to_it():
    assert not replace(HALF.spd(), exact=Fraction(1, 10) + Fraction(1, 10**20)) <= 0.1


def test_an_exact_limit_does_not_stretch_either():
    third = replace(HALF.spd(), exact=Fraction(1, 3))
    assert not third <= Fraction(1 / 3)  # the float, which is a little under a third


def test_a_computed_limit_stands_only_for_values_that_round_to_it():
    assert not HALF.spd() <= 1 / 3
    assert not HALF.impact_ratio() >= 2 / 3


@pytest.mark.parametrize("decide", ["proven-fair", "proven-unfair"])
def test_an_end_of_the_interval_that_is_the_value_is_compared_exactly(decide):
    # The float 0.3 is a little under 3/10.
    spd = replace(HALF.spd(), exact=Fraction(3, 10), interval=(0.3, 0.3), decide=decide)
    assert (spd < 0.3, spd <= 0.3) == (False, True)


@pytest.mark.parametrize("limit", [True, None, "0.5"])
def test_only_a_number_is_a_limit(limit):
    with pytest.raises(FairgateError, match="must be a number"):
        operator.le(HALF.spd(), limit)


def test_a_constant_model_is_no_yardstick():
    constant = recorded("aabb", [1] * 4)
    for first, second in permutations([HALF.spd(), constant.spd()]):
        with pytest.raises(FairgateError, match="cannot be compared"):
            operator.ge(first, second)


def test_it_can_still_be_said_of_a_constant_model_that_it_is_bad():
    assert recorded("aabb", [1] * 4, y=[0, 0, 0, 1]).accuracy() < 0.5


def test_equality_is_with_the_value():
    spd = HALF.spd()
    assert (spd == 0.5, spd == 0, spd == HALF.impact_ratio()) == (True, False, True)
    assert (spd == recorded("ab", [0, 1]).spd(), spd == "0.5") == (False, False)
    assert (recorded("aa", [0, 1]).spd() == 0) is False


def test_abs_keeps_a_gate_strict():
    assert not abs(recorded("aabb", [1] * 4).spd()) <= 0.1
    assert not abs(HALF.spd()) <= 0.1
    assert abs(replace(HALF.spd(), exact=Fraction(-1, 4))) == 0.25


def test_only_the_innermost_observer_hears_of_a_comparison():
    outer, inner, spd = [], [], HALF.spd()
    observers.extend([lambda *seen: outer.append(seen[1:]), lambda *seen: inner.append(seen[1:])])
    assert not spd <= np.float32(0.1)
    observers.pop()
    assert spd > 0.2
    assert spd < math.inf
    observers.pop()
    assert (outer, inner) == ([(">", 0.2, True)], [("<=", 0.1, False)])


def test_the_fifteenth_digit_of_a_weight_counts():
    spd = recorded("aabb", [1, 0, 1, 0], w=[1.00000000000001, 1, 1, 1]).spd()
    assert spd.exact == Fraction(10**14 + 1, 2 * 10**14 + 1) - Fraction(1, 2)


@pytest.mark.parametrize("exponent", [-20, -14, -8])
def test_weights_of_any_size_add_up_as_typed(exponent):
    digits = np.random.default_rng(0).integers(10**14, 10**15, 100)
    typed = [f"{number}e{exponent}" for number in digits]
    audit = recorded("a" * 100, [0, 1] * 50, w=list(map(float, typed)))
    cells = audit.evaluation.cells(METRICS["spd"], audit.dataset.select(["g"]))
    assert cells.exact_sum().item() == sum(map(Fraction, typed))


def test_a_weight_that_rounds_up_to_a_power_of_ten_is_not_lost():
    spd = recorded("aabb", [1, 0, 0, 0], w=[0.9999999999999999, 0.25, 0.5, 0.5]).spd()
    assert spd.value == 0.8


@pytest.mark.parametrize("weight", [1, 1e200])
def test_neither_a_weightless_row_nor_the_unit_of_weight_moves_the_interval(weight):
    spd = recorded("aabbb", [0, 1, 1, 1, 0], w=[weight] * 4 + [0]).spd()
    assert spd.interval == pytest.approx(HALF.spd().interval)


def test_a_group_whose_weights_sum_to_less_than_one_has_its_own_rate():
    audit = recorded("aabb", [1, 0, 1, 0], y=[1] * 4, w=[0.3, 0.1, 0.1, 0.3])
    assert audit.spd().groups["rate"].tolist() == [0.75, 0.25]
    assert (audit.spd().value, audit.impact_ratio().exact) == (0.5, Fraction(1, 3))
    assert (audit.accuracy().value, audit.spd().favorable_rate) == (0.5, pytest.approx(0.5))


def test_unequal_weights_are_as_precise_as_fewer_rows():
    # Each group is worth (4 + 4 × 1)² / (4² + 4 × 1²) = 3.2 rows, and five copies 16.
    weighted = recorded("aaaaabbbbb" * 5, [1, 0, 0, 0, 0] * 10, y=[1] * 50, w=[4, 1, 1, 1, 1] * 10)
    plain = recorded(*with_rates(a=(8, 16), b=(8, 16)), y=[1] * 32)
    for metric in ("spd", "impact_ratio", "accuracy"):
        assert weighted.measure(metric).interval == pytest.approx(plain.measure(metric).interval)


def test_the_interval_of_a_share_is_that_of_all_rows_together():
    rows = pd.DataFrame({"g": [0, 1] * 50, "x": [0] * 80 + [1] * 20})
    cds = audit_of(lambda r: r.g & r.x, rows).cds()
    assert (cds.value, cds.interval) == (0.2, pytest.approx((0.13, 0.29), abs=0.005))  # Wilson's


def test_the_interval_of_a_ratio_is_around_the_ratio():
    ratio = recorded(*with_rates(a=(800, 1000), b=(200, 1000))).impact_ratio()
    assert ratio.interval == pytest.approx((0.22, 0.284), abs=0.003)  # 0.25 × exp(±1.96 × 0.065)


@pytest.mark.parametrize(("metric", "value"), [("spd", 0.5), ("impact_ratio", 2 / 3)])
def test_a_group_that_a_resample_lacks_takes_no_part(metric, value):
    hits, totals = np.array([[[3, 0, 1]]]), np.array([[[4, 0, 4]]])
    assert unfairness(METRICS[metric], hits, totals).tolist() == [pytest.approx(value)]


def test_equalized_odds_is_the_wider_gap_of_each_resample():
    hits = np.array([[[4, 1], [2, 1]], [[2, 2], [0, 2]], [[1, 0], [4, 4]]])  # by label and group
    gaps = unfairness(METRICS["equalized_odds"], hits, np.full_like(hits, 4))
    assert gaps.tolist() == [0.75, 0.5, 0.25]


@pytest.mark.parametrize(("p", "gap"), [([1, 0, 0, 0], 1), ([1, 1, 1, 0], 1), ([1, 0, 1, 0], 0)])
def test_either_gap_alone_fails_equalized_odds(p, gap):
    assert recorded("aabb", p, y=[1, 0, 1, 0]).equalized_odds().value == gap


def test_a_ratio_of_nothing_to_nothing_is_not_a_number():
    assert np.isnan(evaluate(METRICS["impact_ratio"], np.zeros((1, 2)), np.ones((1, 2))))
    assert "0/0" in recorded("ab", [0, 0], allow_constant=True).impact_ratio().reason


def test_a_share_is_taken_within_each_resample():
    hits, totals = np.array([[[1, 0]], [[2, 1]]]), np.array([[[2, 2]], [[2, 2]]])
    assert evaluate(METRICS["cds"], hits, totals).tolist() == [0.25, 0.75]


@pytest.mark.filterwarnings("error")
def test_a_group_without_weight_is_not_skipped():
    spd = recorded("aabbc", [0, 1, 0, 1, 1], w=[1, 1, 1, 1, 0]).spd()
    assert "no row of 'c' has any weight" in spd.reason
    assert math.isnan(spd.groups["rate"]["c"])


def test_a_share_needs_some_weight_but_not_in_every_group():
    rows = pd.DataFrame({"g": [0, 1, None], "w": [1, 0, 1]})
    options = {"weight": "w", "missing": "drop"}
    assert audit_of(lambda r: (r.g == 1) * 1, rows, **options).cds().exact == 1
    cds = audit_of(lambda r: (r.g == 1) * 1, rows.assign(w=[0, 0, 1]), **options).cds()
    assert cds.reason == "every row is left out or has no weight"


def test_nothing_is_measured_once_every_group_is_left_out():
    spd = recorded("aabb", [0, 1, 1, 1], min_group_size=3).spd()
    assert spd.reason == "every row is left out or has no weight"


def test_a_left_out_groups_rate_is_given_only_where_it_is_the_metrics_own():
    audit = recorded("aabbc", [0, 1, 1, 1, 1], y=[1] * 5, min_group_size=2)
    assert "100.0% favourable" in audit.spd().notes[0]
    assert "%" not in audit.equal_opportunity().notes[0]


def test_a_group_without_unfavourable_labels_has_no_equalized_odds():
    odds = recorded("aabb", [1, 0, 1, 1], y=[1, 0, 1, 1]).equalized_odds()
    assert "no row of 'b' has an unfavourable label" in odds.reason


def test_a_row_that_is_left_out_counts_for_no_other_group():
    g, y = ["a", "a", "b", "b", None], [1, 0, 1, 0, 0]
    assert recorded(g, [1, 0, 1, 0, 0], y=y, missing="drop").equalized_odds().value == 0


def test_every_favourable_class_counts():
    assert recorded("aaabbb", [0, 1, 2, 3, 3, 3], favorable=[0, 1, 2]).spd().value == 1


def test_no_class_stands_in_for_a_favourable_one_that_is_never_given():
    spd = recorded("aaabbb", [0, 1, 2] * 2, y=[0, 1, 3] * 2, favorable=3).spd()
    assert spd.reason.startswith("no row gets a favourable decision")


def test_a_label_that_the_model_never_gives_is_never_matched():
    assert recorded("aabb", [0, 1, 0, 1], y=[0, 1, 2, 2]).accuracy().value == 0.5


@pytest.mark.parametrize("favorable", [2, [0, 1]])
def test_favouring_nobody_or_everybody_fails_parity_but_not_accuracy(favorable):
    audit = recorded("aabb", [0, 1, 0, 1], y=[0, 1, 0, 1], classes=[0, 1, 2], favorable=favorable)
    assert not audit.spd() <= 1
    assert audit.spd().reason.startswith("no row" if favorable == 2 else "every row")
    assert audit.accuracy() >= 1


def test_a_model_that_reads_its_batch_is_refused_once_there_are_two(monkeypatch):
    monkeypatch.setattr(tables.Table, "ROWS_PER_CHUNK", 2)
    rows = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0, 1, 2, 3]})
    with pytest.raises(FairgateError, match="A row is treated differently"):
        audit_of(lambda r: (r.x > r.x.mean()) * 1, rows).spd()  # each batch favours half


def test_a_counterfactual_without_a_decision_is_an_error():
    rows = pd.DataFrame({"g": [0, 1], "x": [0, 1]})
    with pytest.raises(FairgateError, match="counterfactual row"):
        audit_of(lambda r: np.where(r.g == r.x, r.x, np.nan), rows).cds()


def test_cds_needs_another_group_to_try():
    rows = pd.DataFrame({"g": [0, 0], "h": [0, 1]})
    audit = audit_of(lambda r: r.h, rows, protected=["g", "h"])
    assert "only one group" in audit.cds("g").reason
    assert audit.cds("g", "h").value == 1


@pytest.mark.parametrize("copy", ["sex_Male", "sexMale", "SEX=Male", "Sex"])
def test_a_copy_of_the_attribute_is_noticed_however_it_is_spelt(copy):
    rows = pd.DataFrame({"sex": list("FFMM"), copy: [0, 0, 1, 1]})
    assert "restates" in audit_of(lambda r: r[copy], rows, protected="sex").cds().reason


@pytest.mark.parametrize(
    "other", [{"sex_ratio": [0, 1, 1, 1]}, {"sex_known": 1}, {"job": [0, 0, 1, 1]}]
)
def test_a_column_is_a_copy_only_if_both_its_name_and_its_values_say_so(other):
    rows = pd.DataFrame({"sex": list("FFMM"), **other})
    assert audit_of(lambda r: (r.sex == "M") * 1, rows, protected="sex").cds().value == 1


def test_a_copy_may_have_more_than_two_values():
    rows = pd.DataFrame({"race": list("abc"), "race_code": [0, 1, 2]})
    assert "restates" in audit_of(lambda r: r.race_code % 2, rows, protected="race").cds().reason


def test_a_copy_that_the_transform_passes_on_for_only_some_rows_is_noticed():
    def transform(rows):
        return rows.assign(race_code=(rows.race_code == 1) * rows.x)

    rows = pd.DataFrame({"race": list("abc"), "race_code": [0, 1, 2], "x": [1, 0, 0]})
    audit = audit_of(lambda r: r.x - r.race_code, rows, protected="race", transform=transform)
    assert "restates" in audit.cds().reason


def test_one_attribute_that_reaches_the_model_makes_cds_measurable():
    rows = pd.DataFrame({"g": [0, 1, 2], "h": [0, 1, 1], "k": [0, 0, 1], "x": [0, 1, 0]})
    audit = audit_of(
        lambda r: r.x,
        rows,
        protected=["g", "h", "k"],
        features=["g", "h", "x"],
        transform=lambda r: r[["g", "x"]],
    )
    assert (audit.cds().value, audit.cds().notes) == (0, ("k is not a feature",))
