"""A model on a GPU gets the answers that it gets on the CPU, and stays where it is."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from pytest_fairgate import load_model
from tests.mitigation import loans
from tests.mitigation.loans import HOLDOUT, network_audit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def deep(activation=nn.ReLU):
    torch.manual_seed(0)
    first, _, last = loans.network()
    middle = nn.Linear(12, 12)
    middle.weight.data = torch.eye(12) + 0.1 * middle.weight.data
    return nn.Sequential(first, nn.ReLU(), middle, nn.BatchNorm1d(12), activation(), last).eval()


def convolving():
    torch.manual_seed(0)
    front = nn.Unflatten(1, (1, 6)), nn.Conv1d(1, 4, 3), nn.ReLU(), nn.Flatten()
    network = nn.Sequential(*front, nn.Linear(16, 1))
    network[-1].bias.data -= network(torch.tensor(loans.encode(HOLDOUT))).median().item() + 1e-4
    return network


def on_both(model):
    options = {"features": loans.FEATURES, "allow_constant": True}
    return [network_audit(copy.deepcopy(model).to(one), **options) for one in ("cpu", "cuda")]


@pytest.mark.parametrize("metric", ["spd", "cds", "equalized_odds", "ks", "ref", "vef"])
def test_metrics(metric):
    cpu, gpu = (one.measure(metric, "sex").value for one in on_both(deep()))
    assert gpu == pytest.approx(cpu, abs=2e-3)


@pytest.mark.parametrize("metric", ["spd", "cds"])
@pytest.mark.parametrize("build", [deep, lambda: deep(nn.Tanh), convolving])
def test_profiles(build, metric):
    cpu, gpu = (one.profile("sex", metric=metric) for one in on_both(build()))
    assert len(gpu.neurons)
    for part in ("attributes", "neurons", "proxies"):
        ours, theirs = (getattr(one, part).sort_index().to_numpy() for one in (gpu, cpu))
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_a_trial_and_its_saved_winner(tmp_path):
    _, audit = on_both(loans.network())
    state = torch.cuda.get_rng_state()
    trial = audit.trial("sex", limit=0.2)
    assert trial.table["reason"].dropna().to_dict() == {}
    assert torch.cuda.get_rng_state().equal(state)
    fixed = trial.candidates[trial.best]
    assert all(weight.is_cuda for weight in fixed.model.native.parameters())
    fixed.model.save(tmp_path / "fair.pt")
    on_cpu = network_audit(load_model(tmp_path / "fair.pt", architecture=loans.network))
    assert on_cpu.spd("sex").value == pytest.approx(fixed.spd("sex").value, abs=2e-3)


def test_search():
    _, audit = on_both(loans.network())
    finds = audit.search("sex", max_calls=50_000)
    assert len(finds)
    assert (audit.predict(finds) == finds["decision"].to_numpy()).all()
