"""A profile of CDS that tries fewer values of the attribute than the gate does."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Protected
from tests.helpers import audit_of


def test_the_baseline_and_the_interventions_use_the_same_values():
    rows = pd.DataFrame({"age": np.arange(100), "x": [0, 1] * 50})
    audit = audit_of(
        lambda r: ((r.x > 0) & (r.age != 61)) * 1,
        rows,
        protected=Protected("age", cuts=[49]),
        features=["age", "x"],
    )
    assert audit.cds().value == 0.26  # the odd ages to 49, and 61 itself
    profile = audit.profile(metric="cds")
    # Forced to 0, x refuses everyone; forced to 1, it leaves only the row of age 61 to flip.
    assert (profile.baseline, profile.attributes["x"]) == pytest.approx((0.01, 0.005))
