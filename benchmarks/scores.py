"""The metrics of scores on a million rows, against fairlearn: `python -m benchmarks.scores`."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from scipy.stats import ks_2samp, rankdata
from sklearn.metrics import roc_auc_score

from benchmarks.timing import Row, medians_in_turn, seconds
from pytest_fairgate import Audit

METRICS = ("smd", "ks", "group_auc", "calibration_gap", "exposure_ratio")


def applicants(rows):
    random = np.random.default_rng(0)
    race = random.choice(["a", "b", "c", "d", "e"], rows, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    score = random.beta(2 + 0.3 * (race == "a"), 3)
    return pd.DataFrame({"race": race, "score": score, "y": (random.random(rows) < score) * 1})


def ours(rows):
    """From the table to every value, with its interval and the guards."""
    audit = Audit.from_predictions(rows, score="score", protected="race", favorable=1, label="y")
    return [audit.measure(name).value for name in METRICS]


def fairlearns(rows):
    """The point estimates alone. No score is tied, so a rank needs no sharing."""
    exposure = 1 / np.log2(1 + rankdata(-rows.score))
    groups = MetricFrame(
        metrics={
            "score": lambda y, score: score.mean(),
            "auc": roc_auc_score,
            "residual": lambda y, score: (y - score).mean(),
            "exposure": lambda y, score, exposure: exposure.mean(),
        },
        y_true=rows.y,
        y_pred=rows.score,
        sensitive_features=rows.race,
        sample_params={"exposure": {"exposure": exposure}},
    ).by_group
    # A MetricFrame gives each group a number, and so cannot compare two distributions.
    pairs = combinations([scores for _, scores in rows.groupby("race").score], 2)
    return [
        np.ptp(groups.score.to_numpy()) / rows.score.std(ddof=0),
        max(ks_2samp(*pair, method="asymp").statistic for pair in pairs),
        groups.auc.min(),
        np.ptp(groups.residual.to_numpy()),
        groups.exposure.min() / groups.exposure.max(),
    ]


def scores(size=1_000_000):
    many, few = applicants(size), applicants(size // 10)
    found = ours(many)
    slow, expected = seconds(lambda: fairlearns(many))
    large, small = medians_in_turn([lambda: ours(many), lambda: ours(few)], repeats=5)
    yield Row(
        f"The metrics of scores on {size:,} rows, against MetricFrame",
        slow / large,
        at_least=10,
        detail=f"{large:.2f} s against {slow:.1f} s",
        difference=float(np.abs(np.subtract(found, expected)).max()),
    )
    yield Row(
        "The same, on ten times the rows",
        large / small,
        at_most=13,
        detail=f"{small:.3f} s and {large:.2f} s",
    )


if __name__ == "__main__":
    results = list(scores(*map(int, sys.argv[1:])))
    print(*results, sep="\n")
    sys.exit(not all(row.met for row in results))
