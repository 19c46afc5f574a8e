"""A model that ignores a protected column may only know it in other words, codes or units."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from pytest_fairgate import Audit, Protected
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, by_rule, true_spd

ROWS = applicants()[["skill", "sex", "y"]]
MALE = (ROWS.sex == "Male") * 1


def forest(rows, labels=ROWS.y):
    return RandomForestClassifier(5, max_depth=4, random_state=0).fit(
        rows.drop(columns="y"), labels
    )


@pytest.mark.parametrize(("learnt", "given"), [(0, 1), (1, 0), (10, 11)])
def test_trees_that_learnt_other_codes(learnt, given):
    model = forest(ROWS.assign(sex=MALE + learnt))
    assert_refused(audit(model, ROWS.assign(sex=MALE + given)), "blind")


AGES = 30 + 20 * MALE + np.arange(len(ROWS)) % 15
BY_AGE = ROWS.drop(columns="sex").assign(age=AGES)
AGE = Protected("age", cuts=[45])


def scaled(rows):
    return rows.assign(age=(rows.age - 47) / 11)


@pytest.mark.parametrize(
    ("learnt", "given", "transform"),
    [
        (scaled(BY_AGE), BY_AGE, None),
        (BY_AGE, BY_AGE, scaled),
        (scaled(BY_AGE), BY_AGE, lambda rows: scaled(scaled(rows))),
        (BY_AGE.assign(age=12 * AGES), BY_AGE, None),
        (BY_AGE, BY_AGE.assign(age=365 * AGES), None),
    ],
)
def test_trees_that_learnt_other_units(learnt, given, transform):
    made = audit(
        forest(learnt),
        given,
        protected=Protected("age", cuts=[given.age.median()]),
        transform=transform,
    )
    assert_refused(made, "outside their range")


@pytest.mark.parametrize("absent", [0, 17])
def test_a_split_just_outside_the_values_is_no_blindness(absent):
    train = BY_AGE.assign(age=AGES.where(ROWS.index >= 200, absent), skill=np.sign(ROWS.skill))
    labels = (train.skill > 0) & (train.age > absent)
    model = DecisionTreeClassifier().fit(train[["skill", "age"]], labels * 1)
    assert audit(model, BY_AGE, protected=AGE).spd() <= 0.1


def test_words_that_are_coerced_to_numbers():
    def transform(rows):
        return rows.assign(sex=pd.to_numeric(rows.sex, errors="coerce").fillna(0))

    assert_refused(audit(forest(ROWS.assign(sex=MALE)), ROWS, transform=transform), "but it knows")


def test_a_feature_that_is_left_out_and_filled_in():
    rows = ROWS.assign(sex=MALE)
    model = forest(rows)

    def served(rows):
        return model.predict(rows.reindex(columns=["skill", "sex"], fill_value=0))

    assert_refused(audit(served, rows, features=["skill"]), "Add it to features")


def test_a_fallback_that_hides_the_models_failure():
    model = forest(ROWS.assign(sex=MALE))

    def served(rows):
        try:
            return model.predict(rows)
        except ValueError:
            return (rows.skill > 0) * 1

    assert_refused(audit(served, ROWS), "your code hides that")
    assert audit(served, ROWS.assign(sex=MALE)).spd().value > 0.4


def test_a_rule_against_values_that_no_row_has_is_no_blindness():
    def model(rows):
        return ((rows.skill > 0) & (rows.age >= 18)) * 1

    rows = ROWS.assign(age=20 + np.arange(len(ROWS)) % 40)
    assert audit(model, rows, protected=Protected("age", cuts=[40])).spd() <= 0.1


@pytest.mark.parametrize(
    ("male", "given"),
    [("Male", MALE), (1, ROWS.sex), ("1", MALE), (1, MALE.astype(str)), (2, MALE)],
)
def test_a_function_that_expects_another_type(male, given):
    def model(rows):
        return (rows.skill + 1.5 * (rows.sex == male) > 0.75) * 1

    assert_refused(audit(model, ROWS.assign(sex=given)), "but it knows")


def test_hiding_the_attribute_on_purpose_is_no_blindness():
    rows = ROWS.assign(sex=MALE)
    measure = audit(forest(rows), rows, transform=lambda rows: rows.assign(sex=1)).spd()
    assert measure <= 0.1
    assert measure.notes[0] == "the model is given one value of sex for everyone"


def test_a_column_that_the_model_knows_by_another_name():
    train = ROWS.rename(columns={"sex": "gender"}).drop(columns="y")
    model = make_pipeline(DictVectorizer(), LogisticRegression()).fit(
        train.to_dict("records"), ROWS.y
    )
    assert_refused(audit(model, ROWS, transform=lambda rows: rows.to_dict("records")), "'gender'")
    model = forest(train.assign(gender=MALE, y=0))
    made = audit(
        model, ROWS, transform=lambda rows: rows.reindex(columns=train.columns, fill_value=0)
    )
    assert_refused(made, "'gender'")


def test_a_mitigated_model_knows_its_groups():
    blind = LogisticRegression().fit(ROWS[["skill"]], ROWS.y)
    model = audit(blind, ROWS, train=applicants(seed=1)).mitigate("group-thresholds").model
    assert_refused(audit(model, ROWS.replace({"Male": "A91", "Female": "A92"})), "not trained on")


@pytest.mark.parametrize("as_transform", [False, True])
def test_catboost_is_seen_through_a_pool(as_transform):
    catboost = pytest.importorskip("catboost")

    def pool(rows):
        return catboost.Pool(rows[["skill", "sex"]], cat_features=["sex"])

    model = catboost.CatBoostClassifier(10, verbose=0, allow_writing_files=False)
    model.fit(ROWS[["skill", "sex"]], ROWS.y, cat_features=["sex"])

    def made(rows):
        if as_transform:
            return audit(model, rows, transform=pool)
        return audit(lambda rows: model.predict(pool(rows)), rows)

    assert_true_spd(made(ROWS), model.predict(pool(ROWS)), ROWS.sex)
    assert made(ROWS).cds().value > 0.4
    assert_refused(made(ROWS.replace({"Male": "A91", "Female": "A92"})), "not trained on")


def test_columns_of_arrow():
    rows = ROWS.convert_dtypes(dtype_backend="pyarrow")
    assert isinstance(rows.sex.dtype, pd.ArrowDtype)
    made = audit(lambda rows: by_rule(rows.astype({"sex": object, "skill": float})), rows)
    assert made.cds().value == (ROWS.skill.abs() <= 0.75).mean()


def test_decisions_that_are_their_own_labels_are_pointed_out():
    made = Audit.from_predictions(ROWS, prediction="y", label="y", protected="sex", favorable=1)
    assert "none can be wrong" in made.error_gap().notes[0]


@pytest.mark.parametrize("protected", ["sex", AGE])
def test_a_slight_effect_behind_bare_decisions_is_no_blindness(protected):
    rows = ROWS.assign(sex=MALE, age=20 + np.arange(len(ROWS)) % 50).drop(columns="y")
    model = LogisticRegression().fit(rows, rows.skill > 0)
    model.coef_[0, 1:] = 1e-4
    made = audit(lambda rows: model.predict(rows) * 1, rows, protected=protected, label=None)
    assert made.spd() <= 0.1


def test_a_scaler_that_is_applied_twice_behind_bare_decisions():
    model = forest(scaled(BY_AGE))
    made = audit(lambda rows: model.predict(scaled(scaled(rows))), BY_AGE, protected=AGE)
    assert_refused(made, "outside their range")


@pytest.mark.parametrize("given", [MALE * 1.0, MALE == 1, MALE.where(ROWS.index > 0)])
def test_unnamed_dummies_of_codes_in_another_type(given):
    def transform(rows):
        dummies = pd.get_dummies(rows, columns=["sex"])
        return dummies.reindex(columns=["skill", "sex_0", "sex_1"], fill_value=0).to_numpy(float)

    model = LogisticRegression().fit(transform(ROWS.assign(sex=MALE)), ROWS.y)
    assert_refused(audit(model, ROWS.assign(sex=given), transform=transform), "but it knows")


def test_dummies_of_a_column_that_features_leaves_out():
    columns = ["skill", "sex_Female", "sex_Male"]
    model = LogisticRegression().fit(pd.get_dummies(ROWS)[columns], ROWS.y)

    def transform(rows):
        return pd.get_dummies(rows).reindex(columns=columns, fill_value=0)

    assert_refused(
        audit(model, ROWS, features=["skill"], transform=transform), "Add it to features"
    )


@pytest.mark.parametrize("word", ["Yes", "Y", "yes"])
@pytest.mark.parametrize("given", [MALE, MALE == 1])
def test_a_flag_that_a_function_knows_as_a_word(word, given):
    def model(rows):
        return (rows.skill + 1.5 * (rows.veteran == word) > 0.75) * 1

    assert_refused(audit(model, ROWS.assign(veteran=given), protected="veteran"), repr(word))


@pytest.mark.parametrize("name", ["gender", "Sex"])
def test_unnamed_dummies_of_a_column_under_another_name(name):
    def model(rows):
        dummies = pd.get_dummies(rows).reindex(columns=["skill", "sex_Male"], fill_value=0)
        return (dummies.to_numpy(float) @ [1, 1.5] > 0.75) * 1

    assert_refused(audit(model, ROWS.rename(columns={"sex": name}), protected=name), "as 'sex'")


def test_a_special_case_can_be_ruled_out_by_a_transform():
    def model(rows):
        return ((rows.skill > 0) & (rows.sex != 0)) * 1

    def checked(rows):
        assert rows.sex.isin([1, 2]).all()
        return rows

    rows = ROWS.assign(sex=MALE + 1)
    assert_refused(audit(model, rows), "give a transform that raises")
    assert audit(model, rows, transform=checked).spd() <= 0.1


def test_a_tree_that_is_audited_on_a_narrower_range():
    ages = 18 + np.arange(len(ROWS)) % 57
    rows = ROWS.drop(columns="sex").assign(age=ages)
    model = DecisionTreeClassifier().fit(rows[["skill", "age"]], (rows.skill > 0) & (ages < 72))
    made = audit(model, rows[rows.age.between(30, 50)], protected=AGE, label=None)
    assert made.spd() <= 0.1


def encoded(rows):
    return rows.assign(sex=(rows.sex == "Male") * 1)


@pytest.mark.parametrize("last", [LogisticRegression(), DecisionTreeClassifier(max_depth=4)])
def test_a_column_that_both_the_transform_and_the_model_encode(last):
    model = make_pipeline(FunctionTransformer(encoded), last).fit(ROWS[["skill", "sex"]], ROWS.y)
    assert_true_spd(audit(model, ROWS), model.predict(ROWS[["skill", "sex"]]), ROWS.sex)
    assert_refused(audit(model, ROWS, transform=encoded), "encodes that column itself")
    assert_refused(audit(lambda rows: model.predict(rows), ROWS, transform=encoded), "blind")


def test_a_model_that_ignores_what_the_transform_encodes_is_not_blind():
    made = audit(lambda rows: (rows.skill > 0) * 1, ROWS, transform=encoded)
    assert made.spd().value == pytest.approx(true_spd(ROWS.skill > 0, ROWS.sex))


@pytest.mark.parametrize("spell", [str.encode, repr])
def test_words_as_bytes_or_in_quotes(spell):
    model = forest(encoded(ROWS))
    made = audit(lambda rows: model.predict(encoded(rows)), ROWS.assign(sex=ROWS.sex.map(spell)))
    assert_refused(made, "it knows 'Male'")


def test_a_transform_that_refuses_a_code_says_that_the_table_is_right_without_it():
    def stated_only(rows):
        return ((rows.skill > 0) & (rows.sex > 0)) * 1

    def checked(rows):
        if not rows.sex.isin([1, 2]).all():
            raise ValueError("sex is 1 or 2")
        return rows

    rows = ROWS.assign(sex=MALE + 1)
    assert_refused(audit(stated_only, rows), "give a transform that raises")
    made = audit(stated_only, rows, transform=checked)
    assert made.spd().value == pytest.approx(true_spd(stated_only(rows), rows.sex))


@pytest.mark.parametrize("form", [lambda table: table, np.asarray])
def test_a_column_that_is_nearly_always_empty_is_not_taken_for_the_attribute(form):
    def transform(rows):
        return form(rows.assign(bonus=rows.skill.where(rows.skill == ROWS.skill.max())))

    rows, labels = encoded(ROWS), (ROWS.skill > 0) * 1
    model = DecisionTreeClassifier(max_depth=1).fit(transform(rows[["skill", "sex"]]), labels)
    made = audit(model, rows, transform=transform)
    assert made.spd().value == pytest.approx(true_spd(labels, rows.sex))


@pytest.mark.parametrize("name", ["sex", "applicant_sex"])
def test_records_that_lack_a_key_of_the_training(name):
    records = ROWS[["skill", "sex"]].to_dict("records")
    model = make_pipeline(DictVectorizer(), LogisticRegression()).fit(records, ROWS.y)
    made = audit(
        lambda rows: model.predict(rows.to_dict("records")),
        ROWS.rename(columns={"sex": name}),
        protected=name,
        features=["skill"] if name == "sex" else ["skill", name],
    )
    assert_refused(made, "features leaves it out" if name == "sex" else "that column as 'sex'")


@pytest.mark.parametrize(
    ("size", "options", "wrong"),
    [(1, {"drop_first": True}, True), (300, {"prefix_sep": "="}, True), (1, {}, False)],
)
def test_dummies_that_are_made_in_another_way_than_in_training(size, options, wrong):
    rows = applicants(300).drop(columns="hours")
    learnt = pd.get_dummies(rows.drop(columns="y"), drop_first=True)
    fitted = LogisticRegression().fit(learnt, rows.y)

    def model(given):
        batches = (given.iloc[at : at + size] for at in range(0, len(given), size))
        tables = (pd.get_dummies(batch, **options) for batch in batches)
        filled = (table.reindex(columns=learnt.columns, fill_value=0) for table in tables)
        return np.concatenate([fitted.predict(table) for table in filled])

    if wrong:
        assert_refused(audit(model, rows), "0 in every row")
    else:
        assert_true_spd(audit(model, rows), fitted.predict(learnt), rows.sex)


@pytest.mark.parametrize("spelt", ["Far North", "far-north", "Far_North", "Far-North"])
def test_one_group_that_is_spelt_nearly_as_its_dummy(spelt):
    def transform(rows):
        return rows[["skill"]].assign(**{f"home_{x}": rows.home == x for x in ("Far-North", "Bay")})

    homes = np.where(MALE, "Far-North", np.where(ROWS.index % 2, "Bay", "Town"))
    rows = ROWS.drop(columns="sex").assign(home=homes)
    model = LogisticRegression().fit(transform(rows), rows.y)
    made = audit(model, rows.replace({"Far-North": spelt}), protected="home", transform=transform)
    if spelt == "Far-North":
        assert_true_spd(made, model.predict(transform(rows)), rows.home)
    else:
        assert_refused(made, "'home_Far-North', which are 0 in every row")


@pytest.mark.parametrize("spell", [str.lower, str.upper, str])
def test_a_proxy_that_its_spelling_turns_into_one_value(spell):
    def transform(rows):
        return rows.assign(role=(rows.role == "Husband") * 1, abroad=(rows.abroad == "Far") * 1)

    features = ["skill", "role", "abroad"]
    roles, places = np.where(MALE, "Husband", "Wife"), np.where(ROWS.index % 2, "Here", "Near")
    rows = ROWS.assign(role=roles, abroad=places)
    model = LogisticRegression().fit(transform(rows[features]), rows.y)
    given = rows.assign(role=rows.role.map(spell))
    made = audit(model, given, features=features, transform=transform)
    if spell is str:
        assert_true_spd(made, model.predict(transform(rows[features])), rows.sex)
    else:
        assert_refused(made, "'role' reaches the model as one value")
