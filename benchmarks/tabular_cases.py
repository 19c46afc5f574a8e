"""Tables of any size, and the models without neurons that the benchmarks time. Needs no torch."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TRAINING_ROWS = 10_000


def table(rows, columns, seed=0):
    """Features, of which the first two are `sex` and `race`, and their labels.

    A column's weight falls with its number, some interact, and every seventh is a proxy for sex.
    """
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns - 2))
    sex, race = random.integers(0, 2, rows), random.choice(4, rows, p=[0.6, 0.2, 0.15, 0.05])
    values[:, ::7] += sex[:, None] / 2
    weights = np.resize([1, -1, 1], columns - 2) / np.sqrt(np.arange(1, columns - 1))
    score = values @ weights + values[:, 1] * values[:, 2] + sex / 2 - race / 4
    labels = (score + random.normal(size=rows) > np.median(score)) * 1
    groups = pd.DataFrame({"sex": sex, "race": race})
    return pd.concat([groups, pd.DataFrame(values).add_prefix("c")], axis=1), labels


def lightgbm(trees=100):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=trees, verbose=-1)


def xgboost():
    from xgboost import XGBClassifier

    return XGBClassifier()


def catboost():
    from catboost import CatBoostClassifier

    return CatBoostClassifier(verbose=0, allow_writing_files=False)


def forest():
    return RandomForestClassifier(n_jobs=-1, random_state=0)


def linear():
    return make_pipeline(StandardScaler(), LogisticRegression())


@cache
def trained(build, columns, *arguments):
    return build(*arguments).fit(*table(TRAINING_ROWS, columns, seed=1))
