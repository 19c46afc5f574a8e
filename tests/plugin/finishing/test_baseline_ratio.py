"""A ratio to a reference group that falls towards 1 has not got worse."""

from fractions import Fraction

import pandas as pd
import pytest

from pytest_fairgate import Audit, Protected
from pytest_fairgate.gate.baseline import Baseline, entry_for


def ratio(favored):
    rows = pd.DataFrame(
        {"race": list("WWBB"), "p": [1, 0] * 2, "n": [50, 50, favored, 100 - favored]}
    )
    race = Protected("race", reference="W")
    audit = Audit.from_predictions(rows, prediction="p", favorable=1, count="n", protected=race)
    return audit.impact_ratio()


@pytest.mark.parametrize(("favored", "worsening"), [(50, 0), (45, Fraction(1, 10))])
def test_only_the_fall_below_one_counts(tmp_path, favored, worsening):
    path = tmp_path / "baseline.json"
    Baseline(path).write([entry_for("loans", ratio(65))])
    assert Baseline(path).change("loans", ratio(favored)).worsening == worsening
