"""Algorithm 2 by the tuned path, where each column feeds its own inputs of a dense chain."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.torch.network import Network, TracedFrame, all_decisions
from pytest_fairgate.causal.torch.sweep.sweep import ForcedValues, Sweep
from pytest_fairgate.causal.torch.workers import Workers
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.columnwise import is_columnwise

_ENCODED_AT_ONCE = 2**16


def input_sweep(network: Network, frames: list[TracedFrame]) -> Sweep | None:
    """The sweep over the model's inputs, if columns can be encoded apart from one another."""
    if not all(map(is_columnwise, network.classifier.transforms)):
        return None
    if not all(isinstance(frame.inputs, Tensor) for frame in frames):
        return None
    return network.sweep(frames, [frame.forward.trace.inputs[0] for frame in frames])


def encode_column(
    classifier: Classifier, template: pd.DataFrame, variable: ColumnVariable
) -> ForcedValues:
    """Put each of the variable's values in the one row of `template`, and see what moves."""
    values = variable.values
    pieces, reference = [], None
    for start in range(0, len(values), _ENCODED_AT_ONCE):
        some = values.iloc[start : start + _ENCODED_AT_ONCE]
        rows = template.iloc[np.zeros(len(some), dtype=int)].reset_index(drop=True)
        inputs: Tensor = classifier.encode(with_values(rows, {variable.name: some}))
        reference = inputs[0] if reference is None else reference
        moving = (inputs != reference).any(dim=0)
        pieces.append((moving, inputs[:, moving]))
    assert reference is not None  # a column has at least one value, if only a missing one
    units = torch.stack([moving for moving, _ in pieces]).any(dim=0)
    table = reference[units].repeat(len(values), 1)
    for part, (moving, inputs) in zip(table.split(_ENCODED_AT_ONCE), pieces, strict=True):
        part[:, moving[units]] = inputs
    return ForcedValues(units.nonzero()[:, 0].tolist(), table, len(variable.forced))


def sweep_columns(
    sweep: Sweep,
    encoded: dict[ColumnVariable, ForcedValues],
    effects: dict[ColumnVariable, Effect],
    donors: Array,
    batch: RowBatch,
    frames: list[TracedFrame],
    tally: Tally,
    workers: Workers,
) -> None:
    """Add one batch to each effect: the forced values first, then the shuffles in `donors`."""
    before = all_decisions(frames)
    donors_of_entries = donors[:, batch.positions[batch.owner]]

    def sweep_column(variable: ColumnVariable) -> None:
        change = encoded[variable]
        if variable.exhaustive:
            entries, after = sweep.force(change)
            after = variable.with_shuffles(after, donors_of_entries[:, entries])
        else:
            picks = torch.from_numpy(variable.codes[donors_of_entries] + change.forced)
            entries, after = sweep.force(change, picks.to(change.values.device, torch.long))
        tally.add(effects[variable], batch, before, after, entries)

    sweep.calibrate(list(encoded.values()))
    for variable in sorted(effects, key=lambda variable: -len(variable.forced)):
        worth = len(batch.positions) * effects[variable].runs
        workers.start(partial(sweep_column, variable), worth)
