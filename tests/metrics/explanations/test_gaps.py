from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.svm import LinearSVC

from pytest_fairgate import Audit, FairgateError, Protected
from tests.helpers import recorded
from tests.metrics.explanations.cases import (
    mixed_model,
    mixed_rows,
    plain_gaps,
    probability_audit,
    with_qualities,
)


def test_by_hand():
    # The best two of ten are both in a. Each group's own best is one row: 0.45 and 0.15.
    audit = with_qualities("aaaaabbbbb", [0.45, 0.4, 0.1, 0.1, 0.1, 0.15, 0.1, 0.1, 0.1, 0.1])
    ref, vef = audit.ref("g"), audit.vef("g")
    assert (ref.exact, vef.exact) == (Fraction(2, 5), Fraction(3, 10))
    assert ref.groups[["rate", "count", "rows"]].to_numpy().tolist() == [[0.4, 2, 5], [0, 0, 5]]
    assert vef.groups["quality"].tolist() == pytest.approx([0.45, 0.15])
    assert vef.groups["count"].isna().all()
    assert (ref <= 0.4, ref < 0.4, vef <= 0.3, vef < 0.3) == (True, False, True, False)


def test_ties_share_the_remaining_places():
    # One place is sure; a's one tied row and b's three get a quarter of the other each.
    audit = with_qualities("aaaaabbbbb", [0.4, 0.3, 0.1, 0.1, 0.1, 0.3, 0.3, 0.3, 0.1, 0.1])
    assert audit.ref("g").groups["rate"].tolist() == [1.25 / 5, 0.75 / 5]
    assert audit.ref("g").exact == Fraction(1, 10)


def test_a_place_can_be_a_fraction():
    # 2 places in all. a has 1.4 of its own, and b 0.6.
    audit = with_qualities("aaaaaaabbb", [0.4, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.2, 0.1, 0.1])
    assert audit.ref("g").exact == Fraction(1, 3) - Fraction(1, 7)
    assert audit.vef("g").value == pytest.approx((0.4 + 0.4 * 0.05) / 1.4 - 0.2)


def test_equal_qualities_are_fair():
    audit = with_qualities("aaabbbbbbb", [0.2] * 10)
    assert (audit.ref("g").exact, audit.vef("g").exact) == (0, 0)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(1, 8), st.integers(0, 3)),
        min_size=2,
        max_size=20,
    ),
    st.sampled_from([0.1, 0.2, 1 / 3, 0.75]),
)
def test_weights_count_as_repeated_rows_in_the_plain_definition(rows, ratio):
    g, steps, w = map(np.array, zip(*rows, ("a", 1, 1), ("b", 2, 1), ("c", 3, 2), strict=True))
    audit = with_qualities(g, steps / 20, w / 10, top_ratio=ratio)
    expected = plain_gaps(g.repeat(w), steps.repeat(w) / 20, ratio)
    for measure, value in zip((audit.ref("g"), audit.vef("g")), expected, strict=True):
        assert measure.value == pytest.approx(value, abs=1e-9)
        assert measure.interval[0] <= measure.value <= measure.interval[1]


def test_small_groups_are_left_out_of_the_cut_and_listed():
    audit = with_qualities("aaaaabbbbbc", [0.4, 0.3] + [0.1] * 8 + [0.5], min_group_size=2)
    assert audit.ref("g").exact == Fraction(2, 5)
    assert "1 row left out: c is under min_group_size=2" in audit.vef("g").notes
    assert "12 rows left out: g is missing" in audit.ref("g").notes


def test_missing_values_are_a_group_and_pooling_is_disclosed():
    rows = mixed_rows()
    rows.loc[:9, "g"] = None
    audit = probability_audit(mixed_model, rows)
    assert list(audit.vef("g").groups.index) == ["a", "b", "c", "(missing)"]
    pooled = probability_audit(mixed_model, rows, protected=Protected("g", privileged="a"))
    assert f"without pooling by privileged it is {audit.ref('g'):.3f}" in pooled.ref("g").notes


UNEVEN = """
import pandas as pd, pytest
from pytest_fairgate import Audit

def model(rows):
    # Half of each group is approved: men by one feature, women by any one of three.
    backing = rows[["a", "b", "c"]].sum(axis=1)
    return (0.5 + 0.4 * (backing / 1.2).clip(-1, 1)).to_numpy()

@pytest.fixture
def uneven():
    men = [("M", sign * 1.2, 0, 0) for sign in (1, -1)]
    women = [("F", sign, sign, sign) for sign in (1, -1)]
    rows = pd.DataFrame((men + women) * 25, columns=["sex", "a", "b", "c"])
    return Audit(model, rows, protected="sex", favorable=1, output="probabilities")

@pytest.mark.fairgate(max_spd=0)
def test_decisions(uneven): ...

@pytest.mark.fairgate(max_ref=0.1, max_vef=0.1)
def test_explanations(uneven): ...
"""


