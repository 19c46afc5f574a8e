"""Small models of every kind that has a fast path, on rows with categories and missing values."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

FEATURES = ["g", "x", "job", "k", "z", "idle"]


def applicants(count, seed, classes=2):
    random = np.random.default_rng(seed)
    g, k, job = (random.integers(0, size, count) for size in (2, 5, 6))
    x, z, noise = random.normal(size=(3, count))
    score = x + g + z * (k > 1) + (job % 3 == 0) - k / 3 + noise / 2
    z[random.random(count) < 0.15] = np.nan
    score += np.isnan(z)
    jobs = pd.Categorical.from_codes(np.where(noise > 1.7, -1, job), list("abcdef"))
    rows = pd.DataFrame({"g": g, "x": x.round(2), "job": jobs, "k": k, "z": z, "idle": 1.0})
    return rows.assign(y=pd.qcut(score, classes, labels=False), w=1 + k / 2)


def encoded(model, numbers=None, **options):
    numbers = numbers or make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    jobs = OneHotEncoder(handle_unknown="ignore"), ["job"]
    return make_pipeline(make_column_transformer(jobs, remainder=numbers, **options), model)


def lightgbm(**options):
    few = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1, "num_leaves": 9}
    kind = pytest.importorskip("lightgbm").LGBMClassifier
    return kind(n_estimators=12, learning_rate=0.3, n_jobs=1, verbose=-1, **few, **options)


def xgboost(**options):
    kind = pytest.importorskip("xgboost").XGBClassifier
    return kind(n_estimators=10, max_depth=4, n_jobs=1, enable_categorical=True, **options)


def catboost(**options):
    kind = pytest.importorskip("catboost").CatBoostClassifier
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return kind(**{"iterations": 12, "depth": 4, "learning_rate": 0.5, **quiet, **options})


def forest(kind=ensemble.RandomForestClassifier, **options):
    return kind(n_estimators=6, random_state=0, **options)


def splines():
    return make_pipeline(SimpleImputer(), SplineTransformer(n_knots=3))


KINDS = {
    "lightgbm": lightgbm,
    "lightgbm, zero as missing": lambda: lightgbm(zero_as_missing=True),
    "lightgbm, blind to missing": lambda: lightgbm(use_missing=False),
    "lightgbm, sparse": lambda: encoded(lightgbm(), sparse_threshold=1),
    "xgboost": xgboost,
    "xgboost, dart": lambda: xgboost(booster="dart", rate_drop=0.3, max_cat_to_onehot=9),
    "xgboost, sparse": lambda: encoded(xgboost(), sparse_threshold=1),
    "catboost, encoded": lambda: encoded(catboost(nan_mode="Max"), "passthrough"),
    "catboost, counts": lambda: catboost(cat_features=["job"], max_ctr_complexity=1),
    "catboost, one-hot": lambda: catboost(cat_features=["job"], one_hot_max_size=9),
    "tree": lambda: encoded(tree.DecisionTreeClassifier(random_state=0), "passthrough"),
    "forest": lambda: encoded(forest(), "passthrough"),
    "forest, mixed leaves": lambda: encoded(forest(min_samples_leaf=3)),
    "extra trees": lambda: encoded(forest(ensemble.ExtraTreesClassifier)),
    "boosting": lambda: encoded(forest(ensemble.GradientBoostingClassifier, learning_rate=0.5)),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(
        max_iter=8, learning_rate=0.4, min_samples_leaf=5, categorical_features="from_dtype"
    ),
    "logistic": lambda: encoded(linear_model.LogisticRegression()),
    "logistic, splines": lambda: encoded(linear_model.LogisticRegression(), splines()),
    "support vectors": lambda: encoded(svm.LinearSVC(), sparse_threshold=1),
}


def fitted(model, seed=0, classes=2):
    """The model once trained, and other rows to audit it on."""
    train, rows = applicants(400, seed, classes), applicants(150, seed + 1, classes)
    if "cat_features" in model.get_params():  # CatBoost takes no missing category
        train, rows = (one.assign(job=one.job.astype(object).fillna("a")) for one in (train, rows))
    return model.fit(train[FEATURES], train.y), rows
