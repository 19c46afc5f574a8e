"""One dense layer of the tuned path. Values are shaped (units, entries), in either memory order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from pytest_fairgate.models.torch.internals import fused_linear, has_fused_linear

# Narrower layers run several times as fast with each unit's values side by side in memory.
_WIDE = 16


@dataclass(frozen=True)
class Activation:
    apply: Callable[[Tensor], Tensor]  # may overwrite its argument
    rising: bool  # never decreasing, so it maps an interval's ends to an interval's ends
    fused: tuple[str, list[float]] | None = None  # its name and settings, if oneDNN has it


@dataclass(frozen=True)
class Dense:
    weight: Tensor  # (outputs, inputs)
    bias: Tensor  # (outputs, 1)
    activation: Activation | None = None

    def activate(self, values: Tensor) -> Tensor:
        return values if self.activation is None else self.activation.apply(values)

    def __call__(self, values: Tensor, usual_size: bool) -> Tensor:
        """The layer's output. `usual_size` says that many calls have this number of entries."""
        if not (usual_size and self._suits_onednn and values.stride(0) == 1):
            return self.activate(torch.addmm(self.bias, self.weight, values))
        # oneDNN compiles a kernel for each size. On AMD processors it is twice as fast as MKL.
        fused = self.activation.fused if self.activation else None
        result = fused_linear(values.T, self.weight, self.bias[:, 0], *(fused or ("none", [])))
        return result.T if fused else self.activate(result.T)

    def on_intervals(self) -> "Dense":
        """The layer that maps its inputs' lower ends, then upper ends, to those of its outputs."""
        rising, falling = self.weight.clamp(min=0), self.weight.clamp(max=0)
        weight = torch.cat([torch.cat([rising, falling], 1), torch.cat([falling, rising], 1)])
        return Dense(weight, self.bias.repeat(2, 1), self.activation)

    @cached_property
    def _suits_onednn(self) -> bool:
        plain = self.weight.dtype == torch.float32 and self.weight.is_cpu
        return plain and len(self.weight) >= _WIDE and has_fused_linear()
