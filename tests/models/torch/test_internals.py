"""What the package takes from torch's private interface. If one fails, torch has changed."""

import subprocess
import sys

import pytest
import torch
from torch.overrides import TorchFunctionMode

from pytest_fairgate.models.torch import internals


def test_a_mode_sees_operations_without_loading_the_compiler():
    script = """
import torch
from pytest_fairgate.models.torch.internals import DispatchMode, compiler_is_loaded

class Printing(DispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        print(func)
        return func(*args, **(kwargs or {}))

one = torch.ones(1)
with Printing():
    one.relu()
print(compiler_is_loaded())
torch.compile(len)
print(compiler_is_loaded())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["aten.relu.default", "False", "True"], done.stderr


def test_which_operations_write_in_place():
    assert internals.writes_in_place(torch.ops.aten.relu_.default)
    assert not internals.writes_in_place(torch.ops.aten.relu.default)


def test_function_modes_can_be_switched_off():
    seen, one = [], torch.ones(1)

    class Noting(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            seen.append(func.__name__)
            return func(*args, **(kwargs or {}))

    with Noting():
        one.tanh()
        with internals.without_function_modes():
            one.relu()
    assert seen == ["tanh"]


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch lacks oneDNN")
def test_the_fused_layer_is_a_layer_and_its_activation():
    assert internals.has_fused_linear()
    torch.manual_seed(0)
    rows, weight, bias = torch.randn(5, 3), torch.randn(16, 3), torch.randn(16)
    torch.testing.assert_close(
        internals.fused_linear(rows, weight, bias, "leaky_relu", [0.2]),
        torch.nn.functional.leaky_relu(rows @ weight.T + bias, 0.2),
    )
