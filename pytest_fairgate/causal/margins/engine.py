"""Runs a profile's interventions on a linear model or a tree ensemble, without calling it.

Whatever it cannot read, and whatever the model contradicts, is left to the general path.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import OutOfTimeError, seconds_left, stopping_after
from pytest_fairgate.causal.engine import Effects, Engine
from pytest_fairgate.causal.margins.encoding import CELLS, MismatchError, differ, encode_columns
from pytest_fairgate.causal.margins.readers import read
from pytest_fairgate.causal.margins.sums import Inputs, Reading
from pytest_fairgate.causal.margins.sweep import Sweep
from pytest_fairgate.causal.row_batches import RowBatch, Study
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.adapters.estimator import steps_of
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.columnwise import is_columnwise
from pytest_fairgate.progress import Progress

_MOST_UNITS = 20_000
_MOST_MARGINS = 2**24  # for one column in one batch
_TRIAL_ROWS = 64
_HEAD_START = 8
_READING_SHARE = 0.7  # of the time that is left, so that the general path can still do something
_PLAIN_WRAPPERS = ("sklearn.", "imblearn.")


def margin_engine(classifier: Classifier, study: Study) -> Engine | None:
    """The fast path, if the model has one and there is time to read it."""
    model = classifier.model.original
    *steps, final = steps_of(model)
    # A user's own pipeline class may add a rule that only some forced values set off.
    if model is not final and not type(model).__module__.startswith(_PLAIN_WRAPPERS):
        return None
    if not all(map(is_columnwise, [*classifier.transforms, *steps])):
        return None
    engine = None
    with stopping_after(_READING_SHARE * seconds_left()), suppress(MismatchError):
        with _or_mismatch():
            reading = read(final)
        engine = None if reading is None else MarginEngine(classifier, study, reading)
    return engine


class MarginEngine(Engine):
    def __init__(self, classifier: Classifier, study: Study, reading: Reading) -> None:
        super().__init__(classifier, tuned=True)
        self._reading = reading
        self._sweep: Sweep | None = None
        with _or_mismatch():
            some = classifier.innermost_input(study.features.iloc[:2])
            if some.shape[1] > _MOST_UNITS:
                raise MismatchError
            margins = self._raw(some, min(2, len(study.features)))
            self._owners, inputs = encode_columns(
                self._units, study.features, study.variables, reading.mixed
            )
        tangled = set(self._owners[list(reading.tangled)].tolist())
        self._inputs: dict[ColumnVariable, Inputs] = {
            one: inputs[one]
            for at, one in enumerate(study.variables)
            if at not in tangled and one.name not in study.moving
        }
        width = max(len(self._owners), len(study.variables))
        runs = 32 + max(len(one.forced) for one in study.variables)
        room = min(CELLS // width, _MOST_MARGINS // (len(margins) * runs))
        self._entries = min(self.ENTRIES, reading.sum.most_entries, room)
        slow = len(tangled - {-1}) / len(study.variables)
        self.column_cost = slow * self.column_cost + min(self.column_cost, reading.sum.cost)
        self.HEAD_START = 1 if slow else _HEAD_START
        # The budget and the deadline count on this path, so they must know now if it is closed.
        self._sweep_of(next(study.batches(_TRIAL_ROWS, with_counterfactuals=False)))

    def run(
        self, study: Study, effects: Effects, donors: Array, tally: Tally, progress: Progress
    ) -> None:
        for batch in study.batches(self._entries):
            waiting = dict(effects.columns)
            fast = [(one, self._inputs[one]) for one in waiting if one in self._inputs]
            try:
                for forced in self._sweep_of(batch).force(fast, donors) if fast else ():
                    assert self._sweep is not None
                    effect = waiting.pop(forced.runs.variable)
                    tally.add(effect, batch, self._sweep.before, forced.after, forced.entries)
                    progress.advance(len(batch.positions) * effect.runs)
            except MismatchError:
                self._inputs = {}
            if waiting:
                self._force(study, batch, waiting, donors, tally, progress)

    def _sweep_of(self, batch: RowBatch) -> Sweep:
        if self._sweep is None or self._sweep.batch is not batch:
            self._sweep, rows = None, batch.joined
            with _or_mismatch():
                given = self.classifier.innermost_input(rows)
                units, raw = self._reading.units(given), self._raw(given, len(rows))
            # Each column must feed its units in these rows as it did in the probes.
            positions = batch.positions[batch.owner]
            for variable, (own, table) in self._inputs.items():
                if differ(units[:, own], table[variable.own(positions)]).any():
                    raise MismatchError
            before = self._decide(rows)
            summed = self._reading.sum.over(units, self._owners, before.dtype.kind == "f")
            self._sweep = Sweep(self._decide, batch, before, summed, raw)
        return self._sweep

    def _decide(self, rows: pd.DataFrame) -> Array:
        with _or_mismatch():
            return np.concatenate(list(map(self.classifier.decide, self._pieces(rows))))

    def _units(self, rows: pd.DataFrame) -> Array:
        return self._reading.units(self.classifier.innermost_input(rows))

    def _raw(self, given: Any, rows: int) -> Array:
        return np.asarray(self._reading.raw(given), dtype=float).reshape(rows, -1).T


@contextmanager
def _or_mismatch() -> Iterator[None]:
    """A library's version may store its trees otherwise, and a model may refuse some rows.

    The general path reads no trees, and says best why rows are refused.
    """
    try:
        yield
    except OutOfTimeError:
        raise
    except Exception as error:
        raise MismatchError from error
