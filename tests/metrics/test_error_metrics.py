"""The gaps in false positives, precision and errors, and the lowest group's accuracy."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_score, zero_one_loss

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.gate.limits import plan_checks
from tests.helpers import recorded

NAMES = ["false_positive_gap", "predictive_parity", "error_gap", "group_accuracy"]


@st.composite
def decisions(draw):
    """Every group, the missing one too, has every pair of label and decision."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    classes, groups = draw(st.integers(2, 4)), draw(st.integers(2, 4))
    full = pd.MultiIndex.from_product(
        [[*"abcd"[:groups], None], range(classes), range(classes)], names=["g", "y", "p"]
    ).to_frame(index=False)
    extra = full.sample(draw(st.integers(0, 60)), replace=True, random_state=random)
    if draw(st.booleans()):
        extra["y"] = extra["y"].mask(random.random(len(extra)) < 0.2)
    rows = pd.concat([full, extra], ignore_index=True)
    return rows.assign(w=random.uniform(0.1, 3, len(rows))), [0, 1][: 1 + (classes == 4)]


@given(decisions(), st.booleans())
def test_agrees_with_fairlearn_and_scikit_learn(drawn, weighted):
    rows, favorable = drawn
    missing = "drop" if rows.y.hasnans else "group"
    options = {"weight": "w" if weighted else None, "favorable": favorable, "missing": missing}
    audit = Audit.from_predictions(rows, prediction="p", protected="g", label="y", **options)
    rows = rows.dropna() if rows.y.hasnans else rows.fillna({"g": "none"})

    def by_group(score, y, p):
        weights = {"sample_weight": rows.w} if weighted else None
        return MetricFrame(
            metrics=score, y_true=y, y_pred=p, sensitive_features=rows.g, sample_params=weights
        )

    sides = rows.y.isin(favorable) * 1, rows.p.isin(favorable) * 1
    expected = [
        by_group(false_positive_rate, *sides).difference(),
        by_group(precision_score, *sides).difference(),
        by_group(zero_one_loss, rows.y, rows.p).difference(),
        by_group(accuracy_score, rows.y, rows.p).group_min(),
    ]
    assert [audit.measure(name).value for name in NAMES] == pytest.approx(expected, abs=1e-12)


def test_by_hand():
    audit = recorded("aaaabbbb", [1, 1, 1, 0, 1, 0, 0, 0], y=[1, 1, 0, 0, 1, 0, 0, 0])
    assert [str(audit.measure(name).exact) for name in NAMES] == ["1/2", "1/3", "1/4", "3/4"]
    precision = audit.measure("predictive_parity").groups
    assert precision[["count", "rows"]].to_numpy().tolist() == [[2, 3], [1, 1]]


def test_a_group_that_is_never_favoured_has_no_precision():
    parity = recorded("aabb", [1, 0, 0, 0], y=[1, 0, 1, 0]).measure("predictive_parity")
    assert math.isnan(parity.value)
    assert "no row of 'b' has a favourable decision" in parity.reason


@pytest.mark.parametrize("name", NAMES)
def test_each_needs_labels_and_two_groups(name):
    with pytest.raises(FairgateError, match="has no label"):
        recorded("aabb", [1, 0, 1, 0]).measure(name)
    with pytest.raises(FairgateError, match="missing in 1 row"):
        recorded("aabb", [1, 0, 1, 0], y=[1, 0, 1, None]).measure(name)
    assert "only one group" in recorded("aa", [1, 0], y=[1, 0]).measure(name).reason


def test_each_is_a_limit_on_each_attribute():
    limits = {f"max_{name}": 0.1 for name in NAMES[:3]} | {"min_group_accuracy": {"age": 0.8}}
    checks = plan_checks(limits, ["sex", "age"])
    assert [f"{one.name} {one.operator}" for one in checks[-3:]] == [
        "max_error_gap-sex <=",
        "max_error_gap-age <=",
        "min_group_accuracy-age >=",
    ]
    assert len(checks) == 7


@pytest.mark.parametrize(("groups", "rows", "weighted"), [(2, 60, False), (5, 100, True)])
def test_intervals_cover_a_true_gap_of_0(groups, rows, weighted):
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        y = random.random(groups * rows) < 0.4
        p = y ^ (random.random(len(y)) < 0.2)
        w = random.uniform(0.2, 2, len(y)) if weighted else None
        audit = recorded(np.arange(len(y)) % groups, p * 1, y=y * 1, w=w)
        ends = np.array([audit.measure(name).interval for name in NAMES])
        covered.append((ends[:, 0] <= [0, 0, 0, 0.8]) & (ends[:, 1] >= [0, 0, 0, 0.8]))
    assert np.mean(covered, axis=0).min() >= 0.94


def test_the_catalogues_import_nothing_heavy():
    code = (
        "import sys, pytest_fairgate.gate.limits, pytest_fairgate.causal.method_catalog;"
        "assert not {'numpy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
