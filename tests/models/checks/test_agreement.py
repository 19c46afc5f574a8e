"""The model gets what it was trained on, through any wrapper."""

import cProfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from tests.hiring import (
    FEATURES,
    TEXT,
    applicants,
    assert_refused,
    assert_true_spd,
    audit,
    by_rule,
    encoder,
    pipeline,
)

lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")

ROWS = applicants()
NUMBERS = ROWS.drop(columns="region").assign(sex=(ROWS.sex == "Male") + 1)
INITIALS = ROWS.assign(sex=ROWS.sex.str[0])


def boosted():
    return lightgbm.LGBMClassifier(n_estimators=10, verbose=-1)


def as_categories(rows, names=TEXT):
    return rows.drop(columns="y").astype(dict.fromkeys(names, "category"))


class Wrapper:
    def __init__(self, inner):
        self._inner = inner

    def predict(self, rows):
        return self._inner.predict(rows)


def in_closure(model):
    predict = model.predict
    return lambda rows: predict(rows)


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: m.booster_, Wrapper, in_closure])
@pytest.mark.parametrize("by_transform", [False, True])
def test_columns_are_put_in_the_order_of_training(wrap, by_transform):
    model = boosted().fit(NUMBERS[["skill", "hours", "sex"]], ROWS.y)
    other = ["skill", "sex", "hours"]
    options = {"transform": lambda rows: rows[other]} if by_transform else {"features": other}
    expected = model.predict(NUMBERS[["skill", "hours", "sex"]])
    assert_true_spd(audit(wrap(model), NUMBERS, **options), expected, ROWS.sex)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("make", [boosted, LogisticRegression])
def test_an_array_in_another_order_is_refused(make):
    model = make().fit(NUMBERS[["skill", "hours", "sex"]], ROWS.y)

    def given(*names):
        return audit(model, NUMBERS, transform=lambda rows: rows[list(names)].to_numpy())

    assert_refused(given("skill", "sex", "hours"), "by position")
    assert given("skill", "hours", "sex").spd().value > 0.4


def test_an_order_that_a_wrapper_spoils_is_refused():
    model = boosted().fit(NUMBERS[["skill", "hours", "sex"]], ROWS.y)
    assert_refused(audit(lambda rows: model.predict(rows.iloc[:, ::-1]), NUMBERS), "by position")


def test_a_guessed_order_is_shown():
    model = LogisticRegression().fit(NUMBERS[["skill", "hours", "sex"]].to_numpy(), ROWS.y)
    with pytest.warns(UserWarning, match="feature names"):
        assert "'skill', 'hours', 'sex'" in audit(model, NUMBERS).spd().notes[-1]
    with pytest.warns(UserWarning, match="feature names"):
        assert not audit(model, NUMBERS, features=["skill", "hours", "sex"]).spd().notes


@pytest.mark.parametrize("make", [boosted, pipeline])
def test_features_are_matched_in_another_letter_case(make):
    rows = as_categories(ROWS)
    model = make().fit(rows, ROWS.y)
    made = audit(model, ROWS.rename(columns=str.upper), protected="SEX", label="Y")
    assert_true_spd(made, model.predict(rows), ROWS.sex)