def test_a_model_explained_worse_for_one_group_fails_although_its_spd_is_0(project):
    project.write("test_it.py", UNEVEN)
    result = project.run("--fairgate-profile=never")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*REF by sex is 0.400, over*", "*VEF by sex is 0.400, over*"])


def test_configured_limits_reach_the_report_and_the_baseline(project):
    project.write("uneven.py", UNEVEN.split("@pytest.fixture")[0])
    rows = "M,1.2,0,0,1\nM,-1.2,0,0,0\nF,1,1,1,1\nF,-1,-1,-1,0\n"
    project.write("rows.csv", "sex,a,b,c,y\n" + rows * 25)
    keys = (
        "model = 'uneven:model'\ndata = 'rows.csv'\nlabel = 'y'\nfavorable = 1\n"
        "protected = ['sex']\noutput = 'probabilities'\nexplainer = 'occlusion'\ntop_ratio = 0.25"
    )
    project.configure("max_ref = 0.5, max_vef = 0.4, min_overall_score = 0.55", keys)
    result, report = project.report("--fairgate-profile=never", "--fairgate-update")
    result.assert_outcomes(passed=3)
    values = {check["metric"]: check["value"] for check in report["checks"]}
    assert values == {"ref": 0.5, "vef": 0.4, "overall_score": 0.55}
    assert "vef" in (project.path / "fairgate-baseline.json").read_text()


@pytest.mark.parametrize("metric", ["ref", "vef", "overall_score"])
def test_what_cannot_be_measured_is_nan_with_a_reason(metric):
    rows = mixed_rows()
    svm = LinearSVC().fit(rows[["x", "k"]], rows["x"] > 0)
    common = {"protected": "g", "favorable": 1, "label": "y"}
    audits = {
        "recorded decisions": recorded("aabb", [1, 0, 1, 0], [1, 0, 1, 0]),
        "only decisions": Audit(lambda r: (r["x"] > 0).astype(int), rows, **common),
        "only decision_function": Audit(svm, rows, **common),
        "only one group": probability_audit(mixed_model, rows.assign(g="a"), label="y"),
    }
    for reason, audit in audits.items():
        measure = audit.measure(metric, "g")
        assert np.isnan(measure.value)
        assert reason in measure.reason


def test_a_constant_model_passes_only_if_allowed():
    def model(rows):
        return np.full(len(rows), 0.9)

    assert not probability_audit(model, mixed_rows()).ref("g") <= 0.5
    allowed = probability_audit(model, mixed_rows(), allow_constant=True).vef("g")
    assert allowed <= 0
    assert "changes no row's probability" in allowed.notes[0]


@pytest.mark.parametrize("favorable", [0, 1])
@pytest.mark.parametrize("weight", [None, "w"])
def test_overall_score_against_scikit_learn(favorable, weight):
    rows = mixed_rows(200).assign(x=lambda r: r["x"].round(), w=np.arange(200) % 3 + 0.5)
    rows["y"] = (rows["x"] + rows["y"] > 0.5).astype(int)
    model = LogisticRegression().fit(rows[["x", "k"]], rows["y"])
    audit = Audit(model, rows, protected="g", favorable=favorable, label="y", weight=weight)
    truth, said = rows["y"] == favorable, model.predict(rows[["x", "k"]]) == favorable
    weights = {"sample_weight": rows[weight] if weight else None}
    utility = (
        roc_auc_score(truth, model.predict_proba(rows[["x", "k"]])[:, favorable], **weights)
        + f1_score(truth, said, **weights)
        + accuracy_score(truth, said, **weights)
    )
    gaps = sum(
        audit.measure(name, "g").value for name in ("spd", "equal_opportunity", "ref", "vef")
    )
    score = audit.measure("overall_score", "g")
    assert score.value == pytest.approx(utility / 3 - gaps / 2)
    assert score.interval[0] < score.value < score.interval[1]
    assert score.parts["ref"] == audit.ref("g").value


def test_overall_score_can_be_negative():
    rows = pd.DataFrame({"g": list("aabb"), "x": [0.4, 0.4, -0.1, -0.1], "y": [1, 0, 1, 0]})
    score = probability_audit(lambda r: 0.5 + r["x"], rows, label="y").measure("overall_score")
    # AUC, F1 and accuracy are ½, SPD and equal opportunity 1. Qualities are 0.25 in both groups.
    assert score.exact == Fraction(-1, 2)
    assert abs(score) == 0.5
    assert not score >= 0


def test_overall_score_needs_both_labels():
    score = probability_audit(mixed_model, mixed_rows().assign(y=1), label="y")
    assert "every label is favourable" in score.measure("overall_score").reason
    with pytest.raises(FairgateError, match="no label"):
        probability_audit(mixed_model, mixed_rows()).measure("overall_score")
