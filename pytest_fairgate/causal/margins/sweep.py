"""Every entry's decision as columns are forced, from margins, and held against the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.margins.asking import ask_model
from pytest_fairgate.causal.margins.cuts import DOUBTFUL, Cut, Highest, Numbers, Threshold
from pytest_fairgate.causal.margins.encoding import MismatchError
from pytest_fairgate.causal.margins.sums import Inputs, Pass
from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array

_SAFETY = 16  # the doubt around the cut, over the worst difference from the model's own margins
# A greater difference than these shares of the margins' range and of their size is not rounding.
_OF_RANGE, _OF_SIZE = 1e-3, 1e-5
_EXACT = 1e-9
_SPOT_CHECKS = 256  # for the columns that are forced together; and as many doubtful ones first
_DECISIONS_AT_ONCE = 2**23


@dataclass(frozen=True)
class _Runs:
    variable: ColumnVariable
    donors: Array
    positions: Array  # of each entry's row
    unsettled: Callable[[Array, Array], Array]

    @cached_property
    def own(self) -> Array:
        return self.variable.own(self.positions)

    def picks(self, entries: Array) -> Array:
        return self.variable.picks(self.donors, self.positions[entries])

    def pick(self, runs: Array, entries: Array) -> Array:
        """As `picks`, for one run of each entry."""
        shuffle = runs - len(self.variable.forced)
        donors = self.donors[shuffle.clip(min=0), self.positions[entries]]
        return np.where(shuffle < 0, runs, self.variable.own(donors))


@dataclass
class Forced:
    """One column's decisions, shaped (runs, entries). All other entries keep their own."""

    runs: _Runs
    entries: Array
    after: Array
    # The flat places in `after` about which the model is to be asked, and their margins.
    asking: Array
    margins: Array


class Sweep:
    """One batch. Raises `MismatchError` wherever the model answers otherwise than the margins."""

    def __init__(
        self,
        decide: Callable[[pd.DataFrame], Array],
        batch: RowBatch,
        before: Array,
        summed: Pass,
        raw: Array,
    ) -> None:
        self.batch, self.before = batch, before
        self._decide, self._summed = decide, summed
        self._positions = batch.positions[batch.owner]
        if raw.shape != summed.margins.shape:
            raise MismatchError
        offsets = raw - summed.margins
        offset = np.median(offsets, axis=1, keepdims=True)
        error = float(np.abs(offsets - offset).max())
        if not error <= _OF_RANGE * np.ptp(raw) + _OF_SIZE * np.abs(raw).max():
            raise MismatchError
        # Whole votes can tie exactly, and then the model has a rule for it.
        is_exact = not summed.rounding and max(error, np.abs(offset).max()) < _EXACT
        doubt = 0 if is_exact else max(_EXACT, summed.rounding + _SAFETY * error)
        self._margins = summed.margins + (0 if is_exact else offset)
        self._cut: Cut = (Threshold if len(raw) == 1 else Highest)(doubt)
        if before.dtype.kind == "f":
            scale = float(raw[0] @ before / (raw[0] @ raw[0] or np.nan))
            self._cut = Numbers(doubt + _EXACT * np.abs(raw).max(), scale)
        self._cut.learn(self._margins, before)
        if before.dtype.kind == "f":  # so that a row that does not move keeps its own number
            self._margins = before[None].astype(float) / scale
        self._random = np.random.default_rng(0)

    def force(
        self, columns: Sequence[tuple[ColumnVariable, Inputs]], donors: Array
    ) -> Iterator[Forced]:
        """Each column's decisions, in order, once the model has confirmed a sample of them."""
        waiting: list[Forced] = []
        held, checks = 0, max(1, _SPOT_CHECKS // max(1, len(columns)))
        for count, (variable, inputs) in enumerate(columns, 1):
            check_time()
            runs = _Runs(variable, donors, self._positions, self._unsettled)
            waiting.append(self._forced(inputs, runs, checks))
            held += waiting[-1].after.size
            if held > _DECISIONS_AT_ONCE or count == len(columns):
                self._settle(waiting)
                yield from waiting
                waiting, held = [], 0

    def _unsettled(self, down: Array, up: Array) -> Array:
        ends = self._margins + down, self._margins + up
        return np.flatnonzero(self._cut.unsettled(*ends, self.before))

    def _forced(self, inputs: Inputs, runs: _Runs, checks: int) -> Forced:
        entries, margins = self._summed.moves(inputs, runs)
        margins = margins + self._margins[:, None, entries]
        after = self._cut.decide(margins)
        asking = np.flatnonzero(after == DOUBTFUL)
        if after.size:
            # Decisions that change are few, and are what a wrong reading would get wrong.
            tried = self._random.integers(after.size, size=16 * checks)
            stays = after.flat[tried] == self.before[entries[tried % len(entries)]]
            asking = np.union1d(asking, tried[np.argsort(stays, kind="stable")[:checks]])
        return Forced(runs, entries, after, asking, margins.reshape(len(margins), -1)[:, asking])

    def _settle(self, columns: list[Forced]) -> None:
        """Ask first about the spot checks and a few doubtful ones, which narrows the doubt."""
        margins = np.concatenate([one.margins for one in columns], axis=1)
        ends = np.cumsum([len(one.asking) for one in columns])[:-1]
        decisions = self._cut.decide(margins)
        doubtful = np.flatnonzero(decisions == DOUBTFUL)
        chosen = decisions != DOUBTFUL
        chosen[doubtful[:: max(1, len(doubtful) // _SPOT_CHECKS)]] = True
        asked = np.zeros_like(chosen)
        while chosen.any():
            decisions[chosen] = self._ask(columns, np.split(chosen, ends))
            self._cut.learn(margins[:, chosen], decisions[chosen])
            asked |= chosen
            decisions = np.where(asked, decisions, self._cut.decide(margins))
            chosen = ~asked & (decisions == DOUBTFUL)
        for one, settled in zip(columns, np.split(decisions, ends), strict=True):
            one.after.flat[one.asking] = settled

    def _ask(self, columns: list[Forced], chosen: list[Array]) -> Array:
        """The model's own decisions, for the chosen ones of what each column is asking."""
        wanted = []
        for one, mask in zip(columns, chosen, strict=True):
            if mask.any():
                run, at = np.divmod(one.asking[mask], len(one.entries))
                entries = one.entries[at]
                wanted.append((one.runs.variable, entries, one.runs.pick(run, entries)))
        return ask_model(self._decide, self.batch.joined, wanted)