def xgboost_booster(rows):
    matrix = xgboost.DMatrix(rows, ROWS.y, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logistic"}, matrix, 10)
    return booster, booster.predict(matrix) > 0.5


def own_matrix(rows):
    booster, decisions = xgboost_booster(rows)
    return (
        lambda r: (booster.predict(xgboost.DMatrix(r, enable_categorical=True)) > 0.5) * 1,
        decisions,
    )


def fitted(make):
    def fit(rows):
        model = make().fit(rows, ROWS.y)
        return model, model.predict(rows)

    return fit


CATEGORICAL = {
    "xgboost booster": xgboost_booster,
    "xgboost": fitted(lambda: xgboost.XGBClassifier(n_estimators=10, enable_categorical=True)),
    "lightgbm": fitted(boosted),
    "calibrated": fitted(lambda: CalibratedClassifierCV(boosted(), cv=2)),
}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("kind", [*CATEGORICAL, "own matrix"])
def test_integers_that_were_categories(kind, suffix, tmp_path):
    model, expected = CATEGORICAL.get(kind, own_matrix)(as_categories(NUMBERS, ["sex"]))
    getattr(NUMBERS, f"to_{suffix}")(tmp_path / f"rows.{suffix}", index=False)
    assert_true_spd(audit(model, tmp_path / f"rows.{suffix}"), expected, ROWS.sex)


@pytest.mark.parametrize("kind", CATEGORICAL)
@pytest.mark.parametrize("names", [{}, {"Male": "Männlich", "Female": "Femme âgée"}])
def test_a_categorical_model_works_from_a_csv_file(kind, names, tmp_path):
    rows = ROWS.replace(names)
    model, expected = CATEGORICAL[kind](as_categories(rows))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    made = audit(model, tmp_path / "rows.csv")
    assert_true_spd(made, expected, ROWS.sex)
    assert made.cds().value > 0.4


@pytest.mark.parametrize("kind", CATEGORICAL)
def test_categories_that_were_numbers(kind):
    model, expected = CATEGORICAL[kind](NUMBERS.drop(columns="y"))
    assert_true_spd(audit(model, NUMBERS.astype({"sex": "category"})), expected, ROWS.sex)


def test_ordered_categories_of_lightgbm():
    rows = NUMBERS.drop(columns="y").astype({"sex": pd.CategoricalDtype([1, 2], ordered=True)})
    model = boosted().fit(rows, ROWS.y)
    assert_true_spd(audit(model, NUMBERS), model.predict(rows), ROWS.sex)


ENCODING = {
    "one-hot": pipeline,
    "ordinal": lambda: pipeline(
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    ),
    "target": lambda: pipeline(TargetEncoder()),
    "imputed": lambda: pipeline(
        make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore"))
    ),
    "calibrated": lambda: CalibratedClassifierCV(pipeline(), cv=2),
    "searched": lambda: GridSearchCV(pipeline(), {"logisticregression__C": [1]}, cv=2),
    "tuned": lambda: FixedThresholdClassifier(pipeline(), threshold=0.4),
    "voting": lambda: VotingClassifier([("one", pipeline())], n_jobs=1),
    "stacking": lambda: StackingClassifier([("one", pipeline())], cv=2),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=10, categorical_features=TEXT),
}


@pytest.mark.parametrize("kind", ENCODING)
def test_an_encoder_is_found_in_any_wrapper(kind, tmp_path):
    padded = ROWS.assign(sex=" " + ROWS.sex)
    model = ENCODING[kind]().fit(padded[FEATURES], ROWS.y)
    padded.to_csv(tmp_path / "rows.csv", index=False)
    for wrapped in (model, Wrapper(model), in_closure(model)):
        assert_refused(audit(wrapped, INITIALS), "'M', 'F'|'F', 'M'")
        for data in (tmp_path / "rows.csv", ROWS.assign(sex=ROWS.sex.str.upper())):
            assert_true_spd(audit(wrapped, data), model.predict(padded[FEATURES]), ROWS.sex)


@pytest.mark.parametrize("kind", CATEGORICAL)
def test_a_boosters_categories(kind, tmp_path):
    padded = ROWS.assign(sex=" " + ROWS.sex)
    model, expected = CATEGORICAL[kind](as_categories(padded))
    padded.to_csv(tmp_path / "rows.csv", index=False)
    assert_true_spd(audit(model, tmp_path / "rows.csv"), expected, ROWS.sex)
    assert_refused(audit(model, INITIALS), "not trained on")


def lower_case(rows):
    return rows.assign(sex=rows.sex.str.lower(), region=rows.region.str.upper())


def test_a_column_that_is_derived_inside_the_model_is_checked():
    model = make_pipeline(FunctionTransformer(lower_case), pipeline()).fit(ROWS[FEATURES], ROWS.y)
    assert_true_spd(audit(model, ROWS), model.predict(ROWS[FEATURES]), ROWS.sex)
    assert_refused(audit(model, ROWS.replace("Male", "A91")), "'a91' in")
    assert_refused(audit(model, ROWS.replace("east", "orient")), "ORIENT")


@pytest.mark.parametrize("kind", [*CATEGORICAL, "pipeline"])
def test_an_unseen_category_is_only_noted_if_it_is_rare_and_not_protected(kind):
    model, _ = CATEGORICAL.get(kind, fitted(pipeline))(as_categories(ROWS))

    def with_new(column, rows):
        return audit(model, ROWS.assign(**{column: ROWS[column].where(ROWS.index >= rows, "new")}))

    measure = with_new("region", 99).spd()
    assert measure.value > 0.4
    assert measure.notes == ("'region' has values that the model has not seen in 99 rows",)
    assert_refused(with_new("region", 100), "'new' in 100 rows")
    assert_refused(with_new("sex", 1), "'new' in 1 row")


