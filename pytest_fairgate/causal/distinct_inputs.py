"""Algorithm 2 for a model that reads nothing but its columns: equal inputs are run once."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.row_batches import RowBatch, Study
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array, a_row_of_each, mixed_in, with_values

_CELLS_AT_ONCE = 2**21  # runs × entries


class DistinctInputs:
    """One batch, whose entries were decided as in `before`."""

    def __init__(
        self,
        decide: Callable[[pd.DataFrame], Array],
        study: Study,
        batch: RowBatch,
        before: Array,
        rows_per_call: int,
    ) -> None:
        self._decide, self._batch, self._before = decide, batch, before
        self._rows_per_call = rows_per_call
        # The columns in which an entry may hold another value than its row's code stands for.
        self._inexact = set(study.moving)
        self._positions = batch.positions[batch.owner]
        # A counterfactual's values follow from its frame and its row's own groups.
        frames = np.repeat(np.arange(len(batch.frames)), list(map(len, batch.owners)))
        self._keys = mixed_in(np.zeros(len(before), dtype=np.uint64), frames)
        for attribute in study.switched:
            self._keys = mixed_in(self._keys, attribute.codes[batch.places[batch.owner]])
        for variable in study.variables:
            if (kinds := _kinds_of_missing(variable, batch.joined)) is not None:
                self._keys = mixed_in(self._keys, kinds)
                self._inexact.add(variable.name)
        # The columns' parts add up, so that any one of them can be taken out again.
        self._salts = {one: at << 32 for at, one in enumerate(study.variables)}
        for variable in study.variables:
            self._keys += self._part(variable)

    def decisions(self, variable: ColumnVariable, donors: Array) -> Array:
        """(runs, entries): under each forced value, then under each shuffle."""
        alike = pd.factorize(self._keys - self._part(variable))[0]
        kinds, span = a_row_of_each(alike), len(variable.values)
        picks = variable.picks(donors, self._positions)
        known = 0 if variable.name in self._inexact else len(self._batch.owner)
        own = (alike * span + variable.own(self._positions))[:known]
        after = np.empty(picks.shape, dtype=self._before.dtype)
        step = max(1, _CELLS_AT_ONCE // len(alike))
        runs = len(variable.forced) if variable.exhaustive else len(picks)
        for start in range(0, runs, step):
            some = picks[start : min(runs, start + step)]
            codes, inputs = pd.factorize(np.concatenate([own, (alike * span + some).ravel()]))
            answers = np.empty(len(inputs), dtype=after.dtype)
            answers[codes[:known]] = self._before[:known]
            for at in range(codes[:known].max(initial=-1) + 1, len(inputs), self._rows_per_call):
                check_time()
                kind, value = np.divmod(inputs[at : at + self._rows_per_call], span)
                rows = self._batch.joined.iloc[kinds[kind]]
                altered = with_values(rows, {variable.name: variable.values.iloc[value]})
                answers[at : at + len(rows)] = self._decide(altered)
            after[start : start + len(some)] = answers[codes[known:]].reshape(some.shape)
        if variable.exhaustive:
            return variable.with_shuffles(after[:runs], donors[:, self._positions])
        return after

    def _part(self, variable: ColumnVariable) -> Array:
        salt = np.array([self._salts[variable]], dtype=np.uint64)
        return mixed_in(salt, variable.codes[self._positions])


def _kinds_of_missing(variable: ColumnVariable, rows: pd.DataFrame) -> Array | None:
    """None and NaN share a code, and an encoder tells them apart. None if there is one kind."""
    if variable.observed.dtype != object or not variable.observed.iloc[-1:].isna().any():
        return None
    column = rows[variable.name]
    kinds, found = pd.factorize(column.map(type).where(column.isna()))
    return kinds + 1 if len(found) > 1 else None
