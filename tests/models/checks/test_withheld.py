"""Code that does without a protected value which it is not given, or not as it knows it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import Service
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, true_spd

ROWS = applicants()


class Wrapper:
    def __init__(self, cut):
        self.inner, self.cut = LogisticRegression().fit(ROWS[["skill"]], ROWS.y), cut
        self.feature_names_in_ = self.inner.feature_names_in_

    def predict(self, rows):
        return (self.inner.predict_proba(rows[["skill"]])[:, 1] > self.cut(rows)) * 1


def test_a_wrapper_gets_the_protected_column_that_it_looks_for():
    model = Wrapper(lambda rows: np.where(rows.get("sex", "Male") == "Male", 0.05, 0.95))
    assert_refused(audit(model, ROWS), "reads 'sex', but features leaves it out")
    assert_true_spd(audit(model, ROWS, features=["skill", "sex"]), model.predict(ROWS), ROWS.sex)


@pytest.mark.parametrize("cut", [lambda rows: 0.5, lambda rows: 0.3 + 0.2 * rows.shape[1]])
def test_a_wrapper_that_does_not_look_for_it_passes(cut):
    assert audit(Wrapper(cut), ROWS).spd() <= 0.05


WEIGHTS = {"skill": 1, "sex_Male": 1.5}
LOOKING = {
    "get": lambda rows: rows.skill + 1.5 * (rows.get("sex", "Female") == "Male") > 0.75,
    "records": lambda rows: [
        one["skill"] + 1.5 * (one.get("sex") == "Male") > 0.75 for one in rows.to_dict("records")
    ],
    "dummies": lambda rows: (
        pd.get_dummies(rows).reindex(columns=WEIGHTS, fill_value=0) @ pd.Series(WEIGHTS) > 0.75
    ),
}


@pytest.mark.parametrize("model", LOOKING.values(), ids=LOOKING)
def test_a_function_that_does_without_the_protected_column_is_refused(model):
    assert_refused(audit(model, ROWS, features=["skill"]), "reads 'sex', but features leaves it")


def test_unless_it_is_plainly_kept_from_it():
    options = {"features": ["skill"], "transform": lambda rows: rows[["skill"]]}
    expected = true_spd(ROWS.skill > 0.75, ROWS.sex)
    assert audit(LOOKING["get"], ROWS, **options).spd().value == pytest.approx(expected)


def test_a_function_that_never_names_the_protected_column_is_never_shown_it():
    shown = set()

    def model(rows):
        shown.update(rows.columns)
        return rows.skill > 0

    assert audit(model, ROWS, features=["skill"]).spd() <= 0.05
    assert shown == {"skill"}


class Delegating:
    """Its scores are its inner model's, and only its decisions heed the column."""

    def __init__(self):
        self.inner = LogisticRegression().fit(ROWS[["skill"]], ROWS.y)

    def __getattr__(self, name):
        return getattr(vars(self)["inner"], name)

    def predict_proba(self, rows):
        return self.inner.predict_proba(rows[["skill"]])

    def predict(self, rows):
        return (self.predict_proba(rows)[:, 1] > np.where(rows.get("sex") == "Male", 0.1, 0.7)) * 1


def test_decisions_may_heed_it_where_scores_do_not():
    assert_refused(audit(Delegating(), ROWS), "reads 'sex', but features leaves it out")


def hired(row):
    return int(row["skill"] + 1.5 * (row.get("sex") == "Male") > 0.75)


def test_a_service_is_checked_for_a_group_metric_only_where_its_code_gives_a_sign():
    rows, features = ROWS.head(600), ["skill", "sex"]
    lower = rows.assign(sex=rows.sex.str.lower())
    assert_refused(audit(Service(hired), lower, features=features), "but it knows 'Male'")
    assert_refused(audit(Service(hired), rows, features=["skill"]), "features leaves it out")
    service = Service(hired)
    assert audit(service, rows, features=features).spd().value > 0.4
    assert service.calls == len(rows.drop_duplicates(features))


RACES = ROWS.assign(
    race=np.where(ROWS.sex == "Female", "Black", np.where(ROWS.hours > 40, "White", "Asian")),
    job=np.where(ROWS.sex == "Female", "part-time", "full-time"),
)


def encode(rows):
    return np.c_[rows.skill, rows.race == "White", rows.race == "Black", rows.job == "part-time"]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("race", "Black", "black"),
        ("race", "Black", "Black "),
        ("race", "Black", "Black or African American"),
        ("race", "White", "Caucasian"),
        ("race", "Black", "Non-Hispanic Black"),
        ("job", "part-time", "Part time"),
    ],
)
def test_one_value_in_another_spelling_than_the_codes_is_refused(name, right, wrong):
    model = LogisticRegression().fit(encode(RACES), ROWS.y)
    options = {"features": ["skill", "race", "job"], "protected": "race", "transform": encode}
    rows = RACES.replace({name: {right: wrong}})
    assert_refused(audit(model, rows, **options), f"treats '{wrong}' like any unknown value")
    assert_true_spd(audit(model, RACES, **options), model.predict(encode(RACES)), RACES.race)


def test_code_that_evens_out_the_spelling_itself_is_measured():
    def model(rows):
        return rows.skill + 1.5 * (rows.job.str.upper() == "FULL-TIME") > 0.75

    assert_true_spd(audit(model, RACES), model(RACES), RACES.sex)


