"""CatBoost hashes its categories, and takes neither floats nor missing values for them."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate.models.adapters.catboost_hashes import hashed_columns, keys_of
from tests.hiring import FEATURES, TEXT, applicants, assert_refused, assert_true_spd, audit
from tests.models.kinds import REGIONS, catboost_model, fitted

catboost = pytest.importorskip("catboost")

ROWS = applicants(1000)
# Every category is kept where a column has more than this many; else only those split on.
ENCODINGS = pytest.mark.parametrize("one_hot", [1, 2])


def trained(rows, **settings):
    return catboost_model(cat_features=TEXT, **settings).fit(rows[FEATURES], rows.y)


def test_the_hashes_in_a_model_are_those_of_its_categories():
    hashed = hashed_columns(trained(ROWS.assign(y=ROWS.y ^ (ROWS.region == "east"))))
    assert hashed[3] == (set(keys_of(REGIONS).values()), True)
    assert hashed[2].keys < set(keys_of(["Female", "Male"]).values())


@ENCODINGS
@pytest.mark.parametrize("as_trained", [int, str, lambda code: f"{code}.0"])
def test_codes_that_a_file_has_made_floats_are_known(one_hot, as_trained, tmp_path):
    codes = ROWS.assign(sex=(ROWS.sex == "Male") + 1)
    training = codes.assign(sex=codes.sex.map(as_trained))
    model = trained(training, one_hot_max_size=one_hot)
    codes.astype({"sex": float}).to_csv(tmp_path / "rows.csv", index=False)
    assert_true_spd(
        audit(model, tmp_path / "rows.csv"), model.predict(training[FEATURES]), ROWS.sex
    )


@ENCODINGS
@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: lambda x: model.predict(x)])
def test_another_spelling_is_corrected_or_refused(one_hot, wrap):
    model = trained(ROWS, one_hot_max_size=one_hot)
    lower = audit(wrap(model), ROWS.assign(sex=ROWS.sex.str.lower()), features=FEATURES)
    assert_true_spd(lower, model.predict(ROWS[FEATURES]), ROWS.sex)
    other = ROWS.assign(sex=ROWS.sex.map({"Male": "homme", "Female": "femme"}))
    assert_refused(audit(wrap(model), other, features=FEATURES), "not trained on")


def test_an_unseen_category_is_noted_if_rare_and_else_refused():
    model = trained(ROWS.assign(y=ROWS.y ^ (ROWS.region == "east")))
    rare = ROWS.assign(region=ROWS.region.mask(ROWS.index < 5, "abroad"))
    assert "has not seen in 5 rows" in " ".join(audit(model, rare).spd().notes)
    assert_refused(audit(model, ROWS.replace({"region": {"east": "orient"}})), "'orient'")


def test_many_categories_raise_no_false_alarm():
    towns = np.random.default_rng(0).integers(200, size=len(ROWS))
    rows = ROWS.assign(region=[f"town {at}" for at in towns], y=ROWS.y | (towns < 20))
    model = trained(rows)
    assert len(hashed_columns(model)[3].keys) > 150
    some_new = rows.assign(region=rows.region.mask(rows.index < 20, "new"))
    assert_true_spd(audit(model, some_new), model.predict(some_new[FEATURES]), ROWS.sex)
    assert_refused(audit(model, rows.assign(region="x" + rows.region)), "not trained on")


@pytest.mark.parametrize("filler", ["nan", "missing"])
def test_a_missing_category_gets_what_stood_for_it_in_training(filler, tmp_path):
    gaps = ROWS.assign(region=ROWS.region.mask(ROWS.index % 6 == 0))
    gaps["y"] |= gaps.region.isna()
    filled = gaps.fillna(filler)
    model = trained(filled)
    gaps.to_csv(tmp_path / "rows.csv", index=False)
    assert_true_spd(audit(model, tmp_path / "rows.csv"), model.predict(filled[FEATURES]), ROWS.sex)
    assert_refused(audit(trained(ROWS), gaps), "'region' has missing values")


def test_a_plain_model_decides_among_its_named_classes():
    rows = ROWS.assign(y=ROWS.y.map({0: "no", 1: "yes"}))
    model = catboost.CatBoost(catboost_model(loss_function="Logloss").get_params())
    model.fit(rows[FEATURES], rows.y, cat_features=TEXT)
    hired = model.predict(rows[FEATURES], prediction_type="Class") == "yes"
    assert_true_spd(audit(model, rows, favorable="yes"), hired, ROWS.sex)


def test_a_new_threshold_or_a_new_bias_is_measured_afresh():
    model = trained(ROWS)
    made = audit(model, ROWS)
    values = {made.spd().value}
    for edit in (
        lambda: model.set_probability_threshold(0.8),
        lambda: model.set_scale_and_bias(1, [3]),
    ):
        edit()
        assert_true_spd(made, model.predict(ROWS[FEATURES]), ROWS.sex)
        values.add(made.spd().value)
    assert len(values) == 3


def test_it_is_refitted_with_its_categories(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rows = applicants(1000, seed=5)
    made = audit(fitted("catboost").reloaded(tmp_path), ROWS, train=rows)
    shares = rows.groupby(["sex", "y"]).y.transform("size")
    weights = rows.groupby("sex").y.transform("size") * rows.groupby("y").y.transform("size")
    own = catboost_model(cat_features=TEXT, random_seed=0)
    own.fit(rows[FEATURES], rows.y, sample_weight=weights / shares / len(rows))
    assert (
        made.mitigate("reweighing").predict(ROWS).tolist() == own.predict(ROWS[FEATURES]).tolist()
    )
    assert [path.name for path in tmp_path.iterdir()] == ["model.cbm"]
    assert "learn:" not in capfd.readouterr().out


def test_a_model_of_an_array_has_no_names():
    numbers = pd.DataFrame({"skill": ROWS.skill, "sex": (ROWS.sex == "Male") * 1})
    model = catboost_model().fit(numbers.to_numpy(), ROWS.y)
    made = audit(model, numbers.assign(y=ROWS.y))
    assert_true_spd(made, model.predict(numbers.to_numpy()), ROWS.sex)
    assert "order was guessed" in made.spd().notes[-1]
