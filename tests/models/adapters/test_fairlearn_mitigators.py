"""fairlearn's mitigators that decide from the features alone."""

import pytest
from fairlearn.preprocessing import CorrelationRemover
from fairlearn.reductions import GridSearch, TruePositiveRateParity
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pytest_fairgate import FairgateError
from tests.hiring import FEATURES, applicants, assert_true_spd, audit
from tests.models.kinds import as_numbers, fitted

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = applicants(600)
NUMBERS = as_numbers(ROWS)
TABLE = NUMBERS.iloc[:, ::-1].assign(y=ROWS.y, other=1)


@pytest.mark.parametrize("name", ["exponentiated_gradient", "grid_search"])
def test_a_reduction_states_the_features_of_its_estimators(name):
    made = audit(
        fitted(name).model, ROWS.iloc[:, ::-1].assign(other=1), train=applicants(600, seed=9)
    )
    assert made.features == FEATURES
    with pytest.raises(FairgateError, match="Give the audit fit="):
        made.mitigate("reweighing")


def test_a_search_among_estimators_without_probabilities():
    model = GridSearch(LinearSVC(), TruePositiveRateParity(), grid_size=3, grid_limit=0.01)
    model.fit(NUMBERS, ROWS.y, sensitive_features=ROWS.sex)
    assert_true_spd(audit(model, TABLE, protected="male"), model.predict(NUMBERS), ROWS.sex)


def test_a_correlation_remover_states_its_columns_and_needs_the_attribute():
    remover = CorrelationRemover(sensitive_feature_ids=["male"])
    model = make_pipeline(remover, LogisticRegression()).fit(NUMBERS, ROWS.y)
    made = audit(model, TABLE, protected="male")
    assert made.features == list(NUMBERS)
    assert made.predict(TABLE).tolist() == model.predict(NUMBERS).tolist()
    assert made.classifier.model.needs_protected == ["male"]
