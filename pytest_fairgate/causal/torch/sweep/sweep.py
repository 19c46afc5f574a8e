"""The tuned path: every row's decision as some inputs of a dense chain are forced.

Forcing a unit moves the next layer's cached pre-activation along one direction. Interval bounds
then clear the rows whose decision cannot change, and only the rest are run, in cache-sized
blocks. A decision within rounding of the cut is redone by the module's own arithmetic.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pytest_fairgate.causal.torch.sweep import bounds
from pytest_fairgate.causal.torch.sweep.bounds import Bounds
from pytest_fairgate.causal.torch.sweep.chain import Chain
from pytest_fairgate.causal.torch.sweep.twins import Twins
from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.rule import Rule
from pytest_fairgate.models.runner import as_outputs

_BLOCK_VALUES = 2**19
_BLOCKS_AT_ONCE = 16
_SAMPLE = 2048
_SAMPLE_PER_CHANGE = 16
_SAFETY = 16  # the doubt around the cut, over the worst rounding error in the sample


class ForcedValues(NamedTuple):
    """Some inputs of a chain and values for them, of which the first `forced` are tried on all."""

    units: list[int]
    values: Tensor  # (any, units)
    forced: int


class Sweep:
    """A chain, with its input (entries × units) and the untouched decisions for one batch."""

    def __init__(self, chain: Chain, inputs: Tensor, before: Array, rule: Rule) -> None:
        self._chain, self._rule, self._inputs = chain, rule, inputs
        self._first, *self._later = chain.layers
        self._start = torch.addmm(self._first.bias.T, inputs, self._first.weight.T)
        width = max(16, *(len(layer.weight) for layer in chain.layers))
        self._block = max(1024, _BLOCK_VALUES * (32 if inputs.is_cuda else 1) // width)
        self._by_unit = len(self._first.weight) < 32  # the faster memory order for this width
        self._doubt, self._twins = math.inf, Twins(inputs)
        self._bounds = None
        if all(layer.activation is None or layer.activation.rising for layer in chain.layers):
            decided = torch.from_numpy(before).to(inputs.device)
            self._bounds = Bounds(chain.layers, self._start, decided, self._block // 2)

    def calibrate(self, changes: list[ForcedValues]) -> None:
        """Find how near the cut a margin may be on the wrong side of it through rounding alone.

        A worst-case bound is thousands of times too large for a trained network, so the rounding
        is measured: both arithmetics run on a sample that includes the most extreme entries.
        """
        inputs, device = self._inputs, self._inputs.device
        count = max(_SAMPLE_PER_CHANGE, _SAMPLE // max(1, len(changes)))
        sample = torch.linspace(0, len(inputs) - 1, count * len(changes), device=device).long()
        sample = sample.view(count, -1).T.contiguous()
        sample[:, 0] = self._start.abs().sum(dim=1).argmax()
        altered = inputs[sample]
        forced = torch.zeros_like(altered[:, :1])
        for change, some, mask in zip(changes, altered, forced, strict=True):
            tried = torch.linspace(len(change.values) - 1, 0, count, device=device).long()
            some[:, change.units], mask[:, change.units] = change.values[tried], 1
        own, values = ((part * forced).flatten(0, 1) for part in (inputs[sample], altered))
        rest = _without(self._start[sample.flatten()], own, self._first.weight.T)
        ours = self._finish(rest.add_(values @ self._first.weight.T).T, usual_size=False)
        error = ours - self._chain.margins_as_written(altered.flatten(0, 1))
        error = error.abs_().add_(ours.abs_(), alpha=torch.finfo(ours.dtype).eps)
        self._doubt = _SAFETY * float(error.max()) + self._chain.blur

    def force(self, change: ForcedValues, picks: Tensor | None = None) -> tuple[Array, Array]:
        """The entries whose decision may change, and their decisions under each forced value.

        `picks` (shuffles × entries) adds runs in which each entry has its own row of the values.
        """
        units, values, forced = change
        runs, doubt = forced + (0 if picks is None else len(picks)), self._doubt
        own = self._inputs[:, units[0], None] if len(units) == 1 else self._inputs[:, units]
        if bool((values == values[0]).all()) and bool((own == values[0]).all()):  # a dead neuron
            return np.empty(0, dtype=np.intp), np.empty((runs, 0), dtype=np.int16)
        own, direction = own.contiguous(), self._first.weight.T[units]
        shifts = values @ direction
        if self._bounds and runs > bounds.COST:
            entries = self._bounds.unsettled(own, direction, shifts, doubt, runs)
        else:
            entries = torch.arange(len(own), device=own.device)

        chosen, places = self._twins.among(entries, units, own)
        decisions = self._decisions(change, own, shifts, chosen, None).take(places, axis=1)
        if picks is not None:
            decisions = np.vstack([decisions, self._decisions(change, own, shifts, entries, picks)])
        return entries.cpu().numpy(), decisions

    def _decisions(
        self,
        change: ForcedValues,
        own: Tensor,
        shifts: Tensor,
        entries: Tensor,
        picks: Tensor | None,
    ) -> Array:
        """(runs, entries): under the runs of `picks`, or else under each forced value."""
        units, values, forced = change
        runs, direction = forced if picks is None else len(picks), self._first.weight.T[units]
        decisions = torch.empty(runs, len(entries), dtype=torch.int16, device=own.device)
        step = max(16, self._block // max(1, runs))
        doubtful = []
        for at in range(0, len(entries) if runs else 0, step * _BLOCKS_AT_ONCE):
            span = slice(at, at + step * _BLOCKS_AT_ONCE)
            some = entries[span]
            rest = _without(self._start.index_select(0, some), own.index_select(0, some), direction)
            if picks is None:
                scores = self._run_forced(rest, shifts[:forced], step)
            else:
                scores = self._run_picked(rest, shifts, picks[:, some], step)
            decisions[:, span], places = _decide(scores, self._doubt)
            doubtful.append(places + torch.tensor([0, at], device=own.device))
        for places in torch.cat(doubtful).split(self._block) if any(map(len, doubtful)) else ():
            run, entry = places.unbind(dim=1)
            which = run if picks is None else picks[run, entries[entry]]
            scores = self._chain.as_written(self._with(units, values[which], entries[entry]))
            redone = self._rule.decide(as_outputs(scores, len(run)))
            decisions[run, entry] = torch.from_numpy(redone).to(decisions)
        return decisions.cpu().numpy()

    def _with(self, units: list[int], values: Tensor, entries: Tensor) -> Tensor:
        inputs = self._inputs.index_select(0, entries)
        inputs[:, units] = values
        return inputs

    def _run_forced(self, rest: Tensor, shifts: Tensor, step: int) -> Tensor:
        """Scores (outputs, values, entries) with each row of `shifts` added to every entry."""
        rest, shifts = rest.T[:, None], shifts.T[:, :, None]
        if self._by_unit:
            rest, shifts = rest.contiguous(), shifts.contiguous()
        blocks = []
        for part in rest.split(step, dim=2):
            scores = self._finish((part + shifts).flatten(1), part.shape[2] == step)
            blocks.append(scores.unflatten(1, (shifts.shape[1], part.shape[2])))
        return torch.cat(blocks, dim=2)

    def _run_picked(self, rest: Tensor, shifts: Tensor, picks: Tensor, step: int) -> Tensor:
        blocks = []
        for part, picked in zip(rest.split(step), picks.split(step, dim=1), strict=True):
            values = shifts.index_select(0, picked.flatten())
            values.unflatten(0, picked.shape).add_(part)
            blocks.append(self._finish(values.T, len(part) == step).unflatten(1, picked.shape))
        return torch.cat(blocks, dim=2)

    def _finish(self, values: Tensor, usual_size: bool) -> Tensor:
        values = self._first.activate(values)
        for layer in self._later:
            values = layer(values, usual_size)
        return values


def _without(start: Tensor, own: Tensor, direction: Tensor) -> Tensor:
    """Take out of a pre-activation, in place, what the forced inputs' `own` values put in."""
    return start.addmm_(own, direction, alpha=-1)


def _decide(scores: Tensor, doubt: float) -> tuple[Tensor, Tensor]:
    """Decisions for (outputs, runs, entries) `scores`, and where they are too close to call."""
    if len(scores) == 1:
        chosen, lead = scores[0] > 0, scores[0].abs_()
    else:
        best, chosen = scores.max(dim=0)
        lead = best - scores.scatter_(0, chosen[None], -torch.inf).amax(dim=0)
    # Written so that NaN is doubtful.
    entries = (~(lead.amin(dim=0) > doubt)).nonzero()[:, 0]
    doubtful = (~(lead[:, entries] > doubt)).nonzero()
    doubtful[:, 1] = entries[doubtful[:, 1]]
    return chosen, doubtful
