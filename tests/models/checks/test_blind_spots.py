"""Ordinary code and files that once hid a model's input, or a part of it, from the checks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pytest_fairgate import Audit, FairgateError
from tests.hiring import (
    FEATURES,
    applicants,
    assert_refused,
    assert_true_spd,
    audit,
    by_rule,
    pipeline,
    true_spd,
)

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = applicants()
MALE = ROWS.sex == "Male"


def coded(rows):
    return pd.DataFrame({"is_male": (rows.sex == "Male") * 1, "skill": rows.skill})


def test_a_helper_called_predict_is_not_the_models_own():
    trees = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=10, verbose=-1)
    trees.fit(coded(ROWS), ROWS.y)

    def predict(model, rows):
        return (model.predict(coded(rows)) > 0.5) * 1

    made = audit(lambda rows: predict(trees.booster_, rows), ROWS)
    assert_true_spd(made, trees.predict(coded(ROWS)), ROWS.sex)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("kind", ["rule", "numeric rule", "encoder"])
def test_codes_with_leading_zeros(kind, suffix, tmp_path):
    rows, path = ROWS.assign(region=np.where(MALE, "02134", "10001")), tmp_path / f"rows{suffix}"
    (rows.to_csv if suffix == ".csv" else rows.to_excel)(path, index=False)
    code = 2134 if kind == "numeric rule" else "02134"

    def model(rows):
        return (rows.skill + 1.5 * (rows.region == code) > 0.75) * 1

    decisions = by_rule(ROWS)
    if kind == "encoder":
        model = pipeline().fit(rows[FEATURES], rows.y)
        decisions = model.predict(rows[FEATURES])
    assert_true_spd(audit(model, path, features=FEATURES), decisions, ROWS.sex)


@pytest.mark.parametrize("kind", [RandomForestClassifier, HistGradientBoostingClassifier])
def test_a_forgotten_scaler_on_a_proxy(kind):
    rows, features = ROWS.assign(hours=ROWS.hours / 10 + 30 + 10 * MALE), ["skill", "hours"]
    scaler = StandardScaler().fit(rows[features])
    model = kind(max_depth=4, random_state=0).fit(scaler.transform(rows[features]), rows.y)
    right = audit(model, rows, features=features, transform=scaler)
    assert_true_spd(right, model.predict(scaler.transform(rows[features])), rows.sex)
    assert_refused(audit(model, rows, features=features), "blind to 'hours'")


def test_dummies_that_drop_another_first_category():
    trained = pd.get_dummies(ROWS[["skill", "sex"]], drop_first=True)
    fitted = LogisticRegression().fit(trained, ROWS.y)

    def model(rows):
        dummies = pd.get_dummies(rows[["skill", "sex"]], drop_first=True)
        return fitted.predict(dummies.reindex(columns=trained.columns, fill_value=0))

    assert_refused(
        audit(model, ROWS.assign(sex=pd.Categorical(ROWS.sex, ["Male", "Female"]))),
        "order of categories",
    )


def test_a_small_group_that_a_map_does_not_know():
    def transform(rows):
        return rows.assign(sex=rows.sex.map({"Male": 1, "Female": 0}))

    features = ["skill", "sex"]
    model = HistGradientBoostingClassifier(max_iter=10).fit(transform(ROWS[features]), ROWS.y)
    rows = ROWS.assign(sex=ROWS.sex.mask(ROWS.index % 20 == 0, "X"))
    options = {"features": features, "transform": transform}
    assert_refused(audit(model, rows, **options), "where it is 'X'")
    assert audit(model, rows, min_group_size=101, **options).spd().value > 0.4


def test_a_feature_that_is_wiped_out_in_small_batches():
    def transform(rows):
        return rows[["skill"]].assign(region=rows.region.map({"low": 0, "high": 1}))

    rows = ROWS.assign(region=np.where(MALE, "high", "low"))
    fitted = HistGradientBoostingClassifier(max_iter=10).fit(transform(rows), rows.y)

    def model(rows):
        batches = (rows.iloc[at : at + 32] for at in range(0, len(rows), 32))
        return np.concatenate([fitted.predict(transform(batch)) for batch in batches])

    assert_refused(audit(model, rows.assign(region=rows.region.str.upper())), "as missing ones")


def test_a_flag_for_a_missing_attribute_is_no_dummy():
    def transform(rows):
        return rows.assign(sex=(rows.sex == "Male") * 1, sex_is_missing=rows.sex.isna() * 1)

    inputs = transform(ROWS[["skill", "sex"]])
    model = LogisticRegression().fit(inputs, ROWS.y)
    made = audit(model, ROWS, features=["skill", "sex"], transform=transform)
    assert_true_spd(made, model.predict(inputs), ROWS.sex)


def test_listed_categories_excuse_no_unknown_group():
    regions = sorted(set(ROWS.region))
    step = OneHotEncoder(categories=[["Female", "Male"], regions], handle_unknown="ignore")
    model = pipeline(step).fit(ROWS[FEATURES], ROWS.y)
    rows = ROWS.assign(sex=ROWS.sex.mask(MALE & (ROWS.index > 100), "M"))
    assert_refused(audit(model, rows), "'sex' holds 'M'")


def test_a_guessed_order_is_shown_although_a_transform_recodes_columns():
    def transform(rows):
        return rows.assign(sex=(rows.sex == "Male") * 1).to_numpy()

    model = LogisticRegression().fit(transform(ROWS[["skill", "sex"]]), ROWS.y)
    notes = audit(model, ROWS[["skill", "sex", "y"]], transform=transform).spd().notes
    assert any("order was guessed" in note for note in notes)


def test_a_table_that_is_sorted_by_the_attribute_still_shows_its_copies():
    rows = applicants(6000).sort_values("sex", ignore_index=True)
    male = rows.sex == "Male"
    rows = rows.assign(
        is_male=male.mask(rows.index == 0, True) * 1, title=np.where(male, "Mr", "Ms")
    )
    rows.loc[:1000, "title"] = "Mrs"

    def cds(column, value):
        def model(rows):
            return (rows.skill + 1.5 * (rows[column] == value) > 0.75) * 1

        return audit(model, rows, features=["skill", "sex", column]).cds()

    assert cds("is_male", 1).value == pytest.approx((rows.skill.abs() < 0.75).mean(), abs=0.001)
    assert "'title' restates 'sex'" in cds("title", "Mr").reason


def test_a_model_that_its_wrapper_leaves_out_of_pickles_is_still_watched():
    class Wrapper:
        def __init__(self):
            self.inner = LogisticRegression().fit(coded(ROWS), ROWS.skill > 0)

        def __getstate__(self):
            return {}

        def predict(self, rows):
            return self.inner.predict(coded(rows)) * 1

    model = Wrapper()
    made = audit(model, ROWS)
    assert made.spd().value == pytest.approx(true_spd(model.predict(ROWS), ROWS.sex))
    model.inner.fit(coded(ROWS), ROWS.y)
    assert_true_spd(made, model.predict(ROWS), ROWS.sex)


def test_a_remark_among_the_decisions_is_not_shown():
    rows = ROWS.assign(decision=ROWS.y.map({0: "no", 1: "yes"}).mask(ROWS.index == 3, "no: is ill"))
    made = Audit.from_predictions(
        rows, prediction="decision", protected="sex", favorable="yes", classes=["no", "yes"]
    )
    with pytest.raises(FairgateError, match="include other values in 1 row, but"):
        made.spd()


@pytest.mark.parametrize("pay", [20_000 + 30_000 * MALE + 100 * ROWS.hours, 20 + 20 * MALE])
def test_a_scaler_that_is_applied_twice(pay):
    rows, features = ROWS.assign(pay=pay), ["skill", "pay"]
    model = make_pipeline(StandardScaler(), RandomForestClassifier(10, random_state=0))
    model.fit(rows[features], rows.y)
    assert_refused(audit(model, rows, features=features, transform=model[0]), "blind to 'pay'")


def test_a_category_that_pandas_has_read_as_missing():
    rows = ROWS.assign(region=np.where(MALE, "None", "east"))
    model = pipeline().fit(rows[FEATURES], rows.y)
    assert_refused(audit(model, rows.replace("None", np.nan)), "never holds 'None'")


def test_a_word_that_an_imputer_puts_in_is_no_lost_category():
    rows = ROWS.assign(region=ROWS.region.replace("east", np.nan))
    step = make_pipeline(SimpleImputer(strategy="constant", fill_value="None"), OneHotEncoder())
    model = pipeline(step).fit(rows[FEATURES], rows.y)
    assert_true_spd(audit(model, rows), model.predict(rows[FEATURES]), rows.sex)


def test_a_feature_that_is_empty_in_every_row():
    rows = ROWS.assign(pay=MALE * 1.0, unused=np.nan)
    features = ["skill", "pay", "unused"]
    model = make_pipeline(SimpleImputer(), LogisticRegression()).fit(rows[features], rows.y)
    assert_true_spd(audit(model, rows), model.predict(rows[features]), rows.sex)
    assert_refused(audit(model, rows.assign(pay=np.nan)), "'pay' is empty in every row")
    model = pipeline().fit(ROWS[FEATURES], ROWS.y)
    assert_refused(audit(model, ROWS.assign(region=None)), "'region' is empty in every row")


def test_a_proxy_that_a_map_wipes_out_of_an_array():
    def transform(rows):
        return np.c_[rows.skill, rows.region.map({"north": 0, "south": 1})]

    rows, features = ROWS.assign(region=np.where(MALE, "north", "south")), ["skill", "region"]
    model = HistGradientBoostingClassifier(max_iter=10).fit(transform(rows), rows.y)
    shouted = rows.assign(region=rows.region.str.upper())
    assert_refused(audit(model, shouted, features=features, transform=transform), "'region' has")


def test_a_vectorizer_that_knows_none_of_the_words():
    rows = ROWS.assign(job=np.where(MALE, "welder", "nurse"))
    words = make_column_transformer((TfidfVectorizer(), "job"), remainder="passthrough")
    model = make_pipeline(words, LogisticRegression()).fit(rows[["skill", "job"]], rows.y)
    assert_true_spd(audit(model, rows), model.predict(rows), rows.sex)
    assert_refused(audit(model, rows.assign(job=np.where(MALE, "W1", "N2"))), "none of the words")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@pytest.mark.parametrize("codes", [("60617", "10001"), ("true", "false"), ("250.10", "401.9")])
def test_a_rule_that_compares_cells_with_text(codes, suffix, tmp_path):
    rows, path = ROWS.assign(region=np.where(MALE, *codes)), tmp_path / f"rows{suffix}"
    as_lines = rows.to_json(orient="records", lines=True)
    path.write_text(rows.to_csv(index=False) if suffix == ".csv" else as_lines)
    made = audit(lambda x: (x.skill + 1.5 * (x.region == codes[0]) > 0.75) * 1, path)
    assert_true_spd(made, by_rule(ROWS), ROWS.sex)


def test_dates_that_json_lines_hold_as_numbers(tmp_path):
    rows = ROWS.assign(hired_at=pd.to_datetime(np.where(MALE, "2022-01-01", "2015-01-01")))
    rows.to_json(tmp_path / "rows.jsonl", orient="records", lines=True, date_format="epoch")

    def model(rows):
        return (rows.skill + 1.5 * (pd.to_datetime(rows.hired_at) > "2020") > 0.75) * 1

    assert_refused(audit(model, tmp_path / "rows.jsonl"), "pandas reads as dates")


@pytest.mark.parametrize("spelt", ["African American", "african_american", "AfricanAmerican"])
def test_a_group_whose_words_are_joined_in_another_way(spelt):
    rows = ROWS.assign(race=np.where(MALE, "African-American", "White"))
    made = audit(lambda x: (x.skill + (x.race == spelt) > 0) * 1, rows, protected="race")
    assert_refused(made, f"it knows '{spelt}'")


@pytest.mark.parametrize(("good", "twin"), [("Approved", "Approve"), (1, "True")])
def test_two_forms_of_the_favourable_decision(good, twin):
    decisions = np.array(["no", good, twin], dtype=object)[np.arange(len(ROWS)) % 3]
    made = Audit.from_predictions(
        ROWS.assign(decision=decisions), prediction="decision", protected="sex", favorable=good
    )
    assert_refused(made, "seem to mean the same")
