"""The public calls of `Audit`."""

import traceback

import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.metrics.catalog import METRICS

ROWS = pd.DataFrame({"sex": list("FFMM"), "x": [0, 1, 1, 1], "y": [0, 1, 0, 1]})


def audit(model=lambda rows: rows["x"]):
    return Audit(model, ROWS, protected="sex", favorable=1, label="y", train=ROWS)


def broken(rows):
    return rows["absent"]


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_is_a_method(metric):
    scored = Audit(
        lambda rows: rows["x"],
        ROWS,
        protected="sex",
        favorable=1,
        label="y",
        output="probabilities",
    )
    assert getattr(scored, metric)().metric.name == metric


@pytest.mark.parametrize(
    ("attribute", "message"),
    [("sex", r"use group_accuracy\('sex'\)"), ("sx", "Unknown protected attribute 'sx'")],
)
def test_accuracy_does_not_ignore_an_attribute(attribute, message):
    with pytest.raises(FairgateError, match=message):
        audit().measure("accuracy", attribute)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Audit(broken, ROWS, protected="absent", favorable=1),
        lambda: Audit.from_predictions(ROWS, prediction="absent", protected="sex", favorable=1),
        lambda: audit(broken).spd(),
        lambda: audit(broken).measure("gds"),
        lambda: audit(broken).profile(),
        lambda: audit(broken).predict(ROWS),
        lambda: audit(broken).mitigate("reweighing"),
        lambda: audit(broken).trial(),
    ],
)
def test_an_error_has_no_frame_whose_rows_pytest_would_print(call):
    with pytest.raises(FairgateError) as caught:
        call()
    frames = [frame.name for frame in traceback.extract_tb(caught.tb)]
    assert frames[1:] == ["<lambda>", "guarded"]
    assert caught.value.__cause__ is None
