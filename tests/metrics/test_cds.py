import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from pytest_fairgate import FairgateError, Protected
from tests.helpers import audit_of, linear, recorded


@given(st.integers(0, 2**16), st.booleans())
def test_cds_matches_a_loop_over_rows(seed, pooled):
    random = np.random.default_rng(seed)
    table = random.integers(0, 2, (3, 4, 5))
    rows = pd.DataFrame(
        {"a": np.arange(24) % 3, "b": np.arange(24) % 4, "x": random.integers(0, 5, 24)}
    )
    protected = ["a", Protected("b", privileged=[0, 1] if pooled else None)]
    audit = audit_of(lambda r: table[r.a, r.b, r.x], rows, protected=protected, allow_constant=True)

    def changes(a, b, x, moving):
        others = [v for v in range(4) if v == b or not pooled or (v < 2) != (b < 2)]
        options = itertools.product(
            range(3) if "a" in moving else [a], others if "b" in moving else [b]
        )
        return any(table[new_a, new_b, x] != table[a, b, x] for new_a, new_b in options)

    for moving in ("a", "b", "ab"):
        expected = np.mean([changes(*row, moving) for row in rows.to_numpy()])
        assert audit.cds(*moving).value == pytest.approx(expected)


def test_a_change_between_two_unfavourable_classes_counts():
    rows = pd.DataFrame({"g": [0, 1, 0, 1], "x": [0, 0, 1, 1]})
    assert audit_of(lambda r: np.where(r.x, 2, r.g), rows, favorable=2).cds().value == 0.5


def test_cuts_try_every_observed_value_of_the_other_bands():
    seen = set()

    def model(rows):
        seen.update(rows.age[rows.id == 0])
        return (rows.age > 30) * 1

    rows = pd.DataFrame({"age": [20, *range(31, 46)], "id": range(16)})
    assert audit_of(model, rows, protected=Protected("age", cuts=[30])).cds().value == 1
    assert seen == {20, *range(31, 46)}


def test_a_missing_value_is_never_a_target():
    rows = pd.DataFrame({"g": ["a", "b", None, "a"], "x": [0, 0, 0, 1]})

    def model(rows):
        return (rows.g.isna() | (rows.x > 0)) * 1

    assert audit_of(model, rows).cds().value == 0.25
    dropped = audit_of(model, rows, missing="drop").cds()
    assert (dropped.value, dropped.notes) == (0, ("1 row left out: g is missing",))


def test_a_one_hot_block_switches_as_a_whole():
    rows = pd.DataFrame(np.eye(3, dtype=int)[[0, 1, 2, 0]], columns=list("abc")).assign(
        x=[0, 0, 0, 1]
    )

    def model(rows):
        assert (rows[list("abc")].sum(axis=1) == 1).all()
        return rows.c | rows.x

    assert (
        audit_of(model, rows, protected=Protected("race", one_hot=list("abc"))).cds().value == 0.75
    )


COPIED = pd.DataFrame({"sex": list("FFMM"), "sex_Male": [0, 0, 1, 1], "x": [0, 1, 0, 1]})


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (linear([[1, 0]], [-0.5]), {"features": ["sex_Male", "x"]}),
        (linear([[1, 0]], [-0.5]), {"transform": lambda rows: rows[["sex_Male", "x"]]}),
        (lambda rows: rows.sex_Male, {}),
        (lambda rows: rows.sex_Male | (rows.x & (rows.sex == "M")), {}),
        (linear([[1]], [-0.5]), {"features": ["sex", "x"], "transform": lambda rows: rows[["x"]]}),
    ],
)
def test_an_attribute_that_may_be_read_under_another_name(model, options):
    measure = audit_of(model, COPIED, protected="sex", **options).cds()
    assert math.isnan(measure.value)
    assert "transform" in measure.reason
    assert "one_hot" in measure.reason
    assert not measure <= 1


