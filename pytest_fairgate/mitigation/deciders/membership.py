"""Which training group a new row belongs to, and which coin it holds, from that row alone."""

from collections.abc import Hashable
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MISSING, read_attribute
from pytest_fairgate.data.columns import Array, a_row_of_each, distinct, mixed_in
from pytest_fairgate.data.protected import Protected, as_list
from pytest_fairgate.data.row_hash import coins, hash_cells
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.problem import Problem

_UNSEEN = -2
_MOST_ON_ONE_COIN = 0.1  # of the rows


class Membership:
    """Maps rows to positions in the problem's groups; −1 for a group that training lacked."""

    def __init__(self, problem: Problem) -> None:
        described = {one.name: one for one in problem.dataset.protected}
        self.names = problem.protected
        self._protected = [described[name] for name in self.names]
        self.columns = [column for one in self._protected for column in one.columns]
        self._groups = [list((one.unpooled or one).groups) for one in problem.attributes]
        positions = [
            {**{name: at for at, name in enumerate(one.groups)}, MISSING: -1}
            for one in problem.attributes
        ]
        keys = [key if len(positions) > 1 else (key,) for key in problem.grouping.names]
        self._known = {
            tuple(map(dict.__getitem__, positions, as_list(key))): group
            for group, key in enumerate(keys)
        }

    @property
    def known_groups(self) -> dict[str, list[Hashable]]:
        """For each attribute whose groups are its values, those of the training rows."""
        pairs = zip(self._protected, self._groups, strict=True)
        return {one.name: groups for one, groups in pairs if not (one.cuts or one.one_hot)}

    def __call__(self, rows: pd.DataFrame) -> Array:
        codes = [_codes(*pair, rows) for pair in zip(self._protected, self._groups, strict=True)]
        found = pd.factorize(reduce(mixed_in, codes, np.zeros(len(rows), dtype=np.uint64)))[0]
        keys = zip(*(one[a_row_of_each(found)].tolist() for one in codes), strict=True)
        return np.asarray(np.array([self._known.get(key, -1) for key in keys], dtype=int)[found])


def _codes(protected: Protected, groups: list[Hashable], rows: pd.DataFrame) -> Array:
    """As `Attribute.codes`. A few rows may lack the privileged value, so pooling is done here."""
    if protected.cuts is None and protected.one_hot is None:
        codes, values = distinct(rows[protected.name])
        known = dict(
            zip(hash_cells(pd.Series(groups, dtype=object)), range(len(groups)), strict=True)
        )
        exact = {name: at for at, name in enumerate(groups)}
        seen = zip(values, hash_cells(values), strict=True)
        codes = np.array([*(exact.get(v, known.get(h, _UNSEEN)) for v, h in seen), -1])[codes]
    else:
        codes = read_attribute(replace(protected, privileged=None), rows[protected.columns]).codes
    if protected.privileged is None:
        return codes
    pools = [int(group not in as_list(protected.privileged)) for group in groups]
    return np.asarray(np.array([*pools, 1, -1])[codes])  # an unseen value is one of the rest


class Coin:
    """Blind to every protected column, so that changing one never changes the toss."""

    def __init__(self, problem: Problem) -> None:
        dataset, classifier = problem.dataset, problem.classifier
        hidden = {column for one in dataset.protected for column in one.columns}
        hidden |= {column for column in (dataset.label, dataset.weight) if column is not None}
        # A recorded decision alone would give a whole group the same coin.
        readable = problem.shared_columns if classifier.recorded else classifier.features
        self.columns = [column for column in readable if column not in hidden]
        self._seed = problem.seed

    def __call__(self, rows: pd.DataFrame) -> Array:
        return coins(rows[self.columns], self._seed)

    def has_enough_sides(self, problem: Problem) -> bool:
        """Rows that share a coin win or lose together, so most of them must have their own."""
        rows = problem.rows.iloc[at_random(len(problem.rows), 2_000)]
        return bool(pd.Series(self(rows)).value_counts(normalize=True).max() <= _MOST_ON_ONE_COIN)

    def require_enough_sides(self, problem: Problem) -> None:
        if not self.has_enough_sides(problem):
            raise FairgateError(
                "It draws lots by the rows' unprotected columns, and too many rows are equal in "
                "those. Add a column that tells rows apart, such as an id."
            )


def draw(chances: Array, tosses: Array) -> Array:
    """The option that each toss lands on."""
    return np.searchsorted(np.cumsum(chances)[:-1] / chances.sum(), tosses, side="right")
