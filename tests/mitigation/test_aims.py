"""A method aims at the metric that it is asked for, or says that it cannot."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from torch import nn

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.causal.method_catalog import METHODS, aiming_at
from pytest_fairgate.metrics.catalog import METRICS
from tests.helpers import linear
from tests.mitigation.loans import applicants, network_audit, pipeline_audit


def people(seed):
    random = np.random.default_rng(seed)
    g, x = random.integers(0, 2, 4000), random.normal(size=4000)
    return pd.DataFrame({"g": g, "x": x, "y": (x + random.normal(0, 0.5, 4000) > 0) * 1})


@cache
def lenient_to_one_group():
    model = nn.Sequential(linear([[2.0, 2.0]]))
    return Audit(model, people(0), protected="g", favorable=1, label="y", train=people(1))


@pytest.mark.parametrize(
    ("metric", "method"),
    [
        *(
            (name, one)
            for name in ("predictive_parity", "error_gap")
            for one in aiming_at(METRICS[name])
            if one != "neuron-repair"  # the model has no neurons
        ),
        ("false_positive_gap", "exponentiated-gradient"),
        ("false_positive_gap", "group-thresholds"),
    ],
)
def test_it_closes_the_gap_that_it_is_asked_for(metric, method):
    audit = lenient_to_one_group()
    trial = audit.trial(metric=metric, methods=[method], allow=["protected", "random"])
    assert trial.best == method
    assert trial.table["gap"].item() < trial.before["gap"] / 3


@pytest.mark.parametrize("method", ["prejudice-remover", "group-thresholds"])
def test_equal_precision_is_not_parity(method):
    audit = network_audit(data=applicants(20_000, seed=1))  # the labels themselves favour one group
    aimed, parity = (audit.mitigate(method, "sex", metric=m) for m in ("predictive_parity", "spd"))
    assert aimed.measure("predictive_parity", "sex").value < 0.06  # from over 0.15
    assert parity.measure("predictive_parity", "sex").value > 0.15


def test_the_lowest_groups_accuracy_is_raised():
    trial = lenient_to_one_group().trial(metric="group_accuracy")
    assert list(trial.candidates) == ["drop-features", "constrained-training", "group-thresholds"]
    assert trial.table.loc[trial.best, "gap"] < trial.before["gap"] - 0.1
    assert "cannot aim at group_accuracy" in trial.table.loc["reweighing", "reason"]


@pytest.mark.parametrize("metric", ["ref", "vef", "overall_score"])
def test_only_cfa_aims_at_explanations(metric):
    for method in METHODS.keys() - {"cfa"}:
        with pytest.raises(FairgateError, match=rf"cannot aim at {metric}.*can: 'cfa'"):
            lenient_to_one_group().mitigate(method, metric=metric)


def test_the_reduction_chooses_its_result_by_cds():
    audit = pipeline_audit()
    aimed, parity = (
        audit.mitigate("exponentiated-gradient", "sex", metric=m) for m in ("cds", "spd")
    )
    assert aimed.cds("sex").value < parity.cds("sex").value


@pytest.mark.parametrize(
    "metric", [one for one in METRICS.values() if one.profiled], ids=lambda m: m.name
)
def test_a_profile_lists_only_methods_that_can_aim_at_its_metric(metric):
    methods = lenient_to_one_group().profile(metric=metric.name).methods
    assert methods
    assert all(METHODS[method].can_aim_at(metric) for method in methods)
