"""Reweighing and the disparate impact remover do to the rows what their papers say."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.pre.disparate_impact_remover import Repair
from pytest_fairgate.mitigation.pre.reweighing import balancing_weights
from tests.mitigation import loans
from tests.mitigation.loans import FEATURES, HOLDOUT, ROLES, TRAIN, pipeline_audit, problem_of


@pytest.mark.parametrize("weighted", [False, True])
def test_reweighing_makes_weighted_label_rates_equal_in_every_intersection(weighted):
    train = TRAIN.assign(w=np.random.default_rng(0).integers(0, 4, len(TRAIN)) if weighted else 1)
    audit = pipeline_audit(data=HOLDOUT.assign(w=1), weight="w", train=train)
    with isolated(0):
        weights = pd.Series(balancing_weights(problem_of(audit)))
    granted, groups = train["loan"] == "granted", [train["sex"], train["region"]]
    rates = (weights * granted).groupby(groups).sum() / weights.groupby(groups).sum()
    assert rates.tolist() == pytest.approx([np.average(granted, weights=train["w"])] * 6)


def test_reweighing_gives_fit_the_weights_of_aif360s_other_implementation():
    calls = []

    def fit(model, rows, weights, seed):
        calls.append((model, rows, weights, seed))
        return model.fit(rows[FEATURES], rows["loan"], logisticregression__sample_weight=weights)

    audit = pipeline_audit(fit=fit)
    mitigated = audit.mitigate("reweighing", "sex", seed=7)
    with isolated(0):
        from aif360.algorithms.preprocessing import Reweighing
        from aif360.datasets import BinaryLabelDataset

        coded = pd.DataFrame({"sex": TRAIN["sex"] == "M", "y": TRAIN["loan"] == "granted"})
        data = BinaryLabelDataset(df=coded, label_names=["y"], protected_attribute_names=["sex"])
        theirs = Reweighing([{"sex": 0}], [{"sex": 1}]).fit_transform(data).instance_weights
    ((model, rows, weights, seed),) = calls
    assert model is not audit.model
    assert rows.equals(TRAIN)
    assert seed == 7
    np.testing.assert_allclose(weights, theirs)
    assert mitigated.spd("sex").value < audit.spd("sex").value - 0.1


@pytest.mark.parametrize(
    "last", [KNeighborsClassifier(25), RandomForestClassifier(10, max_depth=4)]
)
def test_estimators_are_refitted_reproducibly_with_or_without_sample_weights(last):
    audit = pipeline_audit(last)
    first, second = (audit.mitigate("reweighing", "sex") for _ in range(2))
    assert first.spd("sex").value < audit.spd("sex").value - 0.1
    assert (first.predict(HOLDOUT) == second.predict(HOLDOUT)).all()


def test_a_function_is_retrained_only_by_fit():
    model = loans.pipeline()
    options = {**ROLES, "train": TRAIN}
    with pytest.raises(FairgateError, match="no default way to train a function"):
        Audit(lambda rows: model.predict(rows), HOLDOUT, **options).mitigate("reweighing")
    with pytest.raises(FairgateError, match="fit returned nothing"):
        Audit(model, HOLDOUT, fit=lambda *_: None, **options).mitigate("reweighing")


def test_the_repair_aligns_unseen_rows_and_keeps_their_order_within_a_group():
    repaired = Repair(problem_of(pipeline_audit(), "sex"))(HOLDOUT)
    male = HOLDOUT["sex"] == "M"
    before, after = (ks_2samp(r["income"][male], r["income"][~male]) for r in (HOLDOUT, repaired))
    assert before.statistic > 0.2
    assert after.statistic < 0.06
    for members in (male, ~male):
        by_rank = HOLDOUT["income"][members].sort_values().index
        assert repaired["income"][by_rank].is_monotonic_increasing
    assert repaired["sex"].nunique() == 1
    assert repaired["region"].equals(HOLDOUT["region"])
    assert repaired.dtypes.equals(HOLDOUT[FEATURES].dtypes)
    assert repaired["age"].isin(TRAIN["age"]).all()


@pytest.mark.usefixtures("on_training_rows")
def test_the_repair_of_three_shifted_groups_is_the_middle_one():
    rows = pd.DataFrame({"g": np.repeat(list("abc"), 4), "y": [0, 0, 1, 1] * 3})
    rows["x"] = [1, 2, 3, 4, 11, 12, 13, 14, 31, 32, 33, 34]
    audit = Audit(lambda r: r["x"] > 12, rows, protected="g", favorable=1, label="y", train=rows)
    assert Repair(problem_of(audit))(rows)["x"].tolist() == [11, 12, 13, 14] * 3


def test_the_remover_needs_the_group_to_repair_but_not_to_remove_cds():
    audit = pipeline_audit()
    repaired = audit.mitigate("disparate-impact-remover", "sex")
    assert repaired.spd("sex") < 0.05 < 0.3 < audit.spd("sex")
    assert repaired.model.needs_protected == ["sex"]
    blind = audit.mitigate("disparate-impact-remover", "sex", metric="cds")
    assert blind.cds("sex") == 0 < 0.1 < audit.cds("sex")
    assert blind.model.needs_protected == []


def test_a_refitted_function_keeps_the_meaning_of_its_labels():
    def always(label):
        return lambda rows: [label] * len(rows)

    model, options = loans.pipeline(), {"train": TRAIN, "fit": lambda *_: always("granted")}
    audit = Audit(lambda rows: model.predict(rows), HOLDOUT, **ROLES, **options)
    assert set(audit.mitigate("reweighing").predict(HOLDOUT)) == {"granted"}
