"""The fast path for sums gives what the general path gives, or gives way to it."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pytest_fairgate.causal.engine import Engine
from pytest_fairgate.causal.margins import linear
from pytest_fairgate.causal.trees import ensemble, tree
from tests.causal.margins import models
from tests.causal.margins.models import FEATURES, KINDS, fitted
from tests.helpers import assert_same_profile, audit_of, general_profile


def slow_columns(audit, **options):
    """The columns that took the general path, once the profile has proved the same as by it."""
    slow, force = set(), Engine._force
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Engine,
            "_force",
            lambda *given: slow.update(one.name for one in given[3]) or force(*given),
        )
        tuned = audit.profile(**options)
    assert_same_profile(tuned, general_profile(audit, **options))
    assert (tuned.attributes != tuned.baseline).any()
    return slow


def audit_for(model, rows, **options):
    return audit_of(model, rows, features=FEATURES, label="y", **options)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind(kind):
    assert not slow_columns(audit_for(*fitted(KINDS[kind]())), steps=6)


@pytest.mark.parametrize(
    "kind",
    ["lightgbm", "xgboost", "catboost, counts", "forest", "boosting", "histograms", "logistic"],
)
def test_three_classes_and_counterfactuals(kind):
    assert not slow_columns(audit_for(*fitted(KINDS[kind](), classes=3)), metric="cds", steps=4)


@settings(max_examples=12)
@given(
    st.sampled_from(["tree", "forest", "forest, mixed leaves", "xgboost, sparse", "lightgbm"]),
    st.integers(0, 2**16),
    st.sampled_from([(2, None), (2, 0.5), (2, 0.3), (3, None)]),
    st.sampled_from(["gds", "cds", "equalized_odds", "predictive_parity"]),
    st.sampled_from([3, 16, 70]),
    st.sampled_from([0, 10**6]),
    st.sampled_from([70, 2**17]),
)
def test_random_ensembles(kind, seed, task, metric, steps, most_shallow_nodes, entries):
    classes, threshold = task
    audit = audit_for(*fitted(KINDS[kind](), seed, classes), threshold=threshold, weight="w")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensemble, "MOST_SHALLOW_NODES", most_shallow_nodes)
        patch.setattr(Engine, "ENTRIES", entries)
        assert not slow_columns(audit, metric=metric, steps=steps)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_a_booster_that_stopped_early(kind):
    model, rows = fitted(KINDS[kind]())
    if kind == "lightgbm":
        booster = model.booster_
        booster.best_iteration = 5
    else:
        booster = model.get_booster()
        booster.set_attr(best_iteration="4")
    assert not slow_columns(audit_for(booster, rows))


def test_only_the_columns_that_catboost_combines_take_the_general_path():
    combining = {"max_ctr_complexity": 3, "iterations": 40, "depth": 6, "one_hot_max_size": 2}
    model, rows = fitted(models.catboost(cat_features=["job", "k"], **combining))
    slow = slow_columns(audit_for(model, rows))
    assert "k" in slow
    assert "idle" not in slow


def test_exact_ties_are_settled_by_the_model():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 4, (200, 4)) / 10, columns=list("gabc"))
    model = LogisticRegression().fit(rows, rows.a > 0.1)
    model.coef_, model.intercept_ = np.array([[1.0, 1, 1, -1]]), np.array([-0.3])
    assert not slow_columns(audit_of(model, rows, favorable=True))


def test_a_transform_that_combines_columns_is_not_taken_at_its_word():
    class Mixing:
        columnwise = True

        def transform(self, rows):
            return rows.assign(x=rows.x + rows.k)[["g", "x", "k"]]

    rows = models.applicants(150, 0)
    model = LogisticRegression().fit(Mixing().transform(rows), rows.y)
    assert slow_columns(audit_of(model, rows, features=["g", "x", "k"], transform=Mixing()))


@pytest.mark.parametrize(
    "build",
    [
        lambda: models.encoded(make_pipeline(PCA(5), LogisticRegression())),
        lambda: models.encoded(models.lightgbm(linear_tree=True)),
        lambda: models.encoded(models.catboost(grow_policy="Depthwise")),
    ],
)
def test_variants_without_a_fast_path(build):
    assert slow_columns(audit_for(*fitted(build())), steps=4)


def test_a_wrong_reading_gives_way(monkeypatch):
    tests = tree.Tree.tests

    def misread(self):
        return tests(dataclasses.replace(self, threshold=self.threshold + 0.2))

    monkeypatch.setattr(tree.Tree, "tests", misread)
    assert slow_columns(audit_for(*fitted(KINDS["lightgbm"]())))


def test_a_fault_that_shows_only_under_intervention_gives_way(monkeypatch):
    moves = linear.LinearPass.moves

    def doubled(*given):
        entries, right = moves(*given)
        return entries, 2 * right

    monkeypatch.setattr(linear.LinearPass, "moves", doubled)
    assert slow_columns(audit_for(*fitted(KINDS["logistic"]())))
