"""Some devices, such as Apple's GPUs, have no float64. Here the CPU plays one."""

import pytest
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from pytest_fairgate.models.torch import precision
from tests.helpers import assert_same_profile, audit_of, balanced, general_profile, people


class WithoutFloat64(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if getattr(result, "dtype", None) is torch.float64 and result is not args[0]:
            raise TypeError(f"{func.__name__} made a float64 tensor")
        return result


@pytest.fixture
def audit(monkeypatch):
    monkeypatch.setattr(precision, "WITHOUT_FLOAT64", {"cpu"})
    torch.manual_seed(0)
    rows = people(200)
    layers = nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 4), nn.ReLU()
    model = balanced(nn.Sequential(*layers, nn.Linear(4, 1)), rows)
    rows = rows.assign(y=(rows.x > 0.5) * 1)
    return audit_of(model, rows, label="y", train=people(200, 1).assign(y=rows.y))


def test_a_profile(audit):
    with WithoutFloat64():
        assert_same_profile(audit.profile(steps=4), general_profile(audit, steps=4))


@pytest.mark.parametrize("method", ["cfa", "meta-fair", "prejudice-remover"])
def test_mitigation(audit, method):
    with WithoutFloat64():
        assert audit.mitigate(method).model.method == method
