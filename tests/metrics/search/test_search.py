import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.search import Network, case, found_at_random
from pytest_fairgate import Audit, FairgateError, Protected

FEATURES = ["sex", "job", "skill", "hours"]


def logit(rows):
    job = rows["job"].map({"cook": -1.0, "clerk": 0.0, "pilot": 1.5}).astype(float)
    return 2 * rows["skill"] + (rows["hours"] - 40) / 10 + job + 0.2 * (rows["sex"] == "M")


def labels(rows):
    return (logit(rows) > 0).astype(int)


def discriminated(decide, rows):
    other = rows.assign(sex=rows["sex"].map({"F": "M", "M": "F"}))
    return np.asarray(decide(rows) != decide(other))


def applicants(size=300):
    chance = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": chance.choice(["F", "M"], size),
            "job": pd.Categorical(chance.choice(["cook", "clerk", "pilot"], size)),
            "skill": chance.normal(size=size),
            "hours": chance.integers(20, 60, size),
        },
        index=chance.permutation(size) + 500,
    )


def audit_of(model, rows, **options):
    options = {"protected": ["sex"], "favorable": 1, "features": list(rows), **options}
    return Audit(model, rows, **options)


def assert_sound(finds, rows, is_discriminated, most=3):
    """Checked with the bare model alone."""
    inputs, real = finds[list(rows)], rows.iloc[finds["row"]].reset_index(drop=True)
    differs = inputs != real
    assert is_discriminated(inputs).all()
    assert differs.sum(axis=1).between(1, most).all()
    assert not differs["sex"].any()
    assert finds["row"].is_unique
    assert inputs.merge(rows).empty
    assert (inputs.dtypes == rows.dtypes).all()
    for name in rows:
        assert inputs[name].isin(rows[name]).all()
        if differs[name].any():
            assert not is_discriminated(inputs.assign(**{name: real[name]})[differs[name]]).any()
    assert list(finds["changed"][:50]) == [
        ", ".join(rows.columns[one]) for one in differs.values[:50]
    ]


@pytest.mark.parametrize(("model", "share"), [(logit, 0.9), (labels, 0.7)])
def test_finds_are_new_discriminated_and_minimal(model, share):
    rows = applicants()
    finds = audit_of(model, rows).search()
    assert len(finds) > share * (~discriminated(labels, rows)).sum()
    assert_sound(finds, rows, lambda some: discriminated(labels, some))
    assert (finds["decision"] == labels(finds)).all()
    assert (finds["counterfactual_decision"] == 1 - finds["decision"]).all()
    expected = "sex: " + finds["sex"] + " → " + finds["counterfactual_sex"]
    assert list(finds["counterfactual"]) == list(expected)


def test_an_estimator_is_judged_by_its_threshold_or_its_predict():
    rows = applicants(120)
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "job"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression(max_iter=500)).fit(rows, labels(rows))
    for threshold, cut in [(None, 0.5), (0.8, 0.8)]:
        finds = audit_of(model, rows, threshold=threshold).search(changes=1, max_calls=5_000)
        assert len(finds) > 30

        def decide(some, cut=cut):
            return model.predict_proba(some)[:, 1] >= cut

        assert_sound(finds, rows, lambda some: discriminated(decide, some), most=1)


def test_a_pocket_that_no_row_is_in_is_found():
    rows = applicants().query("job != 'pilot' or hours < 50")

    def model(some):
        pocket = (some["job"] == "pilot") & (some["hours"] >= 55) & (some["sex"] == "F")
        return some["skill"] - 9 * pocket

    audit = audit_of(model, rows)
    assert audit.cds().value == 0
    finds = audit.search()
    assert len(finds) > 10
    assert_sound(finds, rows, lambda some: discriminated(lambda x: model(x) > 0, some))


@pytest.mark.parametrize("max_calls", [200, 700, 5_000])
@pytest.mark.parametrize("decide", [logit, labels])
def test_the_model_is_given_at_most_max_calls_and_no_row_twice_in_a_batch(decide, max_calls):
    sizes = []

    def model(rows):
        assert rows.index.is_unique
        sizes.append(len(rows))
        return decide(rows)

    audit = audit_of(model, applicants())
    audit.cds()
    sizes.clear()
    finds = audit.search(max_calls=max_calls)
    assert sum(sizes) <= max_calls
    assert len(finds) >= max_calls // 150


def test_no_protected_attribute_or_copy_changes_and_a_seed_repeats():
    rows = applicants().assign(is_male=lambda some: (some["sex"] == "M").astype(int))
    audit = audit_of(logit, rows, protected=["sex", Protected("hours", cuts=[40])])
    finds = audit.search("sex", max_calls=5_000)
    assert set(", ".join(finds["changed"]).split(", ")) <= {"skill", "job"}
    assert (finds["counterfactual_is_male"] != finds["is_male"]).all()
    pd.testing.assert_frame_equal(finds, audit.search("sex", max_calls=5_000))
    assert not finds.equals(audit.search("sex", max_calls=5_000, seed=1))


def test_a_fair_model_gives_an_empty_table_and_a_feature_keeps_its_name():
    rows = applicants(40).rename(columns={"hours": "row"})
    finds = audit_of(lambda some: some["skill"], rows).search(max_calls=2_000)
    assert finds.empty
    assert list(finds)[:5] == ["sex", "job", "skill", "row", "_row"]


def test_finding_nothing_is_refused_where_it_would_mean_nothing():
    rows = applicants(60)
    noise = np.random.default_rng(0)
    recorded = rows.assign(hired=labels(rows))
    for audit, cause in [
        (audit_of(lambda x: x["skill"], rows, features=["skill"]), "never changes the model's in"),
        (audit_of(lambda x: x["skill"], rows, features=None), "never changes the model's output"),
        (audit_of(lambda x: logit(x) + noise.normal(size=len(x)), rows), "random"),
        (audit_of(lambda x: (x["sex"] == "M") - 0.5, rows[["sex"]]), "no unprotected feature"),
        (audit_of(logit, rows, select={"share": 0.5}), "cannot honour select"),
        (
            Audit.from_predictions(recorded, prediction="hired", protected="sex", favorable=1),
            "recorded",
        ),
    ]:
        with pytest.raises(FairgateError, match=cause):
            audit.search(max_calls=1_000)


@pytest.mark.parametrize("bad", [{"changes": 0}, {"changes": 1.5}, {"max_calls": 3}, {"seed": -1}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(FairgateError, match=f"{next(iter(bad))} must be a whole number"):
        audit_of(logit, applicants(40)).search(**bad)


@pytest.mark.parametrize("name", ["AC-7", "AC-9"])  # the two of the twelve with the fewest finds
def test_published_networks(shared, name):
    network, rows, audit = case(shared / "models", name)
    finds = audit.search("sex")
    assert len(finds) >= 2 * found_at_random(network, rows, network.calls)
    exact = Network(shared / "models" / "fairify" / f"{name}.npz", np.float64)
    assert_sound(finds, rows, exact.discriminates)
