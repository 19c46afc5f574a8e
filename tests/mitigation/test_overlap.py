"""The audit's rows are found in `train`, however that was numbered or resampled."""

import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from tests.mitigation import loans
from tests.mitigation.loans import HOLDOUT, ROLES, TRAIN


def mitigated(train):
    rows, train = (one.assign(number=range(len(one))) for one in (HOLDOUT, train))
    audit = Audit(loans.pipeline(), rows, train=train, **ROLES)
    return audit, audit.mitigate("reweighing", "sex")


@pytest.mark.parametrize("copies", [1, 2])
def test_copies_under_other_row_numbers_are_refused(copies):
    with pytest.raises(FairgateError, match="train holds the audit's own rows"):
        mitigated(pd.concat([TRAIN, HOLDOUT] * copies).sample(frac=1, random_state=0))


def test_other_rows_may_be_oversampled():
    audit, fixed = mitigated(pd.concat([TRAIN, TRAIN]))
    assert fixed.spd("sex") < audit.spd("sex")
