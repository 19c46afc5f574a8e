"""A few counted rows for each cell, which every rate and interval takes as it would the cell's."""

from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counted.tally import BAD, DIGITS, POSITIVE, Tally

# Some rules ask whether a value is in 10 rows, or whether a table has 40.
_MOST_PER_CELL = 40
_MOST_IN_ALL = 20_000


class StandIns(NamedTuple):
    """For each row: its cell, the table's rows and the people that it is, and a person's weight."""

    cells: Array
    rows: Array
    people: Array
    weights: Array | None


def stand_ins(tally: Tally) -> StandIns:
    """A cell's rows are one person each, but for the last, which is all the others."""
    most = np.clip(_MOST_IN_ALL // len(tally.rows), 2, _MOST_PER_CELL)
    sizes = np.minimum(tally.rows, tally.people).clip(1, most)
    cells, lasts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - 1
    rows, people = np.ones(len(cells), dtype=np.int64), np.ones(len(cells))
    rows[lasts], people[lasts] = tally.rows - (sizes - 1), tally.people - (sizes - 1)
    weights = None
    if "weight" in tally.states:
        state = tally.states["weight"][cells]
        # The weight of a row of nobody matters only in being 0 or not.
        weights = np.where(people > 0, _weights(tally, sizes) / people.clip(1), state == POSITIVE)
        weights[state == BAD] = np.nan
    if "count" in tally.states:
        people[tally.states["count"][cells] == BAD] = np.nan
    return StandIns(cells, rows, people, weights)


def _weights(tally: Tally, sizes: Array) -> Array:
    """The weight of each row's people together.

    An interval reads of a cell's weights only their sum and the sum of their squares. One heavy
    person among equal others can match both, and nobody's weight is then negative.
    """
    assert tally.units is not None
    assert tally.squares is not None
    # Whole numbers of as many digits as a float keeps, so that the rows add up exactly.
    spare = max(0, len(str(tally.units.max())) - DIGITS)
    totals = ((tally.units + 10**spare // 2) // 10**spare).astype(float)
    people = tally.people.clip(1)
    mean = tally.units.astype(float) / 10.0**spare / people
    variance = (tally.squares / 100.0**spare / people - mean**2).clip(0)
    variance[variance < 1e-12 * mean**2] = 0  # the rounding of equal weights
    heavy = np.minimum(np.rint(mean + np.sqrt(variance * (people - 1))), totals)
    light = np.floor((totals - heavy) / (people - 1).clip(1))
    weights, lasts = np.repeat(light, sizes), np.cumsum(sizes) - 1
    weights[lasts] = totals - heavy - light * (sizes - 2)
    weights[lasts - sizes + 1] = np.where(sizes > 1, heavy, totals)
    scaled: Array = weights / 10.0 ** (tally.places - spare)
    return scaled
