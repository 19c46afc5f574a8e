from math import nan

import numpy as np
import pytest

from pytest_fairgate.causal.method_catalog import IN, POST, PRE, recommended
from pytest_fairgate.causal.recommendation import recommend, responsibility, weaknesses
from pytest_fairgate.metrics.catalog import METRICS

# Zhang and Sun (2022), Table 4 then Table 5: P_f, P_n, CV_f, CV_n and the category chosen.
PAPER = [
    (0.250, 0.266, 0.041, 0.152, "in"),
    (0.166, 0.282, 0.104, 0.215, "in"),
    (0.273, 0.267, 0.095, 0.163, "in"),
    (0.737, 0.460, 0.339, 0.323, "pre"),
    (0.211, 0.096, 0.160, 0.096, "pre"),
    (0.778, 0.532, 0.269, 0.235, "pre"),
    (0.333, 0.379, 0.183, 0.142, "pre"),
    (0.636, 0.435, 0.052, 0.045, "pre"),
    (0.364, 0.194, 0.056, 0.034, "pre"),
    (0.600, 0.863, 0.0018, 0.002, "in"),
    (0.750, 0.588, 0.033, 0.058, "in"),
    (0.750, 0.387, 0.128, 0.141, "in"),
    (0.633, 0.468, 0.091, 0.105, "in"),
    (0.947, 0.702, 0.114, 0.096, "pre"),
    (0.632, 0.290, 0.041, 0.053, "in"),
    (0.833, 0.103, 0.061, 0.066, "in"),
    (0.400, 0.508, 0.076, 0.047, "pre"),
    (0.000, 0.153, 0.0, 0.026, "in"),
    (0.000, 0.210, 0.0, 0.133, "in"),
    (0.300, 0.395, 0.075, 0.100, "in"),
]
EDGES = [
    (0.1, 0.1, 0.9, 0.0, "post"),
    (0.1, 0.11, 0.2, 0.2, "in"),
    (0.11, 0.1, 0.3, 0.2, "pre"),
    (0.1, nan, 0.5, nan, "post"),
    (0.11, nan, 0.0, nan, "pre"),
]


@pytest.mark.parametrize(("p_f", "p_n", "cv_f", "cv_n", "category"), PAPER + EDGES)
def test_algorithm_3(p_f, p_n, cv_f, cv_n, category):
    assert recommend(p_f, p_n, cv_f, cv_n) == f"{category}-processing"


def test_only_effects_above_the_baseline_are_responsible():
    effects = np.array([[0.1], [0.2], [0.2 + 1e-10], [0.3], [0.5], [nan]])
    found = responsibility(effects, np.array([0.2]))
    assert (found.count[0], found.share[0], found.variation[0]) == (2, 2 / 6, 0.25)


@pytest.mark.parametrize(
    "metric", ["spd", "gds", "cds", "impact_ratio", "equal_opportunity", "equalized_odds"]
)
def test_each_category_lists_the_papers_methods_in_order(metric):
    assert [" ".join(recommended(one, METRICS[metric])) for one in (PRE, IN, POST)] == [
        "reweighing disparate-impact-remover",
        "adversarial-debiasing prejudice-remover exponentiated-gradient meta-fair",
        "reject-option equalized-odds calibrated-equalized-odds",
    ]


def test_when_advice_is_weak():
    assert not weaknesses("in-processing", 0.8, 2, 2)
    assert not weaknesses("post-processing", 0.8, 0, 1)
    assert not weaknesses("pre-processing", 0.9, 1, None)
    assert weaknesses("in-processing", 0.79, 2, 2) == ["it holds in under 80% of resamples"]
    assert weaknesses("pre-processing", 1, 3, 1) == ["it rests on only one responsible neuron"]
