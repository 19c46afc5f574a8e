"""Counts shown beside a rate agree with it."""

import numpy as np
import pytest

from tests.helpers import recorded


@pytest.mark.parametrize("metric", ["spd", "equal_opportunity", "predictive_parity", "accuracy"])
def test_with_weights_count_over_rows_is_the_rate(metric):
    random = np.random.default_rng(0)
    p, y = random.integers(0, 2, (2, 60))
    audit, plain = recorded("abc" * 20, p, y, random.random(60)), recorded("abc" * 20, p, y)
    groups = audit.measure(metric).groups
    np.testing.assert_allclose(groups["count"] / groups["rows"], groups.iloc[:, 0], atol=1e-6)
    assert groups["rows"].equals(plain.measure(metric).groups["rows"])


def test_a_groups_weight_is_given_only_where_there_are_weights():
    groups = recorded("aab", [1, 0, 1], w=[3, 1, 2]).spd().groups
    assert groups[["count", "rows", "weight"]].to_numpy().tolist() == [[1.5, 2, 4], [1, 1, 2]]
    plain = recorded("aab", [1, 0, 1]).spd().groups
    assert list(plain) == ["rate", "low", "high", "count", "rows", "ratio", "p_value"]
    assert plain["count"].dtype.kind == "i"


def test_a_left_out_groups_rate_is_weighted():
    def note(*weights):
        audit = recorded("aaabbbcc", [1, 0] * 4, w=[1] * 6 + [*weights], min_group_size=3)
        return audit.spd().notes[0]

    assert note(9, 1).endswith("(90.0% favourable)")
    assert note(0, 0).endswith("min_group_size=3")