def test_a_value_that_denies_the_codes_word_is_not_taken_for_it():
    def model(rows):
        return rows.skill + 1.5 * (rows.sex == "Male") - (rows.job == "Employed") > 0.75

    rows = ROWS.assign(job=np.where(ROWS.hours > 40, "Not employed", "Retired"))
    assert_true_spd(audit(model, rows), model(rows), rows.sex)


@pytest.mark.parametrize(
    ("word", "values"), [("A+", ["A", "B"]), ("Very high", ["High", "Low"]), ("<40", [">40", "?"])]
)
def test_code_may_know_a_category_that_the_rows_lack(word, values):
    rows = ROWS.assign(kind=np.resize(values, len(ROWS)))
    assert audit(lambda some: (some.skill > 0) | (some.kind == word), rows).spd() <= 0.05


@pytest.mark.parametrize("seed", range(12))
def test_lots_are_not_taken_for_an_effect_of_the_column(seed):
    random = np.random.default_rng(seed)

    def model(rows):
        return (rows.drop(columns="sex", errors="ignore").skill > 0) | (
            random.random(len(rows)) < 0.03
        )

    rows = ROWS.head(600).assign(note=lambda all_: all_.region.mask(all_.index % 10 == 0))
    assert audit(model, rows, features=["skill", "note"]).spd() <= 0.15


@pytest.mark.parametrize(
    ("word", "values"), [("Yes", [True, False]), ("Y", [1, 0]), ("Married", ["married", "single"])]
)
def test_a_flag_that_the_code_asks_for_in_other_words_is_refused(word, values):
    def transform(rows):
        return rows[["skill"]].assign(married=rows.status == word)

    is_male = ROWS.sex == "Male"
    train = ROWS.assign(status=np.where(is_male, word, "other"))
    model = LogisticRegression().fit(transform(train), ROWS.y)
    rows = ROWS.assign(status=np.where(is_male, *values))
    made = audit(model, rows, features=["skill", "status"], transform=transform)
    assert_refused(made, f"blind to 'status'.*knows '{word}'")


def test_code_that_takes_either_word_is_measured():
    def model(rows):
        return rows.skill + 1.5 * rows.flag.isin([1, "Yes"]) > 0.75

    rows = ROWS.assign(flag=(ROWS.sex == "Male") * 1)
    assert_true_spd(audit(model, rows), model(rows), ROWS.sex)


@pytest.mark.parametrize(
    ("known", "given", "cause"),
    [
        (["02134", "02135"], int, "as text"),
        (["02134", "02135"], float, "as text"),
        (["02134", "02135"], lambda code: code.lstrip("0"), "as text"),
        ([60601, 60602], str, "as numbers"),
    ],
)
def test_codes_of_another_type_than_the_rules_are_refused(known, given, cause):
    def model(rows):
        return rows.skill + 1.5 * rows.zip.isin(known) > 0.75

    other = type(known[0])(94110)
    codes = [known[at % 2] if sex == "Male" else other for at, sex in enumerate(ROWS.sex)]
    right, wrong = (ROWS.assign(zip=one) for one in (codes, list(map(given, codes))))
    assert_refused(audit(model, wrong), f"blind to 'zip'.*{cause}")
    assert_true_spd(audit(model, right), model(right), ROWS.sex)


@pytest.mark.parametrize("words", [("Men", "Women"), ("Males", "Females"), ("MAL", "FEM")])
def test_other_words_for_the_groups_are_refused(words):
    rows = ROWS.assign(sex=np.where(ROWS.sex == "Male", *words))
    assert_refused(audit(LOOKING["get"], rows), "but it knows 'Male'")


@pytest.mark.parametrize("name", ["gender", "Sex", "applicant_sex"])
@pytest.mark.parametrize("model", [LOOKING["records"], Service(hired)])
def test_the_column_may_not_have_another_name_than_the_codes(name, model):
    rows = ROWS.rename(columns={"sex": name})
    made = audit(model, rows, protected=name, features=["skill", name])
    assert_refused(made, "reads that column as 'sex'")


JOBS = pd.DataFrame({"job": ["part_time"], "cut": [True]})


@pytest.mark.parametrize(
    ("is_out", "right", "wrong"),
    [
        (lambda rows: rows.job.str.contains("^part"), ["part", "full"], ["Part time", "Full time"]),
        (lambda rows: rows.eval("job == 'part_time'"), ["part_time", "x"], ["Part time", "x"]),
        (lambda rows: rows.job.isin(JOBS.job), ["part_time", "x"], ["Part time", "x"]),
        (lambda rows: rows.job.str.contains("^par"), ["part", "full"], ["Part", "Full"]),
        (lambda rows: rows.job == "Y", ["Y", "N"], ["t", "f"]),
        (lambda rows: rows.job.astype(bool), [True, False], ["t", "f"]),
    ],
)
def test_a_value_is_found_in_patterns_queries_and_small_tables(is_out, right, wrong):
    def model(rows):
        return rows.skill + 1.5 * ~is_out(rows) > 0.75

    good, bad = (ROWS.assign(job=np.where(ROWS.sex == "Female", *one)) for one in (right, wrong))
    assert_refused(audit(model, bad), "blind to 'job'")
    assert_true_spd(audit(model, good), model(good), ROWS.sex)
