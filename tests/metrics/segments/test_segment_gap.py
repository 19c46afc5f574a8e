import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.metrics.segments import unasked

# In shop a, 20% of women and 80% of men are hired. Shop b does the opposite, so SPD is 0.
COUNTED = pd.DataFrame(
    {
        "shop": list("aaaabbbb"),
        "sex": list("FFMMFFMM"),
        "hired": [1, 0] * 4,
        "n": [20, 80, 80, 20, 160, 40, 100, 100],
    }
)
ROWS = COUNTED.loc[COUNTED.index.repeat(COUNTED["n"])].drop(columns="n").reset_index(drop=True)
PROVEN = 0.6 - 2**0.5 * (0.8 - beta.ppf(0.01 / 2 / 2, 80, 21))  # two depths, and two conditions


def recorded(rows=ROWS, **options):
    options = {"prediction": "hired", "protected": "sex", "favorable": 1, **options}
    return Audit.from_predictions(rows, **options)


def test_a_gap_that_the_average_hides():
    audit = recorded()
    assert audit.spd() == 0
    gap = audit.segment_gap(depth=1)
    assert gap.value == gap.interval[0] == pytest.approx(PROVEN)
    assert list(gap.groups["segment"]) == ["shop is a", "shop is b"]
    worst = gap.groups.iloc[0]
    assert list(worst[["lower_group", "higher_group", "rows"]]) == ["F", "M", 200]
    assert list(worst[["gap", "lower_rate", "higher_rate"]]) == pytest.approx([0.6, 0.2, 0.8])
    assert "shop is a (200 rows): 20.0% favourable for F, against 80.0% for M" in repr(gap)
    assert audit.segment_gap().value < gap.value  # a deeper search has more to allow for
    assert audit.measure("segment_gap", "sex", depth=1) == gap


def test_counts_weights_and_a_model_give_the_same():
    weighted = COUNTED.assign(w=2.5)
    audits = [
        recorded(COUNTED, count="n"),
        recorded(weighted, count="n", weight="w"),
        recorded(ROWS.assign(y=ROWS["hired"]), label="y"),
    ]
    assert [one.segment_gap(depth=1).value for one in audits] == pytest.approx([PROVEN] * 3)
    rows = ROWS.assign(id=range(len(ROWS)))
    model = Audit(
        lambda x: (x["sex"] == "M") == (x["shop"] == "a"),
        rows,
        protected="sex",
        favorable=True,
        features=["sex", "shop"],
    )
    assert sorted(model.segment_gap().groups["segment"]) == ["shop is a", "shop is b"]


def test_another_protected_attribute_may_describe_a_segment():
    gap = recorded(protected=["sex", "shop"]).segment_gap("sex", depth=1)
    assert gap.value == pytest.approx(PROVEN)


def test_fair_decisions_list_nothing_and_too_few_rows_do_not_pass():
    gap = recorded(ROWS.assign(hired=np.arange(len(ROWS)) % 2)).segment_gap()
    assert gap <= 0
    assert gap.groups.empty
    assert "segment" in gap.groups
    assert not recorded(COUNTED.drop(columns="n")).segment_gap() <= 1
    assert "constant" in recorded(ROWS.assign(hired=1)).segment_gap().reason


def test_strata_share_the_risk():
    rows = pd.concat([ROWS.assign(year=1), ROWS.assign(year=2, hired=ROWS.index % 2)])
    gap = recorded(rows, within="year").segment_gap(depth=1)
    assert gap.slice == "year 1"
    assert gap.value == pytest.approx(0.6 - 2**0.5 * (0.8 - beta.ppf(0.01 / 8, 80, 21)))


def test_a_reference_is_in_every_gap():
    rows = pd.concat([ROWS, ROWS[ROWS["sex"] == "F"].assign(sex="X", hired=lambda x: x.index % 2)])
    groups = recorded(rows, protected=Protected("sex", reference="X")).segment_gap().groups
    assert len(groups)
    assert (groups[["lower_group", "higher_group"]] == "X").any(axis=1).all()


@pytest.mark.parametrize("options", [{"adjust_for": "shop"}, {"decide": "proven-fair"}])
def test_an_option_that_it_would_ignore_is_refused(options):
    with pytest.raises(FairgateError, match="segment_gap cannot honour"):
        recorded(**options).segment_gap()


@pytest.mark.parametrize("depth", [0, 6, 1.5, "2", True, None])
def test_depth_is_checked(depth):
    with pytest.raises(FairgateError, match="depth must be"):
        recorded().segment_gap(depth=depth)
    with pytest.raises(FairgateError, match="spd takes no argument 'depth'"):
        recorded().measure("spd", depth=depth)


def test_unasked_it_searches_a_sample_and_raises_nothing(monkeypatch):
    def found(audit):
        return unasked.segments_unasked(audit.evaluation, audit.dataset.select([]))

    assert found(recorded()).value == recorded().segment_gap().value
    assert found(recorded(adjust_for="shop")) is None
    assert found(recorded(ROWS.assign(hired=ROWS.index % 2))) is None
    monkeypatch.setattr(unasked, "_MOST_CELLS", 400)
    sampled = found(recorded())
    assert "a random 400 of the rows were searched" in sampled.notes
    assert sampled.segments[0].rows < 200


KEYS = 'data = "rows.csv"\nprediction = "hired"\nprotected = ["sex"]\nfavorable = 1'
WAIVER = """
[[tool.fairgate.waivers]]
audit = "loan"
limit = "max_segment_gap"
reason = "The shops are being reviewed"
expires = 2999-01-01
ceiling = 0.5
"""


def test_as_a_limit_with_a_waiver_and_a_baseline(project):
    ROWS.to_csv(project.path / "rows.csv", index=False)
    project.configure("max_spd = 0.05, max_segment_gap = 0.1", KEYS)
    result, report = project.report()
    result.assert_outcomes(passed=1, failed=1)
    assert "shop is a" in result.stdout.str()
    assert {one["metric"]: one["status"] for one in report["checks"]}["segment_gap"] == "failed"
    project.configure("max_segment_gap = 0.1", KEYS, more=WAIVER)
    assert [one["status"] for one in project.report()[1]["checks"]] == ["waived"]
    project.configure("max_segment_gap = 1, max_regression = 0.01", KEYS)
    assert project.run("--fairgate-update").ret == 0
    project.run().assert_outcomes(passed=2)
    pd.concat([ROWS] * 3).to_csv(project.path / "rows.csv", index=False)
    project.run().assert_outcomes(passed=1, failed=1)
