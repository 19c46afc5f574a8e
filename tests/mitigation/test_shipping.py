"""A mitigated model decides each row by itself, and can be saved, loaded and gated."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import kstest
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import Audit, FairgateError, load_model
from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.data.row_hash import coins
from tests.mitigation import loans
from tests.mitigation.loans import CLASSES, HOLDOUT, ROLES, TRAIN, network_audit, network_trial

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_a_row_gets_one_decision_in_any_batch_and_any_types(method):
    model = network_trial().candidates[method].model
    together = model.predict(HOLDOUT)
    assert [model.predict(HOLDOUT.iloc[[at]])[0] for at in range(12)] == together[:12].tolist()
    types = {"sex": "category", "region": object, "age": float, "income": "float32"}
    other = HOLDOUT.astype(types).iloc[::-1, ::-1].drop(columns="loan").set_axis([7] * len(HOLDOUT))
    assert (model.predict(other)[::-1] == together).all()
    assert (model.classes_[model.predict_proba(HOLDOUT).argmax(axis=1)] == together).all()


@every_method
def test_saved_and_loaded_it_is_gated_with_no_further_arguments(method, tmp_path):
    mitigated = network_trial().candidates[method]
    mitigated.model.save(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    for more in ({}, {"classes": CLASSES}):
        audit = Audit(loaded, HOLDOUT, **ROLES, **more)
        assert audit.spd("sex") == mitigated.spd("sex")
        assert audit.accuracy() == mitigated.accuracy()
    assert loaded.needs_protected == mitigated.model.needs_protected
    assert loaded.classes_.tolist() == CLASSES
    assert loaded.feature_names_in_.tolist() == loans.FEATURES


@pytest.mark.parametrize("method", ["adversarial-debiasing", "equalized-odds", "meta-fair"])
def test_the_seed_fixes_the_model_whatever_rows_are_audited(method):
    first = network_trial().candidates[method].predict(HOLDOUT)
    audit = network_audit(data=HOLDOUT.iloc[:200])
    assert (audit.mitigate(method, "sex").predict(HOLDOUT) == first).all()
    assert (audit.mitigate(method, "sex", seed=1).predict(HOLDOUT) != first).any()


def test_the_coin_is_even_and_blind_to_protected_columns():
    whole_numbers = pd.DataFrame({"a": np.arange(5000) % 70, "b": np.arange(5000) // 70})
    assert kstest(coins(whole_numbers, 0), "uniform").pvalue > 0.01
    coin = network_trial().candidates["equalized-odds"].model.decider._coin
    assert (coin(HOLDOUT) == coin(HOLDOUT.assign(sex="F", region="east", loan="?"))).all()
    assert (coin(HOLDOUT) != coin(HOLDOUT.assign(age=HOLDOUT["age"] + 1))).all()


@pytest.mark.parametrize("dtype", ["Int64", "float32", object, "category"])
def test_the_coin_reads_gaps_alike_in_every_type(dtype):
    rows = pd.DataFrame({"a": [1.0, np.nan, 0.0]})
    assert (coins(rows.astype(dtype), 0) == coins(rows, 0)).all()


@pytest.mark.parametrize("method", ["reweighing", "disparate-impact-remover", "prejudice-remover"])
def test_a_retrained_network_still_has_neurons(method):
    mitigated = network_trial().candidates[method]
    profile = mitigated.profile("sex", steps=2)
    assert len(profile.neurons) == 12
    assert profile.baseline == pytest.approx(mitigated.spd("sex").value)


def test_the_new_audit_keeps_the_options_and_can_be_mitigated_again():
    audit = network_audit(name="loan", decide="proven-fair", min_group_size=5)
    once = audit.mitigate("reweighing", "sex")
    assert (once.name, once.decide, once.dataset.min_group_size) == ("loan", "proven-fair", 5)
    assert (once.protected, once.train is TRAIN) == (["sex", "region"], True)
    assert once.mitigate("prejudice-remover", "sex").spd("sex").value < 0.05
    twice = once.mitigate("reject-option", "sex").mitigate("group-thresholds", "region")
    assert twice.model.needs_protected == ["sex", "region"]
    assert twice.spd("region").value < 0.06


def test_mistakes_with_a_mitigated_model_are_explained(tmp_path):
    model = network_trial().candidates["reject-option"].model
    with pytest.raises(FairgateError, match="remove transform from its audit"):
        network_audit(model).spd("sex")
    with pytest.raises(FairgateError, match="Unknown column 'sex'"):
        model.predict(HOLDOUT.drop(columns="sex"))
    with pytest.raises(FairgateError, match=r"Name it fair\.pkl"):
        model.save(tmp_path / "fair.pt")


def test_configuration_gates_a_saved_model(project):
    network_trial().candidates["equalized-odds"].model.save(project.path / "fair.pkl")
    HOLDOUT.to_csv(project.path / "holdout.csv", index=False)
    keys = 'model = "fair.pkl"\ntrusted = true\ndata = "holdout.csv"\nlabel = "loan"\n'
    keys += f'favorable = "granted"\nprotected = ["sex"]\nclasses = {CLASSES}'
    project.configure("max_equalized_odds = 0.06, max_spd = 0.01", keys)
    project.run().assert_outcomes(passed=1, failed=1)


def test_another_process_decides_alike_without_the_training_libraries(tmp_path):
    audit = loans.pipeline_audit()
    methods = ["equalized-odds", "meta-fair", "exponentiated-gradient"]
    models = [audit.mitigate(method, "sex").model for method in methods]
    for model in models:
        model.save(tmp_path / f"{model.method}.pkl")
    HOLDOUT.to_csv(tmp_path / "rows.csv", index=False)
    script = f"""
import sys, pytest_fairgate
for method in {methods}:
    print(*pytest_fairgate.load_model(method + ".pkl", trusted=True).predict("rows.csv"))
assert not {{"torch", "aif360", "fairlearn"}} & set(sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == [" ".join(model.predict(HOLDOUT)) for model in models]


def test_training_the_original_further_is_not_hidden_by_cached_decisions():
    audit = network_audit()
    mitigated = audit.mitigate("group-thresholds", "sex")
    assert mitigated.spd("sex") < 0.05
    audit.model[0].weight.data[:, 0] *= 5
    assert mitigated.spd("sex") > 0.2


def _onnx():
    skl2onnx = pytest.importorskip("skl2onnx")
    inputs = loans.encode(TRAIN)
    model = LogisticRegression().fit(inputs, (TRAIN["loan"] == "granted").astype(int))
    return skl2onnx.to_onnx(model, inputs[:1], options={"zipmap": False})


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    ("build", "method"),
    [(_onnx, "reject-option"), (lambda: torch.jit.script(loans.network()), "prejudice-remover")],
)
def test_models_that_plain_pickle_refuses_are_saved(build, method, tmp_path):
    mitigated = network_audit(build()).mitigate(method, "sex")
    mitigated.model.save(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert Audit(loaded, HOLDOUT, **ROLES).spd("sex") == mitigated.spd("sex") < 0.05


def test_nothing_is_written_if_it_cannot_be_pickled(tmp_path):
    lock = threading.Lock()
    audit = network_audit(transform=lambda rows: lock and loans.encode(rows))
    with pytest.raises(FairgateError, match="cannot be pickled"):
        audit.mitigate("reject-option").model.save(tmp_path / "fair.pkl")
    assert not list(tmp_path.iterdir())
