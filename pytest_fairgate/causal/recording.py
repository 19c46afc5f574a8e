"""Which decisions a set of interventions changed. Any metric of groups can be counted from it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pytest_fairgate.causal.budget import Sample
from pytest_fairgate.data.columns import Array

_BYTES_KEPT = 2**27


class Key(NamedTuple):
    """A variable: a layer's unit, or, without a layer, a feature column."""

    layer: str | None
    name: Any

    def __str__(self) -> str:
        return str(self.name) if self.layer is None else f"{self.layer}[{self.name}]"


class Moves(NamedTuple):
    """The rows, by their places in the table, that some run of one variable decided otherwise."""

    places: Array
    before: Array
    after: Array  # (runs, rows)


@dataclass(frozen=True)
class Plan:
    """Every intervention that a whole profile makes, and the rows on which they are made."""

    sample: Sample
    forced: dict[Key, int]  # how many values each variable is forced to
    shuffles: int  # of each column
    notes: tuple[str, ...] = ()

    def runs(self, key: Key) -> int:
        return self.forced[key] + (self.shuffles if key.layer is None else 0)


class Recording:
    """It gives up, and says so in `is_usable`, rather than outgrow its memory."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.finished: list[Key] = []
        self.moves: dict[Key, list[Moves]] = defaultdict(list)
        self._bytes = 0

    @property
    def is_usable(self) -> bool:
        return self._bytes <= _BYTES_KEPT

    @property
    def is_whole(self) -> bool:
        return self.plan.sample.is_whole and len(self.finished) == len(self.plan.forced)

    def keep(self, key: Key, moves: Moves) -> None:
        if self.is_usable:
            after = moves.after
            if after.dtype.kind == "i" and after.max() <= np.iinfo(np.int8).max:
                after = after.astype(np.int8)
            self.moves[key].append(moves._replace(after=after))
            self._bytes += after.nbytes + moves.places.nbytes + moves.before.nbytes
        else:
            self.moves.clear()
