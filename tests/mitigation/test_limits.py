"""A trial that aims at limits: who wins, what it costs, and that it holds on other rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.mitigation.aiming.point import is_near_constant
from tests.hiring import true_spd
from tests.mitigation import loans
from tests.mitigation.loans import FEATURES, HOLDOUT, ROLES, TRAIN, network_audit, pipeline_audit

FRESH = loans.applicants(20_000, seed=2)
SOME = ["reweighing", "constrained-training", "exponentiated-gradient", "group-thresholds"]


def granted(model, rows=FRESH):
    return model.predict(rows) == "granted"


@cache
def limited():
    return pipeline_audit().trial("sex", metric="spd", limit=0.15, methods=SOME)


@pytest.mark.parametrize(
    "method",
    [
        *("constrained-training", "neuron-repair", "prejudice-remover", "adversarial-debiasing"),
        *("reweighing", "group-thresholds", "reject-option", "exponentiated-gradient"),
    ],
)
def test_a_method_meets_the_limit_and_goes_little_further(method):
    audit = network_audit()
    assert audit.spd("sex") > 0.35
    fixed = audit.mitigate(method, "sex", limit=0.3)
    assert 0.18 < true_spd(granted(fixed.model), FRESH.sex) <= 0.3


def test_the_winner_is_native_and_holds_on_fresh_rows():
    trial = limited()
    model, row = trial.candidates[trial.best].model, trial.table.loc[trial.best]
    assert (trial.best, row["meets_limits"], row["barred"]) == ("constrained-training", True, None)
    assert type(model.native) is type(loans.pipeline())
    assert (model.native.predict(FRESH[FEATURES]) == model.predict(FRESH)).all()
    assert true_spd(granted(model), FRESH.sex) <= 0.15
    assert (granted(model) == granted(model, FRESH.assign(sex="F"))).all()
    assert "needs the protected attribute" in trial.table.loc["group-thresholds", "barred"]
    assert "lottery" in trial.table.loc["exponentiated-gradient", "barred"]


def test_the_whole_price_is_what_plain_code_measures():
    trial, before = limited(), loans.pipeline()
    truth = HOLDOUT["loan"] == "granted"
    for method, candidate in trial.candidates.items():
        row, favored = trial.table.loc[method], granted(candidate.model, HOLDOUT)
        aucs = [
            roc_auc_score(truth, m.predict_proba(HOLDOUT)[:, 1]) for m in (before, candidate.model)
        ]
        lost = (granted(before, HOLDOUT) == truth).mean() - (favored == truth).mean()
        assert (row["cost"], row["accuracy_lost"]) == pytest.approx((lost, lost))
        assert row["auc_lost"] == pytest.approx(aucs[0] - aucs[1])
        assert row["favorable_rate"] == pytest.approx(favored.mean())
        rates = pd.Series(favored).groupby(HOLDOUT.sex).mean()
        assert trial.rates.loc[method].to_dict() == pytest.approx(rates.to_dict())
        assert row["equal_opportunity"] == pytest.approx(
            true_spd(favored[truth], HOLDOUT.sex[truth])
        )
    frontier = trial.frontiers.query("method == 'group-thresholds'")
    assert len(frontier) > 1
    assert frontier["gap"].is_monotonic_increasing
    assert frontier["cost"].is_monotonic_decreasing


def test_the_audits_rows_choose_nothing():
    other = pipeline_audit(data=loans.applicants(seed=5))
    trial = other.trial("sex", metric="spd", limit=0.15, methods=SOME)
    assert trial.best == limited().best
    for method, candidate in trial.candidates.items():
        assert (granted(candidate.model) == granted(limited().candidates[method].model)).all()


def test_the_code_makes_the_same_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial, names = limited(), {"audit": pipeline_audit()}
    exec(trial.code, names)
    assert (granted(names["mitigated"].model) == granted(trial.candidates[trial.best].model)).all()
    assert (tmp_path / "mitigated.joblib").is_file()


def test_where_nothing_allowed_passes_it_names_the_nearest_and_the_price_of_the_rules():
    options = {"limit": 0.1, "methods": ["reweighing", "group-thresholds"]}
    trial = pipeline_audit().trial("sex", **options)
    assert (trial.best, trial.code) == (None, None)
    assert "The nearest is reweighing" in trial.conclusion
    assert "Against the rules, group-thresholds takes SPD" in trial.conclusion
    assert pipeline_audit().trial("sex", allow=["protected"], **options).best == "group-thresholds"


def test_a_limit_within_the_sampling_error_has_no_winner():
    trial = pipeline_audit().trial(
        "sex", limit=0.005, methods="group-thresholds", allow="protected"
    )
    assert trial.best is None


def test_several_limits_at_once():
    limits = {("spd", "sex"): 0.2, ("impact_ratio", "region"): 0.85, ("accuracy",): 0.7}
    audit = pipeline_audit()
    assert audit.impact_ratio("region") < 0.85
    trial = audit.trial("sex", limit=limits, methods="constrained-training")
    favored = pd.Series(granted(trial.candidates[trial.best].model))
    rates = favored.groupby(FRESH.region).mean()
    assert true_spd(favored, FRESH.sex) <= 0.2
    assert rates.min() / rates.max() >= 0.85
    assert audit.trial("sex", limit=limits | {("accuracy",): 0.9}, methods=trial.best).best is None


@pytest.mark.parametrize("metric", ["equal_opportunity", "equalized_odds", "cds"])
def test_constrained_training_aims_at_other_rates(metric):
    audit = pipeline_audit()
    assert audit.measure(metric, "sex") > 0.12
    fixed = audit.mitigate("constrained-training", "sex", metric=metric, limit=0.12)
    assert Audit(fixed.model, FRESH, **ROLES).measure(metric, "sex") <= 0.12


def test_a_lenders_approvals_stay_where_they_were():
    audit = pipeline_audit(threshold=0.2)
    trial = audit.trial("sex", limit=0.2, methods=SOME)
    before, model = audit.predict(FRESH) == "granted", trial.candidates[trial.best].model
    assert trial.keep_rate
    assert granted(model).mean() == pytest.approx(before.mean(), abs=0.02)
    assert (granted(model) == (model.native.predict_proba(FRESH[FEATURES])[:, 1] >= 0.2)).all()
    deserving = HOLDOUT[HOLDOUT["loan"] == "granted"]
    lost = (audit.predict(deserving) == "granted").mean() - granted(model, deserving).mean()
    assert trial.table.loc[trial.best, "cost"] == pytest.approx(lost)
    free = audit.mitigate("group-thresholds", "sex", limit=0.15, keep_rate=False)
    assert abs(granted(free.model).mean() - before.mean()) > 0.05


def test_a_forest_is_post_processed_on_scores_that_it_has_not_learnt_by_heart():
    audit = pipeline_audit(RandomForestClassifier(30, random_state=0))
    fixed = audit.mitigate("group-thresholds", "sex")
    assert true_spd(granted(fixed.model), FRESH.sex) < 0.05


@pytest.mark.parametrize(
    "train", [HOLDOUT, pd.concat([TRAIN, HOLDOUT]).sample(frac=1, random_state=0), HOLDOUT[:2000]]
)
def test_the_audits_own_rows_are_no_training_rows(train):
    with pytest.raises(FairgateError, match="train holds the audit's own rows"):
        pipeline_audit(train=train).trial("sex")


def test_rows_that_are_equal_by_chance_and_share_one_coin():
    model = loans.pipeline()
    train, rows = (one[["sex", "loan"]].assign(said=model.predict(one)) for one in (TRAIN, HOLDOUT))
    audit = Audit.from_predictions(rows, prediction="said", **ROLES | {"protected": "sex"})
    trial = audit.trial(train=train, allow=["protected", "random"])
    assert "too many rows are equal" in trial.table.loc["equalized-odds", "reason"]
    assert not (trial.table["gap"] > trial.before["gap"]).any()
    with pytest.raises(FairgateError, match="the audit's own rows"):
        audit.trial(train=pd.concat([train, rows]))


def test_a_fix_that_favours_a_few_more_is_not_constant():
    assert not is_near_constant(0.98, 0.955)


def test_rows_that_get_their_base_rate_have_it_as_their_probability():
    audit = pipeline_audit()
    model = audit.mitigate("calibrated-equalized-odds", "sex").model
    before, after = (one.predict_proba(HOLDOUT)[:, 1] for one in (audit.model, model))
    drawn = ~np.isclose(before, after)
    rates = (TRAIN["loan"] == "granted").groupby(TRAIN.sex).mean()
    assert drawn.any()
    assert after[drawn] == pytest.approx(HOLDOUT.sex[drawn].map(rates).to_numpy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limit": 10}, "such as 0.1 for 10%"),
        ({"limit": {("sdp", "sex"): 0.1}}, "Did you mean 'spd'"),
        ({"allow": ["lottery"]}, "Unknown value of allow"),
        ({"keep_rate": "yes"}, "True, False or None"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(FairgateError, match=message):
        pipeline_audit().trial("sex", **arguments)


def test_a_proxy_of_many_values_is_steered_while_the_rate_is_kept():
    def people(size, seed):
        random = np.random.default_rng(seed)
        male = random.random(size) < 0.5
        rows = pd.DataFrame({"male": male * 1, "skill": random.normal(size=size)})
        rows["area"] = pd.Categorical(random.integers(0, 40, size) + 15 * male, range(55))
        return rows.assign(y=(rows.skill + male + random.normal(0, 0.6, size) > 0.5) * 1)

    train = people(3000, 0)
    kind = pytest.importorskip("xgboost").XGBClassifier
    model = kind(n_estimators=30, max_depth=3, enable_categorical=True)
    model.fit(train.drop(columns="y"), train.y)
    roles = {"protected": "male", "label": "y", "favorable": 1, "threshold": 0.6}
    audit = Audit(model, people(3000, 1), train=train, **roles)
    fixed = audit.mitigate("constrained-training", "male", limit=0.08)
    assert fixed.spd() <= 0.08
    assert fixed.accuracy() >= 0.7
