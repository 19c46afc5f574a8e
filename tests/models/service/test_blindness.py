"""A service that looks fair only because it never sees the protected value."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import FairgateError, Service
from tests.models.service.screening import audit_of


def people(size, seed=1):
    chance = np.random.default_rng(seed)
    return pd.DataFrame({"sex": chance.choice(["Female", "Male"], size), "a": chance.random(size)})


def favouring(spelling):
    return lambda row: "yes" if row["a"] + 0.25 * (row["sex"] == spelling) > 0.6 else "no"


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize("size", [60, 120, 200])
def test_another_letter_case_is_found(size, repeats):
    service = Service(favouring("male"), repeats=repeats)
    with pytest.raises(FairgateError, match=r"blind to 'sex'.*'Male'.*'male'"):
        audit_of(service, people(size)).cds()
    assert service.calls <= 1.2 * 2 * size * repeats


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_fair_model_that_turns_down_unknown_values_passes_within_the_budget(tmp_path, repeats):
    def strict(row):
        return "yes" if row["sex"] in ("Female", "Male") and row["a"] > 0.5 else "no"

    for most in (1.2 * 2 * 200 * repeats, 0):
        service = Service(strict, tmp_path, repeats=repeats)
        assert audit_of(service, people(200)).cds().value == 0
        assert service.calls <= most


@pytest.mark.parametrize(
    ("size", "noise", "expected"), [(20, 0, ["cut short"]), (400, 0, []), (60, 1, ["skipped"])]
)
def test_a_check_that_is_not_whole_leaves_a_note(size, noise, expected):
    def fair(row):
        return 0.1 + 0.8 * (row["a"] > 0.5) + noise * chance.random() / 100

    chance = np.random.default_rng(0)
    audit = audit_of(Service(fair, repeats=2), people(size), favorable=1, output="probabilities")
    assert audit.cds().value == 0
    notes = " ".join(audit.cds().notes)
    assert [end for end in ("cut short", "skipped") if f" was {end}," in notes] == expected