def test_an_encoder_may_be_told_to_know_only_some_values():
    step = OneHotEncoder(categories=[["Male"], ["east"]], handle_unknown="ignore")
    model = pipeline(step).fit(ROWS[FEATURES], ROWS.y)
    assert_true_spd(audit(model, ROWS), model.predict(ROWS[FEATURES]), ROWS.sex)
    assert_refused(audit(model, INITIALS), "not trained on")


def dummies(train, as_array):
    columns = pd.get_dummies(train.drop(columns="y")).columns

    def transform(rows):
        table = pd.get_dummies(rows).reindex(columns=columns, fill_value=0)
        return table.to_numpy(dtype=float) if as_array else table

    model = LogisticRegression(max_iter=500).fit(transform(train), train.y)
    return model, transform, model.predict(transform(train))


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("options", [{}, {"skipinitialspace": True}])
@pytest.mark.parametrize("header", [",", ", "])
def test_a_padded_file_is_given_as_the_model_learnt_it(as_array, options, header, tmp_path):
    path = tmp_path / "rows.csv"
    lines = [", ".join(map(str, row)) for row in ROWS.to_numpy()]
    path.write_text("\n".join([header.join(FEATURES) + ",y", *lines]))
    model, transform, expected = dummies(pd.read_csv(path, **options), as_array)
    assert_true_spd(audit(model, path, transform=transform), expected, ROWS.sex)
    assert_true_spd(audit(lambda r: model.predict(transform(r)), path), expected, ROWS.sex)


@pytest.mark.parametrize("as_array", [False, True])
def test_dummies_of_another_spelling_are_refused(as_array):
    model, transform, _ = dummies(ROWS, as_array)
    assert_refused(audit(model, INITIALS, transform=transform), "blind")


def test_dummies_of_unrelated_names_are_refused():
    model, transform, _ = dummies(ROWS, as_array=False)
    coded = ROWS.replace({"Male": "A91", "Female": "A92"})
    assert_refused(audit(model, coded, transform=transform), "blind")


@pytest.mark.parametrize("spell", [str.lower, str.upper, lambda word: word[0], " {}".format])
def test_a_function_that_knows_another_spelling(spell):
    assert_refused(audit(by_rule, ROWS.assign(sex=ROWS.sex.map(spell))), "but it knows 'Male'")


@pytest.mark.parametrize("keep_default_na", [True, False])
@pytest.mark.parametrize("opaque", [False, True])
def test_na_among_words_is_given_as_the_model_learnt_it(keep_default_na, opaque, tmp_path):
    path = tmp_path / "rows.csv"
    # The men's region is mostly not known, so the gap hangs on how that is read.
    ROWS.assign(region=ROWS.region.where((ROWS.sex == "Female") | (ROWS.hours < 22), "NA")).to_csv(
        path, index=False
    )
    train = pd.read_csv(path, keep_default_na=keep_default_na)[["skill", "region"]]
    step = make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore"))
    model = make_pipeline(encoder(["region"], step), LogisticRegression()).fit(train, ROWS.y)

    def function(rows):
        unknown = rows.region.isna() if keep_default_na else rows.region == "NA"
        return (rows.skill + 1.5 * unknown > 0.75) * 1

    expected = function(train) if opaque else model.predict(train)
    assert_true_spd(audit(function if opaque else model, path), expected, ROWS.sex)


def test_a_reading_that_cannot_be_told_is_refused(tmp_path):
    ROWS.assign(sex=" " + ROWS.sex).to_csv(tmp_path / "rows.csv", index=False)
    made = audit(lambda r: (r.skill + r.sex.str.len() > 5) * 1, tmp_path / "rows.csv")
    assert_refused(made, "trims the padding in 'sex'")


def test_a_profiler_goes_on_working():
    model = pipeline().fit(ROWS[FEATURES], ROWS.y)
    with cProfile.Profile() as profiler:
        audit(model, ROWS).spd()
        np.count_nonzero([1])
    assert any("count_nonzero" in str(entry.code) for entry in profiler.getstats())


def test_a_model_on_a_pool_that_is_already_running():
    model = pipeline().fit(ROWS[FEATURES], ROWS.y)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        made = audit(lambda r: pool.submit(model.predict, r).result(), ROWS.replace("Male", "A91"))
        assert_refused(made, "not trained on")


def test_a_list_in_another_order_is_refused():
    model = boosted().fit(NUMBERS[["skill", "hours", "sex"]], ROWS.y)
    made = audit(
        model, NUMBERS, transform=lambda r: r[["skill", "sex", "hours"]].to_numpy().tolist()
    )
    assert_refused(made, "by position")


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_scaler_whose_order_is_not_the_models():
    scaler = StandardScaler().fit(NUMBERS[["skill", "sex", "hours"]])
    model = LogisticRegression().fit(NUMBERS[["skill", "hours", "sex"]], ROWS.y)
    assert_refused(audit(model, NUMBERS, transform=scaler), "by position")


