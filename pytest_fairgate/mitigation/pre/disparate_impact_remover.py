"""The disparate impact remover (Feldman and others, 2015).

Each numeric feature is moved, by its rank within the row's group, to a distribution that all
groups share. The model is retrained on such rows, and no longer sees the protected columns.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, is_numeric, with_values
from pytest_fairgate.mitigation.deciders.membership import Membership
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.models.mitigated import Decider, Retrained

_RANKS = (np.arange(256) + 0.5) / 256


def fit_disparate_impact_remover(problem: Problem) -> Decider:
    judge, moves = problem.judge, True
    # A repair depends on the group, which CDS counts against it; hiding the columns does not.
    choices = (False, True) if problem.metric.needs_counterfactuals else (True,)
    if problem.is_compared or len(choices) > 1:
        tried = ((_retrained(problem, Repair(problem, one)), one) for one in choices)
        moves = judge.choose((judge.weigh_decider(decider), one) for decider, one in tried)
    return _retrained(problem.whole, Repair(problem.whole, moves))


def _retrained(problem: Problem, repair: "Repair") -> Retrained:
    retrain = Retraining(problem, repair.applied(problem.rows))
    classifier = retrain(problem.weights)
    repaired = replace(
        classifier, features=repair.features, transforms=[repair, *classifier.transforms]
    )
    return Retrained(repaired, problem.protected if repair.maps else [])


class Repair:
    """A transform of raw rows. Values stay among those observed, so codes stay valid."""

    def __init__(self, problem: Problem, moves: bool = True) -> None:
        self._membership, self._given = Membership(problem), problem.classifier.features
        rows, hidden = problem.rows, self._membership.columns
        commonest = rows.iloc[np.argmax(problem.groups == _largest(problem))]
        self._constants = {name: commonest[name] for name in hidden if name in self._given}
        # One-hot blocks and other yes-or-no columns have no ranks to speak of.
        self.maps = {
            name: _QuantileMap(_numbers(rows[name]), problem)
            for name in self._given
            if moves and name not in hidden and is_numeric(rows[name]) and rows[name].nunique() > 2
        }
        self.features = list(dict.fromkeys([*self._given, *(hidden if self.maps else [])]))

    @property
    def known_groups(self) -> dict[str, list[Any]]:
        return self._membership.known_groups if self.maps else {}

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.applied(rows)[self._given]

    def applied(self, rows: pd.DataFrame) -> pd.DataFrame:
        values = {
            name: _like(rows[name], [one] * len(rows)) for name, one in self._constants.items()
        }
        if self.maps:
            groups = self._membership(rows)
            for name, move in self.maps.items():
                values[name] = _like(rows[name], move(_numbers(rows[name]), groups))
        return with_values(rows, values)


class _QuantileMap:
    def __init__(self, values: Array, problem: Problem) -> None:
        counted = problem.equally_weighted()
        counted = counted[np.isfinite(values[counted])]
        by_group = pd.Series(values[counted]).groupby(problem.groups[counted])
        self._own = {g: np.quantile(part, _RANKS, method="inverted_cdf") for g, part in by_group}
        observed = np.unique(values[counted])
        medians = np.median(list(self._own.values()), axis=0) if self._own else _RANKS[:0]
        self._shared = observed[np.searchsorted((observed[1:] + observed[:-1]) / 2, medians)]

    def __call__(self, values: Array, groups: Array) -> Array:
        moved = values.copy()
        for group, own in self._own.items():
            members = (groups == group) & np.isfinite(values)
            # In float32, so that a tie is a tie whichever precision the rows arrive in.
            edges, found = own.astype(np.float32), values[members].astype(np.float32)
            ranks = (np.searchsorted(edges, found) + np.searchsorted(edges, found, "right")) // 2
            moved[members] = self._shared[np.minimum(ranks, len(own) - 1)]
        return moved


def _largest(problem: Problem) -> int:
    """The largest group, among those whose values are not missing."""
    complete = np.all([one.codes[problem.positions] >= 0 for one in problem.attributes], axis=0)
    return int(np.bincount(problem.groups[complete & (problem.groups >= 0)]).argmax())


def _numbers(column: Column) -> Array:
    numbers: Array = pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
    return numbers


def _like(column: Column, values: Any) -> Column:
    """`values` in the type of `column`, if that loses nothing."""
    new = pd.Series(values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return new.astype(column.dtype) if new.isin(column.cat.categories).all() else new
    whole = column.dtype.kind not in "biu" or (new.dropna() % 1 == 0).all()
    return (
        new.astype(column.dtype) if whole and (column.dtype.kind != "f" or is_numeric(new)) else new
    )
