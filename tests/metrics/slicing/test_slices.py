"""Cut-offs, strata, classes, reference groups and probabilities of membership."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from tests.metrics.scores.tables import applicants, group_means, scored, spread

ADMITTED_OF = {
    "Men": [(512, 825), (353, 560), (120, 325), (138, 417), (53, 191), (22, 373)],
    "Women": [(89, 108), (17, 25), (202, 593), (131, 375), (94, 393), (24, 341)],
}
BERKELEY = pd.DataFrame(
    [
        (sex, department, admitted, yes if admitted else applied - yes)
        for sex, counts in ADMITTED_OF.items()
        for department, (yes, applied) in zip("ABCDEF", counts, strict=True)
        for admitted in (1, 0)
    ],
    columns=["sex", "department", "admitted", "n"],
)


def berkeley(rows=BERKELEY, **options):
    usual = {"prediction": "admitted", "protected": "sex", "favorable": 1, "count": "n"}
    return Audit.from_predictions(rows, **usual | options)


def with_department(*rows):
    return pd.concat([BERKELEY, pd.DataFrame(rows, columns=BERKELEY.columns)])


@pytest.mark.parametrize(
    ("options", "gap"),
    [
        ({}, 0.141645),
        ({"within": "department"}, 0.203468),
        ({"adjust_for": "department"}, 0.042637),
    ],
)
def test_berkeley_as_counts_and_as_rows(options, gap):
    counted = berkeley(**options).spd()
    expanded = berkeley(
        BERKELEY.loc[BERKELEY.index.repeat(BERKELEY.n)], count=None, **options
    ).spd()
    assert round(counted, 6) == gap
    assert counted.exact == expanded.exact
    assert counted.interval == pytest.approx(expanded.interval)
    pd.testing.assert_frame_equal(counted.groups, expanded.groups)


def test_what_berkeleys_measures_say():
    ratio = berkeley().impact_ratio()
    assert round(ratio, 6) == 0.681830
    assert ratio.groups.p_value["Women"] == pytest.approx(4.8e-22, rel=0.01, abs=0)
    within = berkeley(within="department").spd()
    assert (within.slice, within.groups.rate.idxmax()) == ("department 'A'", "Women")
    assert "for department 'A', the worst of 6" in repr(within)
    assert "unadjusted it is 0.142" in repr(berkeley(adjust_for="department").spd())


@pytest.mark.parametrize(("option", "gap"), [("within", 0.203468), ("adjust_for", 0.042637)])
def test_a_stratum_that_lacks_a_group(option, gap):
    rows = with_department(("Men", "G", 1, 7), ("Men", "G", 0, 5))
    assert "department 'G'" in berkeley(rows, **{option: "department"}).spd().reason
    left_out = berkeley(rows, min_group_size=20, **{option: "department"}).spd()
    assert round(left_out, 6) == gap
    assert any("'G'" in note and "12 rows left out" in note for note in left_out.notes)
    assert berkeley(min_group_size=900, **{option: "department"}).spd().reason


def test_a_rare_stratum_is_not_named():
    reason = berkeley(with_department(("Men", "secret", 1, 2)), within="department").spd().reason
    assert "the department of row 25" in reason
    assert "secret" not in reason


@pytest.mark.parametrize(("missing", "gap"), [("group", 0.8), ("drop", 0.203468)])
def test_a_missing_stratum(missing, gap):
    rows = with_department(
        ("Men", None, 1, 9), ("Men", None, 0, 1), ("Women", None, 1, 1), ("Women", None, 0, 9)
    )
    measure = berkeley(rows, within="department", missing=missing).spd()
    assert round(measure, 6) == gap
    assert ("20 rows left out: department is missing" in measure.notes) == (missing == "drop")


def test_a_constant_stratum_could_not_have_failed():
    rows = with_department(("Men", "G", 1, 40), ("Women", "G", 1, 40))
    assert (
        "for department 'G', the model is constant"
        in berkeley(rows, within="department").spd().reason
    )
    assert berkeley(rows, within="department", allow_constant=True).spd() <= 0.21


@pytest.mark.parametrize("metric", ["spd", "impact_ratio", "equalized_odds", "group_accuracy"])
@pytest.mark.parametrize("seed", range(2))
def test_a_reference_within_strata_at_three_cut_offs(metric, seed):
    rows, cuts = applicants(seed, 600), [0.3, 0.4, 0.5]
    options = {"protected": Protected("g", reference="b"), "weight": "w"}
    alone = {
        f"threshold {cut}, site {site!r}": scored(part, threshold=cut, **options).measure(metric)
        for cut in cuts
        for site, part in rows.groupby("site")
    }
    measure = scored(rows, threshold=cuts, within="site", **options).measure(metric)
    worst = (min if measure.metric.higher_is_better else max)(alone, key=alone.get)
    assert (measure.slice, measure.exact) == (worst, alone[worst].exact)
    assert measure.slices == {name: one.value for name, one in alone.items()}
    proven = scored(rows, threshold=cuts, within="site", decide="proven-fair", **options)
    ends = [one.interval for one in alone.values()]
    if measure.metric.higher_is_better:
        assert proven.measure(metric).interval[0] == pytest.approx(min(low for low, _ in ends))
    else:
        assert proven.measure(metric).interval[1] == pytest.approx(max(high for _, high in ends))


def test_adjusting_agrees_with_pandas():
    rows = applicants(0, 600)
    mix = rows.w.groupby(rows.site).sum() / rows.w.sum()
    rates = sum(
        mix[site] * group_means(part, part.s >= 0.5, part.w * part.y)
        for site, part in rows.groupby("site")
    )
    audit = scored(rows, threshold=0.5, weight="w", adjust_for="site")
    assert audit.equal_opportunity().value == pytest.approx(spread(rates))


def test_a_ratio_to_a_reference_can_be_above_one():
    audit = berkeley(protected=Protected("sex", reference="Women"))
    low, high = audit.impact_ratio().interval
    assert 1.3 < low < audit.impact_ratio().value == pytest.approx(1 / 0.681830, rel=1e-5)
    assert 1.5 < high < 1.7
    assert audit.impact_ratio() >= 0.8
    small = berkeley(
        with_department(("Other", "A", 1, 3)),
        protected=Protected("sex", reference="Other"),
        min_group_size=0.02,
    )
    assert "reference group 'Other'" in small.spd().reason


def test_intersections_need_a_reference_for_each_attribute():
    men, a = Protected("sex", reference="Men"), Protected("department", reference="A")
    assert berkeley(protected=[men, a]).gds().value == pytest.approx(512 / 825 - 22 / 373)
    with pytest.raises(FairgateError, match="department has none"):
        berkeley(protected=[men, "department"]).gds()


def test_each_class_in_turn():
    rows = pd.DataFrame(
        [
            (group, label, decision, n)
            for group, found in (("a", 87), ("b", 12))
            for label, decision, n in [
                ("emergent", "emergent", found),
                ("emergent", "urgent", 100 - found),
                ("urgent", "urgent", 100),
                ("routine", "routine", 100),
            ]
        ],
        columns=["g", "y", "p", "n"],
    )
    options = {"protected": "g", "favorable": ["emergent", "urgent"], "label": "y", "count": "n"}
    pooled = Audit.from_predictions(rows, prediction="p", **options).equal_opportunity()
    assert pooled.value == 0
    assert "it is 0.750, for class 'emergent'" in pooled.notes[0]
    each = Audit.from_predictions(rows, prediction="p", per_class=True, **options)
    assert (each.equal_opportunity().value, each.spd().value) == (0.75, 0.25)
    assert each.equal_opportunity().slice == "class 'emergent'"


RACE = Protected("race", probabilities={"White": "p_w", "Black": "p_b", "Other": "p_o"})


def inferred(rows=30_000):
    """Decisions that follow the true race, with a gap of 0.2."""
    random = np.random.default_rng(0)
    chances = random.dirichlet([1.2, 0.8, 0.8], rows)
    is_white = random.random(rows) < chances[:, 0]
    table = pd.DataFrame(chances, columns=RACE.columns)
    return table.assign(
        s=(random.random(rows) < 0.4 + 0.2 * is_white) * 1.0,
        w=random.choice([1.0, 2], rows),
        sex=random.choice(["F", "M"], rows),
    )


def both_estimates(rows, chances):
    root = np.sqrt(rows.w.to_numpy())
    fitted = np.linalg.lstsq(chances * root[:, None], rows.s * root)[0]
    return (rows.w * rows.s).to_numpy() @ chances / (rows.w.to_numpy() @ chances), fitted


def test_probabilities_show_about_the_true_gap():
    rows = inferred()
    measure = scored(rows, protected=RACE, threshold=0.5, weight="w").spd()
    weighted, fitted = map(spread, both_estimates(rows, rows[RACE.columns].to_numpy()))
    assert measure.slices == pytest.approx(
        {"weighted means": weighted, "the least-squares fit": fitted}
    )
    assert weighted < 0.08
    assert measure.value == pytest.approx(0.2, abs=0.03)
    assert measure.interval[0] < 0.2 < measure.interval[1]


def test_probabilities_compose():
    rows = inferred(3000)
    chances = rows[RACE.columns].to_numpy()
    by_sex = np.array(
        [both_estimates(one, one[RACE.columns].to_numpy())[1] for _, one in rows.groupby("sex")]
    )

    def gap(**options):
        audit = scored(rows, **{"protected": RACE, "threshold": 0.5, "weight": "w"} | options)
        return audit.gds()

    assert gap(protected=[RACE, "sex"]).value == pytest.approx(spread(by_sex))
    assert gap(protected=[RACE, "sex"]).groups.rate["Black", "M"] == pytest.approx(by_sex[1, 1])
    assert gap(within="sex").value == pytest.approx(max(map(spread, by_sex)))
    mix = rows.w.groupby(rows.sex).sum() / rows.w.sum()
    assert gap(adjust_for="sex").value == pytest.approx(spread(mix.to_numpy() @ by_sex))
    # A group that is left out is still in the fit.
    fitted, smallest = both_estimates(rows, chances)[1], chances.sum(axis=0).argmin()
    without = gap(min_group_size=int(chances.sum(axis=0).min()) + 1)
    assert without.value == pytest.approx(spread(np.delete(fitted, smallest)))
    counted = gap(weight=None, count="w")
    expanded = scored(rows.loc[rows.index.repeat(rows.w)], protected=RACE, threshold=0.5).gds()
    assert counted.interval == pytest.approx(expanded.interval)


def test_probabilities_that_cannot_be_used():
    rows = inferred(200)
    with pytest.raises(FairgateError, match="add up to 1"):
        scored(rows.assign(p_o=0), protected=RACE, threshold=0.5)
    alike = rows.assign(p_w=0.5, p_b=0.3, p_o=0.2)
    assert "vary too little" in scored(alike, protected=RACE, threshold=0.5).spd().reason
    rows.loc[:19, RACE.columns] = np.nan
    assert scored(rows, protected=RACE, threshold=0.5).spd().groups.rows["(missing)"] == 20
    dropped = scored(rows, protected=RACE, threshold=0.5, missing="drop").spd()
    assert dropped.exact == scored(rows.dropna(), protected=RACE, threshold=0.5).spd().exact
