"""The methods that cut the untouched model's scores anew, beside aif360's and fairlearn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.mitigation.isolation import isolated
from tests.mitigation import loans
from tests.mitigation.loans import FEATURES, HOLDOUT, ROLES, TRAIN, pipeline_audit


def by_sex(audit, rows):
    """Probabilities and labels as aif360 takes them."""
    index = pd.Index((rows["sex"] == "M").astype(int), name="sex")
    labels = pd.Series((rows["loan"] == "granted").to_numpy(dtype=int), index)
    return pd.DataFrame(audit.model.predict_proba(rows[FEATURES]), index), labels


@pytest.mark.parametrize("favorable", loans.CLASSES)
@pytest.mark.parametrize("attributes", [["sex"], ["sex", "region"]])
@pytest.mark.usefixtures("on_training_rows")
def test_group_thresholds_match_fairlearns_optimum_for_parity(attributes, favorable):
    from fairlearn.postprocessing import ThresholdOptimizer

    audit = pipeline_audit(data=TRAIN, favorable=favorable)
    ours = audit.mitigate("group-thresholds", *attributes)
    granted, groups = TRAIN["loan"] == "granted", {"sensitive_features": TRAIN[attributes]}
    with isolated(0):
        theirs = ThresholdOptimizer(estimator=audit.model, prefit=True)
        decisions = theirs.fit(TRAIN[FEATURES], granted, **groups).predict(
            TRAIN[FEATURES], **groups
        )
    assert ours.gds(*attributes) < 0.003
    assert ours.accuracy().value == pytest.approx((decisions == granted).mean(), abs=0.012)
    assert ours.model.needs_protected == attributes


@pytest.mark.usefixtures("on_training_rows")
def test_group_thresholds_follow_the_metric_and_the_weights():
    audit = pipeline_audit(data=TRAIN)
    tuned = audit.mitigate("group-thresholds", "sex", metric="equal_opportunity")
    assert tuned.equal_opportunity("sex") < 0.005 < 0.1 < tuned.spd("sex")
    rows = TRAIN.assign(w=np.where((TRAIN["sex"] == "F") & (TRAIN["savings"] < 0), 5, 1))
    weighted = pipeline_audit(data=rows, train=rows, weight="w")
    assert weighted.mitigate("group-thresholds", "sex").spd("sex") < 0.005


@pytest.mark.usefixtures("on_training_rows")
def test_group_thresholds_split_a_wide_tie_by_the_coin():
    audit = pipeline_audit(DecisionTreeClassifier(max_depth=2, random_state=0), data=TRAIN)
    assert audit.mitigate("group-thresholds", "sex").spd("sex") < 0.04 < 0.1 < audit.spd("sex")


def test_equalized_odds_narrows_both_error_gaps_with_fairlearns_chances():
    from fairlearn.postprocessing import ThresholdOptimizer

    audit = pipeline_audit()
    mitigated = audit.mitigate("equalized-odds", "sex")
    for rate in ("true_positive_rate", "false_positive_rate"):
        before, after = (np.ptp(a.equalized_odds("sex").groups[rate]) for a in (audit, mitigated))
        assert after < 0.05 < 0.1 < before
    with isolated(0):
        theirs = ThresholdOptimizer(
            estimator=audit.model, constraints="equalized_odds", prefit=True
        )
        theirs.fit(TRAIN[FEATURES], TRAIN["loan"] == "granted", sensitive_features=TRAIN["sex"])
        chances = theirs._pmf_predict(HOLDOUT[FEATURES], sensitive_features=HOLDOUT["sex"])[:, 1]
    granted = pd.Series(mitigated.predict(HOLDOUT) == "granted")
    for chance, alike in granted.groupby(chances):
        assert alike.mean() == pytest.approx(chance, abs=0.01 + 2 / len(alike) ** 0.5)


def test_calibrated_equalized_odds_mixes_at_aif360s_rates():
    audit = pipeline_audit()
    mitigated = audit.mitigate("calibrated-equalized-odds", "sex")
    with isolated(0):
        from aif360.sklearn.postprocessing import CalibratedEqualizedOdds

        fits = [
            CalibratedEqualizedOdds("sex", cost).fit(*by_sex(audit, TRAIN))
            for cost in ("weighted", "fnr", "fpr")
        ]
    ours = [1 - one[-1][1] for one in mitigated.model.decider.lotteries]
    (theirs,) = [fit for fit in fits if np.allclose(fit.mix_rates_, ours)]
    mixed = int(np.argmax(ours))
    by_base_rate = loans.CLASSES[int(theirs.base_rates_[mixed] > 0.5)]
    before, after = audit.predict(HOLDOUT), mitigated.predict(HOLDOUT)
    movable = (HOLDOUT["sex"] == "FM"[mixed]).to_numpy() & (before != by_base_rate)
    assert (before == after)[~movable].all()
    assert (before != after)[movable].mean() == pytest.approx(ours[mixed], abs=0.06)


def test_calibrated_equalized_odds_equalises_the_cost_of_many_groups():
    from pytest_fairgate.mitigation.post.calibrated_equalized_odds import mix_rates

    audit = pipeline_audit()
    scores = audit.model.predict_proba(TRAIN[FEATURES])[:, 1]
    with isolated(0):
        rates = mix_rates(loans.problem_of(audit), scores, "fnr")
    rows = TRAIN.assign(score=scores, granted=TRAIN["loan"] == "granted")
    base = rows.groupby(["sex", "region"])["granted"].mean()
    own = rows[rows["granted"]].groupby(["sex", "region"])["score"].mean()
    assert (rates * base + (1 - rates) * own).tolist() == pytest.approx([own.min()] * 6)


@pytest.mark.usefixtures("on_training_rows")
def test_an_infeasible_mix_is_a_reason():
    rows = pd.DataFrame({"g": list("aaaabbbb"), "y": [0, 0, 1, 1] * 2})
    rows["s"] = [0.1, 0.2, 0.8, 0.9, 0.9, 0.8, 0.2, 0.1]  # b is served worse than by a constant
    audit = Audit.from_predictions(
        rows, score="s", threshold=0.5, protected="g", favorable=1, label="y"
    )
    with pytest.raises(FairgateError, match=r"infeasible: 'a' would need a mix rate of 2\.00"):
        audit.mitigate("calibrated-equalized-odds", train=rows)


def test_reject_option_decides_as_aif360_at_the_margin_that_it_finds():
    audit = pipeline_audit()
    mitigated = audit.mitigate("reject-option", "sex")
    margin = mitigated.model.decider.lotteries[1][0][0] - 0.5
    with isolated(0):
        from aif360.sklearn.postprocessing import RejectOptionClassifier

        theirs = RejectOptionClassifier("sex", margin=margin).fit(*by_sex(audit, TRAIN))
        decisions = theirs.predict(by_sex(audit, HOLDOUT)[0])
    assert ((mitigated.predict(HOLDOUT) == "granted") == decisions).all()
    assert mitigated.spd("sex") < 0.05


def test_a_group_that_training_lacked_keeps_the_models_decision():
    audit = pipeline_audit(train=TRAIN[TRAIN["region"] != "west"])
    changed = audit.mitigate("equalized-odds").predict(HOLDOUT) != audit.predict(HOLDOUT)
    west = (HOLDOUT["region"] == "west").to_numpy()
    assert changed[~west].any()
    assert not changed[west].any()


@pytest.mark.parametrize(
    "protected",
    [
        Protected("region", privileged="west"),
        Protected("age", cuts=[30, 50]),
        Protected("place", one_hot=["is_east", "is_west"]),
        Protected("gappy"),
    ],
)
@pytest.mark.usefixtures("on_training_rows")
def test_every_kind_of_group_is_found_from_one_row(protected):
    region = TRAIN["region"]
    rows = TRAIN.assign(is_east=region == "east", is_west=region == "west")
    rows["gappy"] = region.mask(region == "west")
    audit = pipeline_audit(data=rows, train=rows, protected=[protected])
    mitigated = audit.mitigate("group-thresholds")
    assert mitigated.gds() < 0.003 < 0.01 < audit.gds()
    alone = [mitigated.model.predict(rows.iloc[[at]])[0] for at in range(10)]
    assert alone == mitigated.model.predict(rows)[:10].tolist()


@pytest.mark.usefixtures("on_training_rows")
def test_several_classes_keep_the_likeliest_on_their_side_of_the_cut():
    tiers = np.where(TRAIN["savings"] > 0.8, "gold", "silver")
    rows = TRAIN.assign(loan=TRAIN["loan"].mask(TRAIN["loan"] == "granted", tiers))
    options = {**ROLES, "favorable": ["gold", "silver"], "train": rows}
    audit = Audit(loans.pipeline(rows=rows), rows, **options)
    mitigated = audit.mitigate("group-thresholds", "sex")
    assert mitigated.spd("sex") < 0.003
    before, after = audit.predict(rows), mitigated.predict(rows)
    assert (before == after)[(before != "denied") & (after != "denied")].all()
    with pytest.raises(FairgateError, match="defined for two classes"):
        audit.mitigate("exponentiated-gradient")


@pytest.mark.parametrize(
    "recorded",
    [
        {"prediction": "decision"},
        {"score": "risk", "threshold": 50, "classes": loans.CLASSES[::-1]},
    ],
)
def test_recorded_decisions_can_be_post_processed(recorded):
    model = loans.pipeline()
    train, holdout = (
        rows.assign(
            decision=model.predict(rows[FEATURES]),
            risk=100 * model.predict_proba(rows[FEATURES])[:, 0],
        )
        for rows in (TRAIN, HOLDOUT)
    )
    audit = Audit.from_predictions(holdout, **ROLES, **recorded)
    assert (audit.train, audit.fit) == (None, None)
    trial = audit.trial("sex", train=train, allow=["protected", "random"])
    assert trial.table.loc["group-thresholds", "gap"] < 0.05
    assert "only recorded decisions" in trial.table.loc["reweighing", "reason"]
    assert trial.table["cds"].isna().all()
    assert "train=train" in trial.code
