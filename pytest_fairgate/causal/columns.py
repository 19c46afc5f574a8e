"""Algorithm 2 for any model: force each feature column to each of its values, and shuffle it."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from pytest_fairgate.causal.row_batches import Scene
from pytest_fairgate.causal.tally import Effect, Tally
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.progress import Progress

# From altered frames, each with the position of its original in the scene, to their
# decisions, in pieces of any size.
Decider = Callable[[Iterable[tuple[int, pd.DataFrame]]], Iterable[Array]]


def force_columns(
    decide: Decider,
    effects: dict[ColumnVariable, Effect],
    donors: Array,
    scene: Scene,
    tally: Tally,
    progress: Progress,
) -> None:
    """Add one scene to each effect: the forced values first, then the shuffles in `donors`."""
    before = np.concatenate(list(decide(enumerate(scene.frames))))

    def altered(variable: ColumnVariable) -> Iterator[tuple[int, pd.DataFrame]]:
        rows = len(scene.positions)
        runs = [(variable.forced, np.broadcast_to(at, rows)) for at in range(len(variable.forced))]
        if variable.exhaustive:
            progress.advance(rows * len(donors))
        else:
            runs += [(variable.observed, variable.codes[one[scene.positions]]) for one in donors]
        for values, picks in runs:
            for at, (frame, owners) in enumerate(zip(scene.frames, scene.owners, strict=True)):
                yield at, with_values(frame, {variable.name: values.iloc[picks[owners]]})
            progress.advance(rows)

    for variable, effect in effects.items():
        try:
            after = np.concatenate(list(decide(altered(variable))))
        except FairgateError as error:
            raise FairgateError(
                f"With {variable.name!r} forced to one value: {error}\nIf its numbers are category "
                "codes, give the column the category type, so that it takes only observed values."
            ) from error
        after = after.reshape(-1, len(before))
        if variable.exhaustive:
            after = variable.with_shuffles(after, donors[:, scene.positions[scene.owner]])
        tally.add(effect, scene, before, after)
