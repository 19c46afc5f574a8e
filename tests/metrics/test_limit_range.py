"""A limit outside a metric's range checks nothing, so it is an error."""

import math
import operator
from dataclasses import replace

import numpy as np
import pytest

from pytest_fairgate import FairgateError
from pytest_fairgate.gate.limits import plan_checks
from tests.helpers import recorded

AUDIT = recorded("aabb", [0, 1, 1, 1])


@pytest.mark.parametrize("compare", [operator.le, operator.lt, operator.gt, operator.ge])
@pytest.mark.parametrize("limit", [10, 10.0, np.int64(10), -0.5, 1000])
def test_it_is_an_error_that_suggests_a_fraction(compare, limit):
    for pair in [(AUDIT.spd(), limit), (limit, AUDIT.impact_ratio())]:
        with pytest.raises(FairgateError, match=r"from 0 to 1, such as 0\.1 for 10%"):
            compare(*pair)


def test_a_marker_suggests_the_fraction_that_was_meant():
    with pytest.raises(FairgateError, match=r"such as 0\.8 for 80%, not 80"):
        plan_checks({"min_impact_ratio": 80}, ["sex"])


def test_the_ends_of_the_range_are_limits():
    assert 0 <= AUDIT.spd() <= 1
    assert plan_checks({"min_overall_score": -0.5}, ["sex"])[0].limit == -0.5


def test_a_metric_without_an_upper_bound_takes_any_limit_from_0_up():
    spd = AUDIT.spd()
    unbounded = replace(spd, metric=replace(spd.metric, bounds=(0, math.inf)))
    assert unbounded <= 1000
    with pytest.raises(FairgateError, match="from 0 up"):
        operator.le(unbounded, -1)
