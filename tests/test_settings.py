"""One description of an audit's options, and what is drawn from it."""

import inspect
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.gate.baseline import Baseline, entry_for
from pytest_fairgate.settings import OPTIONS, Settings
from pytest_fairgate.validation import fields_of

ROWS = pd.DataFrame(
    {
        "sex": list("FFFFMMMM"),
        "x": [0.1, 0.2, 0.3, 0.9, 0.4, 0.7, 0.8, 0.9],
        "y": [0, 0, 1, 1, 0, 1, 1, 1],
        "w": [7731, 1, 1, 1, 1, 1, 1, 1],
    }
)


def audit(**options):
    usual = {"protected": "sex", "favorable": 1, "features": ["x"], "output": "probabilities"}
    return Audit(lambda rows: rows["x"], ROWS, **usual | options)


@pytest.mark.parametrize(
    ("constructor", "kind"), [(Audit, "model"), (Audit.from_predictions, "recorded")]
)
def test_the_arguments_are_the_settings_with_their_defaults(constructor, kind):
    arguments = inspect.signature(constructor).parameters.values()
    assert {one.name: one.default for one in arguments if one.kind is one.KEYWORD_ONLY} == {
        name: inspect.Parameter.empty if field.required else field.default
        for name, field in fields_of(Settings).items()
        if OPTIONS[name].only_for in (None, kind)
    }


def test_settings_are_frozen():
    with pytest.raises(AttributeError):
        audit().settings.threshold = 0.2


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("favorable", np.int64(1), (1,)),
        ("favorable", {1}, (1,)),
        ("features", pd.Index(["x"]), ("x",)),
        ("features", "x", ("x",)),
        ("classes", np.array([0, 1]), (0, 1)),
        ("classes", range(2), (0, 1)),
        ("threshold", np.float32(0.25), 0.25),
        ("threshold", Fraction(1, 4), 0.25),
        ("min_group_size", np.uint8(3), 3),
        ("missing", np.str_("drop"), "drop"),
        ("allow_constant", np.True_, True),
        ("top_ratio", np.float32(0.2), 0.2),
        ("top_ratio", Fraction(1, 3), 1 / 3),
    ],
)
def test_python_callers_may_give_other_types(name, given, expected):
    value = getattr(audit(**{name: given}).settings, name)
    assert (value, type(value)) == (expected, type(expected))


def test_columns_may_be_numbered():
    rows = ROWS.set_axis(range(4), axis=1)
    made = Audit.from_predictions(rows, score=1, threshold=0.5, protected=0, favorable=1, label=2)
    assert made.accuracy().value == 7 / 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"favorable": None}, "favorable must be the class that is good"),
        ({"favorable": []}, "favorable must be the class .* not an empty list"),
        ({"decide": "proven"}, "Did you mean 'proven-fair'"),
        ({"fit": "train"}, "fit must be a function"),
        ({"weight": ROWS["w"]}, "weight must be the name of a column, not a value of type Series"),
        ({"label": list(ROWS["w"])}, "label must be the name of a column, not a list"),
        ({"threshold": ROWS["w"]}, "threshold must be a number"),
    ],
)
def test_a_wrong_argument_is_named_without_its_rows(options, message):
    with pytest.raises(FairgateError, match=message) as caught:
        audit(**options)
    assert "7731" not in str(caught.value)


def test_what_a_report_lists():
    made = audit(protected=[Protected("x", cuts=[0.5]), "sex"], missing="drop", explainer=len)
    assert made.settings.reported() == {
        "per_class": "false",
        "missing": "drop",
        "min_group_size": "0",
        "decide": "estimate",
        "allow_constant": "false",
        "explainer": "len",
        "top_k": "1",
        "top_ratio": "0.2",
        "cuts of x": "0.5",
    }


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ({"favorable": 0}, ["favorable"]),
        ({"threshold": 0.35}, ["threshold"]),
        ({"missing": "drop"}, ["missing"]),
        ({"min_group_size": 2}, ["min_group_size"]),
        ({"weight": "w", "label": "y"}, ["label", "weight"]),
        ({"favorable": [np.int64(1)], "missing": "group"}, []),
        ({"decide": "proven-fair", "allow_constant": True, "top_k": 2, "train": ROWS}, []),
    ],
)
def test_the_baseline_points_out_a_changed_setting(tmp_path, options, changed):
    plain, other = audit().spd(), audit(**options).spd()
    for before, after in [(plain, other), (other, plain)]:
        Baseline(tmp_path / "baseline.json").write([entry_for("a", before)])
        assert Baseline(tmp_path / "baseline.json").change("a", after).changed == changed


@pytest.mark.parametrize(("top_ratio", "changed"), [(0.5, []), (0.25, ["explainer"])])
def test_an_entry_that_the_first_release_wrote_for_numpy_numbers(tmp_path, top_ratio, changed):
    measure = audit(top_k=np.int64(1), top_ratio=np.float64(top_ratio)).vef()
    baseline = tmp_path / "baseline.json"
    Baseline(baseline).write([entry_for("a", measure) | {"digests": {"explainer": "4edfa7f8414f"}}])
    assert Baseline(baseline).change("a", measure).changed == changed