def test_features_may_stand_for_columns_of_unrelated_names():
    rows = NUMBERS.drop(columns="y")
    model = boosted().fit(rows.set_axis(["f0", "f1", "f2"], axis=1), ROWS.y)
    made = audit(model, NUMBERS, features=list(rows))
    assert_true_spd(made, model.predict(rows), ROWS.sex)
    assert "'f0', 'f1', 'f2'" in made.spd().notes[0]


def test_the_words_of_a_dict_vectorizer():
    def records(rows):
        return rows.to_dict("records")

    model = make_pipeline(DictVectorizer(), LogisticRegression()).fit(
        records(ROWS[FEATURES]), ROWS.y
    )
    expected = model.predict(records(ROWS[FEATURES]))
    assert_true_spd(
        audit(model, ROWS.replace("Male", "male"), transform=records), expected, ROWS.sex
    )
    assert_refused(audit(model, ROWS.replace("Male", "A91"), transform=records), "not trained on")


def test_whole_numbers_that_lightgbm_was_told_are_categories():
    rows = NUMBERS.drop(columns="y")
    model = boosted().fit(rows, ROWS.y, categorical_feature=["sex"])
    assert_true_spd(audit(model, NUMBERS), model.predict(rows), ROWS.sex)
    assert_refused(audit(model, NUMBERS.assign(sex=NUMBERS.sex - 1)), "not trained on")


def test_a_small_unseen_group_behind_steps_that_drop_its_name():
    lower = FunctionTransformer(lambda rows: rows.map(str.lower).to_numpy())
    model = pipeline(make_pipeline(lower, OneHotEncoder(handle_unknown="ignore")))
    rows = ROWS.assign(sex=ROWS.sex.where(ROWS.index >= 40, "Other"))
    assert_refused(audit(model.fit(ROWS[FEATURES], ROWS.y), rows), "'sex' holds 'other'")
    assert audit(model, rows, min_group_size=50).spd().value > 0.4


def test_a_long_tail_of_unseen_categories_is_only_noted():
    rows = ROWS.assign(region=np.random.default_rng(0).integers(900, size=len(ROWS)).astype(str))
    model = pipeline().fit(rows[FEATURES][:1000], ROWS.y[:1000])
    assert "has not seen" in audit(model, rows[1000:]).spd().notes[0]
    assert_refused(audit(model, rows.assign(region="0" + rows.region)), "not trained on")


@pytest.mark.parametrize(
    "encode",
    [
        lambda rows: rows.assign(sex=rows.sex.map({"Male": 1, "Female": 0})),
        lambda rows: rows.assign(sex=rows.sex.map({"Male": 1, "Female": 0})).to_numpy(float),
        lambda rows: rows.assign(v=rows.sex.map({"Male": 1, "Female": 0})).drop(columns="sex"),
    ],
)
def test_a_column_that_a_map_turns_into_missing_values(encode):
    rows = ROWS.drop(columns="region")
    model = boosted().fit(encode(rows.drop(columns="y")), ROWS.y)
    assert audit(model, rows, transform=encode).spd().value > 0.4
    assert_refused(audit(model, NUMBERS, transform=encode), "as missing ones")


@pytest.mark.parametrize(("name", "kind"), [("sex", float), ("Sex", str), ("gender", str)])
def test_dummies_of_another_name_or_type(name, kind):
    train = ROWS if kind is str else NUMBERS
    columns = pd.get_dummies(train[["skill", "sex"]], columns=["sex"]).columns

    def transform(rows):
        return pd.get_dummies(rows, columns=[rows.columns[1]]).reindex(
            columns=columns, fill_value=0
        )

    model = LogisticRegression().fit(transform(train[["skill", "sex"]]), ROWS.y)
    rows = train[["skill", "sex", "y"]].astype({"sex": kind}).rename(columns={"sex": name})
    assert_refused(audit(model, rows, protected=name, transform=transform), "0 in every row")


def test_codes_that_the_users_own_code_turns_into_other_text():
    model = pipeline().fit(ROWS[FEATURES].assign(sex=NUMBERS.sex.astype(str)), ROWS.y)
    rows = ROWS.assign(sex=NUMBERS.sex)
    made = audit(model, rows, transform=lambda r: r.astype({"sex": float}).astype({"sex": str}))
    assert_refused(made, "'1.0'")
