"""A team with boosted trees needs no torch. `tox -e no-torch` runs these where there is none."""

import json
import subprocess
import sys
from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, load_model
from pytest_fairgate.cli import main

pytestmark = pytest.mark.skipif(bool(find_spec("torch")), reason="run by `tox -e no-torch`")

FEATURES = ["male", "skill", "hours"]
ROLES = {"protected": "male", "favorable": 1, "label": "hired"}
KEYS = """
model = "model.pkl"
trusted = true
data = "holdout.csv"
train = "train.csv"
label = "hired"
favorable = 1
protected = ["male"]
"""


def applicants(seed):
    random = np.random.default_rng(seed)
    male, (skill, hours, noise) = random.integers(0, 2, 2000), random.normal(size=(3, 2000))
    hired = skill + male + noise / 2 > 0.5
    return pd.DataFrame({"male": male, "skill": skill, "hours": hours, "hired": hired * 1}).round(3)


TRAIN, HOLDOUT = applicants(0), applicants(1)


def gap(model):
    rates = pd.Series(model.predict(HOLDOUT[FEATURES])).groupby(HOLDOUT["male"]).mean()
    return rates.max() - rates.min()


@pytest.fixture
def model(project):
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1)
    joblib.dump(model.fit(TRAIN[FEATURES], TRAIN["hired"]), project.path / "model.pkl")
    TRAIN.to_csv(project.path / "train.csv", index=False)
    HOLDOUT.to_csv(project.path / "holdout.csv", index=False)
    project.configure("max_spd = 0.1, min_accuracy = 0.7", KEYS)
    return model


def test_pytest_gates_profiles_reports_and_tries_mitigation(project, model):
    result, report = project.report("--fairgate-trial", subprocess=True)
    result.assert_outcomes(passed=1, failed=1)
    failed = next(check for check in report["checks"] if check["status"] == "failed")
    assert failed["value"] == pytest.approx(gap(model))
    assert report["profiles"][failed["profile_id"]]["attributes"].keys() >= {"skill", "hours"}
    candidates = report["trials"][failed["trial_id"]]["candidates"]
    assert {one["category"] for one in candidates if one["gap"] is not None} == {
        "pre-processing",
        "in-processing",
        "post-processing",
    }
    assert "No module named" not in json.dumps(report)
    assert main(["report", "out", "--check", "--output", "again"]) == 1
    assert "<svg" in (project.path / "again/report.html").read_text(encoding="utf-8")


def test_the_command_saves_a_fix_that_passes_the_gate(project, model):
    command = "import sys; from pytest_fairgate.cli import main; sys.exit(main())"
    subprocess.run([sys.executable, "-c", command, "trial", "--save", "fair.pkl"], check=True)
    assert gap(load_model("fair.pkl", trusted=True)) <= 0.1 < gap(model)
    project.configure("max_spd = 0.1, min_accuracy = 0.7", KEYS.replace("model.pkl", "fair.pkl"))
    project.run(subprocess=True).assert_outcomes(passed=2)


def test_a_method_for_networks_is_refused_for_what_it_needs(model):
    with pytest.raises(FairgateError, match="network"):
        Audit(model, HOLDOUT, train=TRAIN, **ROLES).mitigate("adversarial-debiasing")
