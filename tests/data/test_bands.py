"""Bands are the same however their numbers are stored."""

import pandas as pd
import pyarrow as pa
import pytest

from pytest_fairgate import Audit, Protected

NUMBERS = [0.1, 0.5, float("nan"), None, 0.1, 0.7] * 20


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()])
def test_arrow_floats_keep_their_precision_and_their_gaps(kind):
    column = pd.arrays.ArrowExtensionArray(pa.array(NUMBERS, kind))
    rows = pd.DataFrame({"share": column, "p": [1, 0, 1, 0, 1, 0] * 20})
    protected = Protected("share", cuts=[0.1])
    audit = Audit.from_predictions(rows, prediction="p", protected=protected, favorable=1)
    assert audit.spd().groups["rate"].to_dict() == {"≤0.1": 1, ">0.1": 0, "(missing)": 0.5}
