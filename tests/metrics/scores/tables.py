"""Tables of scores that many tests share."""

import numpy as np
import pandas as pd

from pytest_fairgate import Audit

SCORE_METRICS = ["smd", "ks", "group_auc", "calibration_gap", "exposure_ratio"]


def applicants(seed, rows=240):
    """With tied scores, uneven weights, and a group that is sometimes missing."""
    random = np.random.default_rng(seed)
    g = random.choice(np.array(["a", "b", "c", None]), rows, p=[0.4, 0.25, 0.25, 0.1])
    s = (random.beta(2, 3, rows) + 0.1 * (g == "a")).clip(0, 1).round(1 + seed % 2)
    return pd.DataFrame(
        {
            "g": g,
            "s": s,
            "y": (random.random(rows) < 0.1 + 0.8 * s) * 1,
            "w": random.choice([0.5, 1, 2.25], rows),
            "n": random.integers(0, 4, rows),
            "job": random.integers(0, 9, rows),
            "site": random.choice(["north", "south"], rows),
        }
    )


def scored(rows, **options):
    usual = {"protected": "g", "favorable": 1, "label": "y" if "y" in rows else None}
    return Audit.from_predictions(rows, score="s", **usual | options)


def group_means(rows, values, weights):
    groups = rows["g"].fillna("(missing)")
    return (values * weights).groupby(groups).sum() / weights.groupby(groups).sum()


def spread(values):
    return values.max() - values.min()
