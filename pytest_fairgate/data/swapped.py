"""A protected attribute that lives, wholly or partly, in the words of text columns."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute, read_attribute
from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.swap import Swapper, commonest_group
from pytest_fairgate.errors import FairgateError, listing, unknown


@dataclass(frozen=True, eq=False, kw_only=True)
class Swapped(Attribute):
    """Its counterfactuals also swap words. Without a column of its own, `targets` has none."""

    swappers: Mapping[Any, Swapper]  # by text column
    row_lists: Array  # per row, the name of its own list of words
    target_lists: Array  # and per target

    def texts(self, rows: pd.DataFrame, positions: Array, targets: Array) -> dict[Any, Column]:
        """The text columns of `rows`, the table's `positions`, with the words of `targets`."""
        lists = self.row_lists[positions], self.target_lists[targets]
        columns = {}
        for name, swapper in self.swappers.items():
            if name in rows:
                known, dtype = swapper.groups, rows[name].dtype
                texts = [
                    swapper.swapped(text, own, other) if other in known else text
                    for text, own, other in zip(rows[name], *lists, strict=True)
                ]
                is_category = isinstance(dtype, pd.CategoricalDtype)  # which lacks the new texts
                columns[name] = pd.Series(texts, dtype=object if is_category else dtype)
        return columns

    def has_others_words(self, rows: pd.DataFrame, span: slice) -> Array:
        """Whether each of `rows`, the table's `span`, has another group's words, which stay."""
        found = np.zeros(len(rows), dtype=bool)
        for name, swapper in self.swappers.items():
            if name in rows:
                found |= [
                    own in swapper.groups and bool(swapper.votes(text).keys() - {own})
                    for text, own in zip(rows[name], self.row_lists[span], strict=True)
                ]
        return found


def columns_set_by(attribute: Attribute) -> list[Any]:
    """The columns and index levels that the attribute's counterfactuals can change."""
    texts = attribute.swappers if isinstance(attribute, Swapped) else ()
    return [*attribute.targets.columns, *texts]


def read_swapped(protected: Protected, swap: Mapping[Any, Any], columns: pd.DataFrame) -> Swapped:
    """`columns` has the text columns of `swap`, and the attribute's own if the table has that."""
    name = protected.name
    swappers = {
        column: Swapper({str(group): words for group, words in lists.items()})
        for column, lists in swap.items()
    }
    has_column = name in columns and name not in swap
    listed = list(dict.fromkeys(group for lists in swap.values() for group in lists))
    votes = [[swappers[text].votes(cell) for cell in columns[text]] for text in swap]
    for text, found in zip(swap, votes, strict=True):
        if not any(found):
            raise FairgateError(
                f"No row of {text!r} has a word from the swap lists of {name!r}, so no word would "
                "be swapped. List words that the texts use."
            )
    if has_column:
        own = _with_groups(columns[name], listed)
    else:
        by_name: dict[Hashable, Any] = {str(group): group for group in listed}
        winners = (commonest_group(sum(some, Counter())) for some in zip(*votes, strict=True))
        own = pd.Series([*map(by_name.get, winners), *listed], dtype=object)

    def swapped(attribute: Attribute, finest: Attribute) -> Swapped:
        names = np.array([*map(str, finest.groups), None], dtype=object)
        rows = slice(len(columns))  # the others only brought in the groups that no row is in
        targets = attribute.targets if has_column else attribute.targets[[]]
        return Swapped(
            **vars(replace(attribute, codes=attribute.codes[rows], targets=targets)),
            swappers=swappers,
            row_lists=names[finest.codes[rows]],
            target_lists=names[finest.target_groups],
        )

    attribute = read_attribute(protected, own.to_frame(name))
    finest = attribute.unpooled
    unpooled = None if finest is None else swapped(finest, finest)
    return swapped(replace(attribute, unpooled=unpooled), finest or attribute)


def _with_groups(column: Column, listed: list[Hashable]) -> Column:
    """With one more row for each listed group that no row is in, so that rows can be put in it."""
    present = {str(value) for value in column.dropna().unique()}
    absent = [group for group in listed if str(group) not in present]
    if not absent:
        return column
    if unlisted := sorted(present - set(map(str, listed))):
        raise FairgateError(
            f"{unknown(f'group of {column.name!r} in swap,', absent[0], present)} The column's "
            f"{listing(unlisted)} has no list of words."
        )
    return pd.Series([*column, *absent], dtype=object)
