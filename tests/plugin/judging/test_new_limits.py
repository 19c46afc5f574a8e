"""The limits on scores, ranks and segments, in markers."""

import pytest

SCORES = """
import numpy as np, pandas as pd, pytest

@pytest.fixture
def fairgate_model():
    return lambda rows: rows["skill"] * np.where(rows["sex"] == "F", 0.5, 1)

@pytest.fixture
def fairgate_data():
    skill = np.tile(np.linspace(0.01, 0.99, 200), 2)
    label = (skill > 0.5) != (np.arange(400) % 10 == 0)
    return pd.DataFrame({"sex": ["F"] * 200 + ["M"] * 200, "skill": skill, "y": label * 1})
"""
KEYS = 'protected = ["sex"]\nfavorable = 1\nlabel = "y"\nthreshold = 0.4\noutput = "probabilities"'
# A limit that the model meets, and one that it misses.
LIMITS = {
    "max_smd": (1.5, 0.5),
    "max_ks": (0.6, 0.4),
    "max_calibration_gap": (0.3, 0.2),
    "min_group_auc": (0.8, 0.99),
    "min_exposure_ratio": (0.5, 0.95),
    "max_segment_gap": (0.99, 0.2),
}


def test_each_passes_and_fails(project):
    project.configure("", KEYS)
    project.write("conftest.py", SCORES)
    project.tests(
        "".join(
            f"@pytest.mark.fairgate({key}={limit})\ndef test_{key}_{at}(fairgate): pass\n"
            for key, limits in LIMITS.items()
            for at, limit in enumerate(limits)
        )
    )
    result, report = project.report()
    result.assert_outcomes(passed=6, failed=6)
    found = {(one["metric"], one["limit"]): one for one in report["checks"]}
    for key, (met, missed) in LIMITS.items():
        assert found[key[4:], met]["status"] == "passed"
        assert (found[key[4:], missed]["status"], found[key[4:], missed]["reason"]) == (
            "failed",
            None,
        )
    assert found["calibration_gap", 0.2]["value"] == pytest.approx(0.25)
