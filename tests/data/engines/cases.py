"""Seeded tables of decisions, and all that an audit of one says."""

import numpy as np
import pyarrow as pa
import pytest

from pytest_fairgate import Audit, FairgateError, Protected

RATES = (
    "spd gds impact_ratio equal_opportunity equalized_odds false_positive_gap predictive_parity "
    "error_gap group_accuracy accuracy cds"
).split()
BLOCK = ["north", "south"]


def decisions(seed, size=1_500, *, gaps=False):
    """With `gaps`, some values are null and some are NaN."""
    rng = np.random.default_rng(seed)

    def holed(values):
        if not gaps:
            return pa.array(values)
        if values.dtype.kind == "f":
            values = np.where(rng.random(size) < 0.02, values.dtype.type("nan"), values)
        return pa.array(values, mask=rng.random(size) < 0.02)

    sex, region = rng.choice(["F", "M"], size), rng.integers(3, size=size)
    label = rng.integers(2, size=size)
    score = (0.3 * label + 0.1 * (sex == "M") + 0.6 * rng.random(size)).round(1)
    return pa.table(
        {
            "id": np.arange(size),
            "sex": holed(sex),
            "race": holed(rng.choice(["a", "b", "c", "d"], size, p=[0.5, 0.3, 0.19, 0.01])),
            "age": holed(rng.integers(18, 70, size)),
            "ratio": holed(rng.random(size).round(1).astype(np.float32)),
            "veteran": pa.array(rng.random(size) < 0.3),
            "north": holed((region == 0).astype(float)),
            "south": holed((region == 1).astype(int)),
            "product": holed(rng.choice(["car", "home"], size)),
            "y": holed(label.astype(float)),
            "p": (score >= 0.5).astype(int),
            "word": np.where(score >= 0.5, "yes", np.where(score >= 0.3, "maybe", "no")),
            "score": score,
            "score32": score.astype(np.float32),
            "w": rng.lognormal(size=size) * (rng.random(size) > 0.05),
            "tenths": rng.integers(30, size=size) / 10,
            "n": rng.integers(4, size=size),
        }
    )


def options_for(seed):
    """Any mix of the options that counts can honour."""
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    other = one_of(
        "race",
        "veteran",
        Protected("race", privileged="a"),
        Protected("age", cuts=[30, 50]),
        Protected("ratio", cuts=[0.1, 0.7], privileged="≤0.1"),
        Protected("region", one_hot=BLOCK),
        Protected("race", reference="b"),
    )
    options = {"protected": ["sex", other], "favorable": 1, "label": one_of("y", "y", "y", None)}
    options |= one_of(
        {"prediction": "p"},
        {"prediction": "word", "favorable": ["yes", "maybe"], "label": None},
        {"prediction": "word", "favorable": "yes", "label": None, "per_class": True},
        {"score": "score", "threshold": 0.5},
        {"score": "score32", "threshold": [0.7, 0.3, 0.5]},
        {"score": "score", "threshold": [0.4, 0.6], "favorable": 0},
    )
    options |= one_of({}, {"within": "product"}, {"adjust_for": "product"})
    return options | {
        "weight": one_of(None, "w", "tenths"),
        "count": one_of(None, None, "n"),
        "missing": one_of("group", "drop"),
        "min_group_size": one_of(0, 30, 0.03),
    }


def audit_of(table, **options):
    usual = {"protected": "sex", "favorable": 1} | (
        {} if "score" in options else {"prediction": "p"}
    )
    return Audit.from_predictions(table, **usual | options)


def said(job):
    """What `job` gives, or the words of its error."""
    try:
        return job()
    except FairgateError as error:
        return str(error)


def assert_alike(found, expected):
    if isinstance(expected, str) or isinstance(found, str):
        assert found == expected
        return
    assert (found.reason, found.notes) == (expected.reason, expected.notes)
    assert found.slice == expected.slice
    for figures in (lambda m: [m.figure, *m.interval, m.favorable_rate], _groups):
        assert figures(found) == pytest.approx(figures(expected), rel=1e-8, abs=1e-9, nan_ok=True)
    assert list(found.groups.index) == list(expected.groups.index)
    assert list(found.groups) == list(expected.groups)


def _groups(measure):
    return measure.groups.to_numpy(dtype=float).ravel().tolist()
