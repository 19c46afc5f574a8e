"""CDS under `select`: whose score crosses the cut when only their protected attributes change."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import counterfactuals
from pytest_fairgate.metrics.counterfactuals import Counterfactuals
from pytest_fairgate.metrics.pairs import pairs_among
from pytest_fairgate.metrics.scores.values import read_scores
from pytest_fairgate.progress import Progress

_ROUNDING = 1e-6  # a model may round the same row differently in another batch
_ROWS_ASKED_AGAIN = 32
_SIDES = ("not selected", "tied at the cut", "selected")


class Crossings(Counterfactuals):
    """The cut stays where the real rows put it, so that one row's change is judged by itself."""

    @cached_property
    def _cuts(self) -> Array:
        assert self._outcomes.selection is not None
        scores = self._outcomes.scores
        return scores.ordering.cut_points(self._outcomes.selection, scores.merit)

    def _try_chunk(
        self, changing: Sequence[Attribute], span: slice, rows: pd.DataFrame, progress: Progress
    ) -> Array:
        own = self._side(self._outcomes.scores.merit[span], self._cuts[span])
        changed = np.zeros(len(rows), dtype=bool)
        for owners, altered in counterfactuals(changing, rows, span):
            crosses = self._new_side(altered, span.start + owners) != own[owners]
            if crosses.any() and not changed.any():  # it may draw lots for just these
                self._outcomes.consistency.confirm_repeatable(altered[crosses][:_ROWS_ASKED_AGAIN])
            changed[owners] |= crosses
            progress.advance(len(owners))
        return changed

    def _pairs_of(
        self, sets: Sequence[Sequence[Attribute]], rows: pd.DataFrame, at: Array
    ) -> pd.DataFrame:
        own = self._side(self._outcomes.scores.merit[at], self._cuts[at])
        return pairs_among(self._outcomes, sets, rows, at, own, self._new_side, _SIDES)

    def _new_side(self, altered: pd.DataFrame, positions: Array) -> Array:
        """Of rows that were made from those at `positions`."""
        new, old = self._merit(altered), self._outcomes.scores.merit[positions]
        stayed = np.isclose(new, old, rtol=_ROUNDING, atol=0)
        return self._side(np.where(stayed, old, new), self._cuts[positions])

    def _merit(self, rows: pd.DataFrame) -> Array:
        classifier = self._classifier
        outputs, rule = classifier.outputs(rows), classifier.rule
        classifier.require_valid(rule.decide(outputs), "counterfactual row")
        return read_scores(self._dataset, outputs, rule, classifier.task.favors(rule.classes)).merit

    def _side(self, merit: Array, cuts: Array) -> Array:
        """Among `_SIDES`. At the cut a row shares a place, but at the median it gets none."""
        assert self._outcomes.selection is not None
        tied = 0 if self._outcomes.selection.kind == "above-median" else 1
        return np.where(merit == cuts, tied, 2 * (merit > cuts))
