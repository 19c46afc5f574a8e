"""Algorithm 1: force each hidden neuron to evenly spaced values of its observed range."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.torch.network import Network, TracedFrame, all_decisions
from pytest_fairgate.causal.torch.sweep.sweep import ForcedValues
from pytest_fairgate.causal.torch.workers import Workers
from pytest_fairgate.data.columns import Array


@dataclass(frozen=True)
class Layer:
    name: str
    values: Tensor  # (units, steps)


def observe_layers(frames: Iterable[TracedFrame], steps: int) -> list[Layer]:
    """Every layer that some row runs, in forward order, with the values for its units."""
    ranges: dict[str, Tensor] = {}
    for frame in frames:
        for name, site in frame.sites.items():
            values = site.by_unit.reshape(len(site.by_unit), -1)
            if name in ranges:
                values = torch.cat([values, ranges[name]], dim=1)
            if values.numel():
                ranges[name] = torch.stack([values.amin(dim=1), values.amax(dim=1)], dim=1)
    layers = []
    for name, ends in ranges.items():
        low, high = np.array(ends.tolist()).T
        grid = np.array([np.linspace(*pair, steps) for pair in zip(low, high, strict=True)])
        layers.append(Layer(name, torch.from_numpy(grid).to(ends)))
    return layers


def force_layer(
    network: Network,
    layer: Layer,
    effects: dict[int, Effect],
    batch: RowBatch,
    frames: list[TracedFrame],
    tally: Tally,
    workers: Workers,
) -> None:
    """Add one batch to the effect of each unit in `effects`."""
    count = partial(tally.add, batch=batch, before=all_decisions(frames))
    steps = layer.values.shape[1]
    worth = len(batch.positions) * steps
    sites = [frame.sites[layer.name] for frame in frames if layer.name in frame.sites]
    everywhere = len(sites) == len(frames) and all(site.axis in (1, -1) for site in sites)
    if everywhere and (sweep := network.sweep(frames, [site.node for site in sites])):
        changes = {
            unit: ForcedValues([unit], layer.values[unit, :, None], steps) for unit in effects
        }
        sweep.calibrate(list(changes.values()))

        def sweep_unit(unit: int) -> None:
            entries, after = sweep.force(changes[unit])
            count(effects[unit], after=after, entries=entries)

        for unit in effects:
            workers.start(partial(sweep_unit, unit), worth)
        return

    forcers, shareable = network.forcers(frames, layer.name)

    def decisions(unit: int, value: float) -> Array:
        parts = []
        for frame, force in zip(frames, forcers, strict=True):
            check_time()
            if force is None or bool((frame.sites[layer.name].by_unit[unit] == value).all()):
                parts.append(frame.decisions)
            else:
                parts.append(network.decide(force(unit, value), frame.rows))
        return np.concatenate(parts)

    def force_unit(unit: int) -> None:
        values = layer.values[unit].tolist()
        count(effects[unit], after=np.stack([decisions(unit, value) for value in values]))

    for unit in effects:
        workers.start(partial(force_unit, unit), worth, on_worker=shareable)
