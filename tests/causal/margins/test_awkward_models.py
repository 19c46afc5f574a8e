"""Models that the fast path could misread unnoticed, or that would cost it too much."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from pytest_fairgate.causal import automatic, deadline
from pytest_fairgate.causal.margins import encoding
from pytest_fairgate.causal.trees import tree
from pytest_fairgate.causal.trees.readers import scikit_trees
from tests.causal.margins import models
from tests.causal.margins.models import KINDS, fitted
from tests.causal.margins.test_same_answers import audit_for, slow_columns
from tests.helpers import assert_same_profile, audit_of, general_profile, people


def test_codes_of_categories_that_are_stored_as_floats():
    rows = people(400).assign(code=lambda rows: (rows.index % 23).where(rows.index % 11 > 0))
    labels = (rows.x + 2 * (rows.code % 3 == 0) > 1) * 1
    model = models.lightgbm().fit(rows, labels, categorical_feature=["code"])
    assert not slow_columns(audit_of(model, rows))


def test_a_rare_event_whose_rate_is_not_a_sum():
    rows = people(200).astype(float)
    model = make_pipeline(StandardScaler(), PoissonRegressor(tol=1e-9))
    model.fit(rows, np.exp(rows.x / 3) / 1e4)
    assert slow_columns(audit_of(model, rows, favorable="lower"), metric="smd")


def test_whole_numbers_that_single_precision_cannot_hold():
    rows = people(200).astype(float)
    model = DecisionTreeRegressor(random_state=0).fit(rows, (rows.x > 0) * (1 + (rows.z > 0)))
    model.tree_.value[model.tree_.value >= 1] += 2**26 - 1
    assert not slow_columns(audit_of(model, rows, favorable="higher", threshold=2**26 + 1))


def test_a_pipeline_with_a_rule_of_its_own():
    class WithRule(Pipeline):
        def predict(self, rows):
            return np.where((rows.x > 2) & (rows.z > 2), 0, super().predict(rows))

    rows = people(200).query("x <= 2 or z <= 2")
    model = WithRule([("model", LogisticRegression())]).fit(rows, (rows.x > 0.5) * 1)
    assert slow_columns(audit_of(model, rows))


def test_a_column_of_too_many_categories_is_not_spelt_out(monkeypatch):
    monkeypatch.setattr(encoding, "_MOST_HELD", 1_000)
    rows = models.applicants(300, 0)[["g", "k", "job", "y"]].assign(job=np.arange(300) % 90)
    rows["job"] = pd.Categorical(rows.job)
    model = models.encoded(LogisticRegression()).fit(rows.drop(columns="y"), rows.y)
    assert slow_columns(audit_of(model, rows, label="y"))


def test_a_forest_is_too_large_by_its_nodes_times_its_classes(monkeypatch):
    model, rows = fitted(KINDS["forest"](), classes=3)
    nodes = sum(one.tree_.node_count for one in model[-1].estimators_)
    monkeypatch.setattr(scikit_trees, "_MOST_NODES", 2 * nodes)
    assert slow_columns(audit_for(model, rows), steps=4)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "forest"])
def test_trees_that_take_too_long_to_read_leave_time_for_the_general_path(monkeypatch, kind):
    now, build = [0.0], tree.Tree.__init__

    def slowly(*given, **named):
        now[0] += 2
        build(*given, **named)

    monkeypatch.setattr(deadline, "monotonic", lambda: now[0])
    ticks = itertools.count()  # so that the model seems quick, however busy the machine is
    monkeypatch.setattr(automatic, "monotonic", lambda: next(ticks) * 1e-6)
    monkeypatch.setattr(tree.Tree, "__init__", slowly)
    audit = audit_for(*fitted(KINDS[kind]()))
    assert_same_profile(audit.automatic_profile(), general_profile(audit))
    assert 0 < now[0] <= 10


def test_sparse_columns():
    rows = people(200).astype({"k": pd.SparseDtype(int, 0), "z": pd.SparseDtype(float, 0)})
    model = models.lightgbm().fit(rows, (rows.x + rows.k > 0).to_numpy() * 1)
    assert not slow_columns(audit_of(model, rows))
