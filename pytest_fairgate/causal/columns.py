"""Algorithm 2 for any model: force each feature column to each of its values, and shuffle it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.progress import Progress

# From altered frames, each with the position of its original in the batch, to their
# decisions, in pieces of any size.
DecideFrames = Callable[[Iterable[tuple[int, pd.DataFrame]]], Iterable[Array]]


@contextmanager
def forcing(variable: ColumnVariable) -> Iterator[None]:
    """Say which column was forced when the model failed."""
    try:
        yield
    except FairgateError as error:
        raise FairgateError(
            f"With {variable.name!r} forced to one value: {error}\nIf its numbers are category "
            "codes, give the column the category type, so that it takes only observed values."
        ) from error


def force_columns(
    decide: DecideFrames,
    before: Array,
    effects: dict[ColumnVariable, Effect],
    donors: Array,
    batch: RowBatch,
    tally: Tally,
    progress: Progress,
) -> None:
    """Add one batch to each effect: the forced values first, then the shuffles in `donors`."""

    def altered(variable: ColumnVariable) -> Iterator[tuple[int, pd.DataFrame]]:
        rows = len(batch.positions)
        runs = [(variable.forced, np.broadcast_to(at, rows)) for at in range(len(variable.forced))]
        if variable.exhaustive:
            progress.advance(rows * len(donors))
        else:
            runs += [(variable.observed, variable.codes[one[batch.positions]]) for one in donors]
        for values, picks in runs:
            for at, (frame, owners) in enumerate(zip(batch.frames, batch.owners, strict=True)):
                check_time()
                yield at, with_values(frame, {variable.name: values.iloc[picks[owners]]})
            progress.advance(rows)

    for variable, effect in effects.items():
        with forcing(variable):
            after = np.concatenate(list(decide(altered(variable))))
        after = after.reshape(-1, len(before))
        if variable.exhaustive:
            after = variable.with_shuffles(after, donors[:, batch.positions[batch.owner]])
        tally.add(effect, batch, before, after)
