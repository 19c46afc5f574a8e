"""Agreement with fairlearn and aif360, and what must change nothing."""

import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score

from pytest_fairgate import Audit, Protected
from pytest_fairgate.data import tables

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import ClassificationMetric


@st.composite
def decisions(draw):
    """Every intersection has both labels, where fairlearn's definitions and ours coincide."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    groups, extra = draw(st.integers(2, 4)), draw(st.integers(0, 60))
    full = pd.MultiIndex.from_product(
        [range(groups), range(2), range(2)], names=["a", "b", "y"]
    ).to_frame(index=False)
    rows = pd.concat(
        [full, full.sample(extra, replace=True, random_state=random)], ignore_index=True
    )
    p = random.random(len(rows)) < random.random(groups)[rows.a]
    p[:2] = True, False
    return rows.assign(p=p * 1, w=random.uniform(0.1, 3, len(rows)))


def audit(rows, **options):
    options = {"protected": ["a", "b"], "label": "y", "favorable": 1, **options}
    return Audit.from_predictions(rows, prediction="p", allow_constant=True, **options)


@given(decisions(), st.booleans(), st.sampled_from([["a"], ["a", "b"]]))
def test_agrees_with_fairlearn(rows, weighted, names):
    ours = audit(rows, weight="w" if weighted else None)
    weights = rows.w if weighted else None
    for measure, theirs in [
        (ours.gds, fairlearn.demographic_parity_difference),
        (ours.impact_ratio, fairlearn.demographic_parity_ratio),
        (ours.equal_opportunity, fairlearn.equal_opportunity_difference),
        (ours.equalized_odds, fairlearn.equalized_odds_difference),
    ]:
        expected = theirs(rows.y, rows.p, sensitive_features=rows[names], sample_weight=weights)
        assert measure(*names).value == pytest.approx(expected, abs=1e-12)
    assert ours.accuracy().value == pytest.approx(
        accuracy_score(rows.y, rows.p, sample_weight=weights)
    )


@given(decisions(), st.integers(0, 1))
def test_agrees_with_aif360(rows, favorable):
    def dataset(column):
        return BinaryLabelDataset(
            df=rows[["a", "w", column]].rename(columns={column: "y"}).assign(a=(rows.a == 0) * 1),
            label_names=["y"],
            protected_attribute_names=["a"],
            instance_weights_name="w",
            favorable_label=favorable,
            unfavorable_label=1 - favorable,
        )

    theirs = ClassificationMetric(dataset("y"), dataset("p"), [{"a": 0}], [{"a": 1}])
    ours = audit(rows, protected=Protected("a", privileged=0), weight="w", favorable=favorable)
    assert ours.spd().value == pytest.approx(abs(theirs.statistical_parity_difference()), abs=1e-12)
    assert ours.equal_opportunity().value == pytest.approx(
        abs(theirs.equal_opportunity_difference()), abs=1e-12
    )
    ratio = theirs.disparate_impact()
    assert ours.impact_ratio().value == pytest.approx(ratio if ratio <= 1 else 1 / ratio, abs=1e-12)


def everything(rows, names=(0, 1, 2, 3)):
    def model(rows):
        return (rows.p.astype(int) + (rows.a == names[1]).astype(int) * rows.b.astype(int)) % 2

    one = Audit(model, rows, protected=["a", "b"], label="y", weight="w", favorable=1)
    measures = [
        one.measure(name) for name in ("gds", "cds", "impact_ratio", "equalized_odds", "accuracy")
    ]
    return [(m.exact, repr(np.round(m.interval, 9))) for m in measures]


@given(decisions(), st.integers(3, 20))
def test_row_order_index_and_batch_size_change_nothing(rows, batch):
    expected = everything(rows)
    with mock.patch.object(tables.Table, "ROWS_PER_CHUNK", batch):
        assert everything(rows.sort_values(["a", "w"]).set_axis([0] * len(rows))) == expected


@given(
    decisions(),
    st.permutations(["NA", "None", "é", "z z"]),
    st.sampled_from([object, "string", "category", "string[pyarrow]"]),
)
def test_renaming_groups_changes_nothing(rows, names, dtype):
    renamed = rows.assign(a=rows.a.map(dict(enumerate(names))).astype(dtype))
    assert everything(renamed, names) == everything(rows)


@given(
    decisions(),
    st.sampled_from(
        [
            bool,
            "boolean",
            "Int64",
            "uint8",
            float,
            "Float32",
            object,
            "category",
            "int64[pyarrow]",
            "bool[pyarrow]",
        ]
    ),
)
def test_column_types_change_nothing(rows, dtype):
    converted = rows.astype(dict.fromkeys(["b", "y", "p"], dtype))
    assert everything(converted) == everything(rows)
    assert audit(converted).equalized_odds().exact == audit(rows).equalized_odds().exact