@pytest.mark.parametrize(
    ("copy", "model", "transform"),
    [
        ([np.nan, np.nan, 1], lambda rows: rows.race_code.notna(), None),
        ([0, 1, 2], lambda x: x > 0, lambda rows: (rows.race_code == 2) * rows.x + (rows.y > 0)),
    ],
)
def test_copies_that_are_harder_to_see(copy, model, transform):
    rows = pd.DataFrame({"race": list("abc"), "race_code": copy, "x": [1, 0, 0], "y": [0, 1, 0]})
    assert "restates" in audit_of(model, rows, protected="race", transform=transform).cds().reason


def test_a_copy_that_the_transform_derives_afresh_is_fine():
    def transform(rows):
        return rows.assign(sex_Male=rows.sex == "M")[["sex_Male", "x"]]

    assert (
        audit_of(linear([[1, 0]], [-0.5]), COPIED, protected="sex", transform=transform).cds() == 1
    )


def test_a_model_that_sees_the_attribute_and_ignores_it_scores_0():
    rows = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0, 0, 1, 1]})
    assert "in features" in audit_of(linear([[0, 1]], [-0.5]), rows).cds().reason
    audit = audit_of(linear([[0, 1]], [-0.5]), rows, features=["g", "x"])
    assert audit.cds() <= 0
    assert audit.spd() == 1


def test_recorded_decisions_have_no_cds():
    measure = recorded("aabb", [0, 1, 1, 1]).cds()
    assert math.isnan(measure.value)
    assert "no model" in measure.reason


class Noisy(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x.repeat(1, 20), 0.5).sum(dim=1, keepdim=True) - 20.5


@pytest.mark.parametrize(
    ("model", "transform"),
    [
        (linear([[1, 1]]), lambda rows: (rows - rows.mean()) / rows.std()),
        (linear([[1, 1]]), lambda rows: rows - rows.mean()),
        (linear([[1, 1]], [-0.5]), lambda rows: rows.assign(g=rows.g.astype("category").cat.codes)),
        (linear([[1, 1, -1]]), lambda rows: pd.get_dummies(rows, columns=["g"])),
        (lambda rows: (rows.g > rows.g.mean()) * 1, None),
    ],
)
def test_what_depends_on_the_batch_is_refused(model, transform):
    rows = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0.0, 1, 0, 1]})
    with pytest.raises(FairgateError, match="A row is treated differently"):
        audit_of(model, rows, transform=transform).cds()


def test_noise_is_never_reported_as_cds():
    rows = pd.DataFrame({"g": [0, 1] * 20, "x": [0.0, 0, 1, 1] * 10})
    measure = audit_of(Noisy(), rows).cds()
    assert math.isnan(measure.value)
    assert "random" in measure.reason


def test_a_transform_may_look_rows_up_by_index_and_edit_its_argument():
    rows = pd.DataFrame({"g": [0, 0, 1, 1]}, index=[7, 5, 3, 1])
    extra = pd.DataFrame({"x": [0, 1, 1, 1]}, index=[1, 3, 5, 7])

    def transform(rows):
        rows["g"] *= 2
        return rows.join(extra)

    assert audit_of(linear([[1, 1]], [-2.5]), rows, transform=transform).cds() == 0.75
    assert rows.g.tolist() == [0, 0, 1, 1]


def test_each_counterfactual_runs_once_for_all_gates():
    sizes = []

    def model(rows):
        sizes.append(len(rows))
        return rows.a

    rows = pd.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0, 1] * 10})
    rows = pd.concat([rows] * 10, ignore_index=True)
    audit = audit_of(model, rows, protected=["a", "b"], features=["a", "b"])
    assert [audit.cds(*names).value for names in ("a", "b", "ab", "ba")] == [1, 0, 1, 1]
    assert sizes.count(200) == 4


def test_too_many_counterfactuals_are_refused():
    rows = pd.DataFrame({"a": range(100), "b": range(100)})
    with pytest.raises(FairgateError, match="9,999 counterfactuals per row"):
        audit_of(lambda r: r.a % 2, rows, protected=["a", "b"]).cds()
