"""Rows on which any fitted model is plainly unfair, and the true values by a plain loop."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from pytest_fairgate import Audit, FairgateError

FEATURES = ["skill", "hours", "sex", "region"]
TEXT = ["sex", "region"]


def applicants(rows=2000, seed=0, bias=1.5):
    random = np.random.default_rng(seed)
    male, skill = random.integers(2, size=rows), random.normal(size=rows)
    hired = skill + bias * (male - 0.5) + random.normal(0, 0.3, rows) > 0
    return pd.DataFrame(
        {
            "skill": skill.round(4),
            "hours": random.integers(20, 60, rows),
            "sex": np.where(male, "Male", "Female"),
            "region": random.choice(["east", "north", "south", "west"], rows),
            "y": hired.astype(int),
        }
    )


def encoder(columns=TEXT, step=None):
    step = OneHotEncoder(handle_unknown="ignore") if step is None else step
    return make_column_transformer((step, columns), remainder="passthrough", sparse_threshold=0)


def pipeline(step=None):
    return make_pipeline(encoder(step=step), LogisticRegression(max_iter=500))


def by_rule(rows):
    return (rows.skill + 1.5 * (rows.sex == "Male") > 0.75).astype(int)


def audit(model, data, **options):
    return Audit(model, data, **{"protected": "sex", "favorable": 1, "label": "y", **options})


def true_spd(decisions, groups):
    rates = pd.Series(np.asarray(decisions, dtype=float)).groupby(np.asarray(groups)).mean()
    return rates.max() - rates.min()


def assert_true_spd(made, decisions, groups):
    assert true_spd(decisions, groups) > 0.4
    assert made.spd().value == pytest.approx(true_spd(decisions, groups), abs=1e-12)


def assert_refused(made, cause):
    with pytest.raises(FairgateError, match=cause):
        made.spd()
