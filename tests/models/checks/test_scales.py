"""Numbers that are on another scale than the audit takes them for, and some that only seem so."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from pytest_fairgate import Audit, FairgateError, Service
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, true_spd

ROWS = applicants()


def recorded(rows, **options):
    return Audit.from_predictions(rows, protected="sex", favorable=1, **options)


@pytest.mark.parametrize("kind", [lambda: LGBMClassifier(verbose=-1), RandomForestClassifier])
@pytest.mark.parametrize(
    ("name", "past", "later"),
    [("day", (0, 365), (700, 730)), ("t", (0, 700), (700, 730)), ("m", (1, 10), (10, 13))],
)
def test_rows_that_are_held_out_by_time_pass(kind, name, past, later):
    random, columns = np.random.default_rng(0), ["skill", name]
    train, rows = (ROWS.assign(**{name: random.integers(*one, len(ROWS))}) for one in (past, later))
    model = kind().set_params(n_estimators=20, random_state=0).fit(train[columns], train.y)
    expected = true_spd(model.predict(rows[columns]), rows.sex)
    assert audit(model, rows).spd().value == pytest.approx(expected)


def test_a_probability_is_no_threshold_for_points():
    rows = ROWS.assign(points=(50 + 30 * (ROWS.y - 0.5) + ROWS.skill).mask(ROWS.hours < 24, 0))
    assert_refused(recorded(rows, score="points", threshold=0.5), "looks like a probability")
    assert_true_spd(recorded(rows, score="points", threshold=50), rows.points >= 50, rows.sex)


def test_nor_for_percentages_that_are_not_rounded():
    rows = ROWS.assign(points=100 / (1 + np.exp(-4 * ROWS.skill)))
    assert_refused(recorded(rows, score="points", threshold=0.5), "looks like a probability")


@pytest.mark.parametrize("refusal", ["Denied", "Not approved", "NotApproved", "wasn't approved"])
def test_a_kind_of_the_favourable_decision_must_be_placed(refusal):
    rows = ROWS.assign(p=np.where(ROWS.y, "Approved", refusal))
    roles = {"prediction": "p", "protected": "sex", "favorable": "Approved"}
    assert_true_spd(Audit.from_predictions(rows, **roles), rows.y, rows.sex)
    rows.loc[rows.skill > 1, "p"] = "Auto-approved"
    assert_refused(Audit.from_predictions(rows, **roles), "'Auto-approved' would count as unfav")
    meant = Audit.from_predictions(rows, **roles, classes=list(rows.p.unique()))
    assert_true_spd(meant, rows.p == "Approved", rows.sex)


def test_small_counts_can_be_cut_at_a_half():
    rows = ROWS.assign(offers=ROWS.y * (ROWS.hours // 20))
    assert_true_spd(recorded(rows, score="offers", threshold=0.5), rows.y, rows.sex)


@pytest.mark.parametrize("name", ["count", "N", "Number of applicants", "count_star()", "weight"])
@pytest.mark.parametrize("keys", [["sex", "y"], ["sex", "region", "y"]])
def test_a_table_of_counts_needs_its_count(name, keys):
    counts = ROWS.groupby(keys).size().reset_index(name=name)
    counts["share"] = counts[name] / len(ROWS)
    with pytest.raises(FairgateError, match="seems to stand for several people"):
        recorded(counts, prediction="y").spd()
    assert_true_spd(recorded(counts, prediction="y", count=name), ROWS.y, ROWS.sex)


def test_people_may_have_a_column_called_count():
    rows = ROWS.assign(count=ROWS.hours // 10, id=range(len(ROWS)))
    assert_true_spd(recorded(rows, prediction="y"), rows.y, rows.sex)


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


def test_a_dict_for_each_row_is_explained():
    made = audit(lambda rows: [{"label": one > 0} for one in rows.skill], ROWS)
    assert_refused(made, "a dict for each row")


def test_counts_of_ids_and_shares_stand_for_people_too():
    counts = ROWS.assign(id=ROWS.index).groupby(["sex", "region", "y"]).id.count().reset_index()
    with pytest.raises(FairgateError, match="Give count='id'"):
        recorded(counts, prediction="y")
    assert recorded(counts.assign(id=counts.index + 100), prediction="y").spd().value == 0
    shares = ROWS.groupby("sex").y.value_counts(normalize=True).reset_index()
    with pytest.raises(FairgateError, match="Give weight='proportion'"):
        recorded(shares, prediction="y")
    assert_true_spd(recorded(shares, prediction="y", weight="proportion"), ROWS.y, ROWS.sex)


PART_TIME = (ROWS.sex == "Female") ^ (ROWS.index % 12 == 0)
CONTRACTS = ROWS.assign(contract=np.where(PART_TIME, "part", "full"))


def encoding(encoder):
    columns = make_column_transformer((encoder, ["contract"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize(
    "model",
    [
        encoding(OneHotEncoder(handle_unknown="ignore")),
        encoding(
            OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
            )
        ),
        HistGradientBoostingClassifier(max_iter=10, categorical_features=["contract"]),
    ],
)
def test_an_encoder_that_met_no_missing_value_is_not_given_one_groups(model):
    columns = ["skill", "contract"]
    gaps = CONTRACTS.assign(contract=CONTRACTS.contract.mask(PART_TIME))
    model.fit(CONTRACTS[columns], ROWS.y)
    assert_refused(audit(model, gaps), "met no missing value there")
    few = CONTRACTS.assign(contract=CONTRACTS.contract.mask(ROWS.index % 50 == 0))
    assert audit(model, few).spd().value > 0.3
    model.fit(gaps[columns], ROWS.y)
    expected = true_spd(model.predict(gaps[columns]), ROWS.sex)
    assert audit(model, gaps).spd().value == pytest.approx(expected)


def test_yes_and_no_do_not_both_become_true():
    model = LogisticRegression().fit(ROWS[["skill"]].assign(part=PART_TIME), ROWS.y)
    rows = ROWS.assign(part=np.where(PART_TIME, "Y", "N"))
    options = {"features": ["skill", "part"], "transform": lambda one: one.astype({"part": bool})}
    assert_refused(audit(model, rows, **options), "one value for everyone")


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
