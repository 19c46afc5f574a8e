"""Interval bounds that prove an entry's decision stays the same under a range of forced values."""

import torch
from torch import Tensor

from pytest_fairgate.causal.torch.sweep.dense import Dense

COST = 2.2  # of bounding an entry, in forced values


class Bounds:
    """For `layers`, given the first one's pre-activation `start` and the decisions `before`."""

    def __init__(self, layers: list[Dense], start: Tensor, before: Tensor, block: int) -> None:
        self._first, self._before, self._block = layers[0], before, block
        self._start = start.repeat(1, 2)  # for the lower ends, then the upper
        self._later = [layer.on_intervals() for layer in layers[1:]]
        self._sign = before.to(start.dtype) * 2 - 1

    def unsettled(
        self, own: Tensor, direction: Tensor, shifts: Tensor, doubt: float, runs: int
    ) -> Tensor:
        """The entries that some of `shifts` might carry to within `doubt` of another decision.

        An entry's pre-activation is `start − own @ direction`, plus one row of `shifts`.
        """
        # With a column of ones beside `own`, one product takes its part out and adds the ends.
        own = torch.nn.functional.pad(own, (0, 1), value=1)
        moves = torch.cat([-direction.repeat(1, 2), torch.cat(torch.aminmax(shifts, dim=0))[None]])
        cleared = torch.zeros(len(own), dtype=torch.bool, device=own.device)
        for at in range(0, len(own), self._block):
            block = slice(at, at + self._block)
            cleared[block] = self._clear(block, own[block], moves, doubt)
            # Far from the output, or in a wide network, bounds are too loose to pay.
            if at == 0 and int(cleared.count_nonzero()) * runs < COST * min(self._block, len(own)):
                break
        return cleared.logical_not_().nonzero()[:, 0]

    def _clear(self, rows: slice, own: Tensor, moves: Tensor, doubt: float) -> Tensor:
        values = self._first.activate(torch.addmm(self._start[rows], own, moves).T)
        for layer in self._later:
            values = layer(values, len(own) == self._block)
        low, high = values.chunk(2)
        if len(low) == 1:
            sign = self._sign[rows]
            return torch.minimum(low[0] * sign, high[0] * sign) > doubt
        chosen = self._before[rows].long()[None]
        return low.gather(0, chosen)[0] - high.scatter(0, chosen, -torch.inf).amax(dim=0) > doubt
