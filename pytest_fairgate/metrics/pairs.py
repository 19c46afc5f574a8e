"""Inputs beside the counterfactuals that get another decision."""

from collections.abc import Callable, Container, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, a_row_of_each, distinct, mixed_in
from pytest_fairgate.data.counterfactuals import counterfactuals
from pytest_fairgate.data.swapped import columns_set_by
from pytest_fairgate.metrics.outcomes import Outcomes

_MOST_WORDS_SHOWN = 6


def pairs_among(
    outcomes: Outcomes,
    sets: Sequence[Sequence[Attribute]],
    rows: pd.DataFrame,
    positions: Array,
    own: Array,
    decide: Callable[[pd.DataFrame, Array], Array],
    names: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Those of `rows` that a counterfactual flips, each with the first one that does.

    Args:
        outcomes: Says which decisions differ, and what they are called.
        sets: The attributes that change together, the smallest sets first.
        rows: The model's features.
        positions: Where in the table each row is, or the real row that it was made from.
        own: The rows' own decisions.
        decide: Gives the decisions for other rows, which were made from those at some positions.
        names: What the decisions are called, if they are not the model's classes.

    Returns:
        The features, `row`, `counterfactual` (in words), `counterfactual_<column>` for each column
        that a counterfactual can set, `decision` and `counterfactual_decision`.
    """
    waiting, flips = np.ones(len(rows), dtype=bool), own.copy()
    places, parts = [np.arange(0)], [rows.iloc[:0]]
    for changing in sets:
        asked = np.flatnonzero(waiting)
        for owners, altered in counterfactuals(changing, rows.iloc[asked], positions[asked]):
            still = waiting[asked[owners]]
            if still.any():
                at, altered = asked[owners[still]], altered[still]
                flips[at] = decide(altered, positions[at])
                hit = outcomes.task.differs(flips[at], own[at])
                waiting[at[hit]] = False
                places.append(at[hit])
                parts.append(altered[hit])
    order = np.argsort(np.concatenate(places))
    found, others = rows[~waiting], pd.concat(parts).iloc[order]
    changed = {name for changing in sets for one in changing for name in columns_set_by(one)}
    others = others[[name for name in rows.columns if name in changed]]
    own, flips = own[~waiting], flips[~waiting]
    if own.dtype.kind != "f":  # else they are a regression's numbers
        classes = pd.Series(names or outcomes.classifier.rule.classes).to_numpy()
        own, flips = classes[own], classes[flips]
    return beside(
        found,
        {
            "row": positions[~waiting],
            "counterfactual": _in_words(found, others),
            **{f"counterfactual_{name}": column.array for name, column in others.items()},
            "decision": own,
            "counterfactual_decision": flips,
        },
    )


def beside(rows: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """`rows` with more columns."""
    return rows.assign(**{free_name(name, rows.columns): one for name, one in columns.items()})


def free_name(name: str, taken: Container[Any]) -> str:
    """`name`, with an underscore before it if a feature has it too."""
    return free_name(f"_{name}", taken) if name in taken else name


def _in_words(rows: pd.DataFrame, others: pd.DataFrame) -> Array:
    """Such as 'sex: Female → Male'."""
    keys = np.zeros(len(rows), dtype=np.uint64)
    for name in others.columns:
        keys = mixed_in(mixed_in(keys, distinct(rows[name])[0]), distinct(others[name])[0])
    kinds = pd.factorize(keys)[0]
    examples = (table[others.columns].iloc[a_row_of_each(kinds)] for table in (rows, others))
    texts = [
        ", ".join(
            f"{name}: {_difference(str(old), str(new))}"
            for name, old, new in zip(others.columns, olds, news, strict=True)
            if str(old) != str(new)
        )
        for olds, news in zip(*(one.to_numpy(dtype=object) for one in examples), strict=True)
    ]
    return np.asarray(np.array(texts, dtype=object)[kinds])


def _difference(old: str, new: str) -> str:
    """Of a long text, only the words that differ."""
    before, after = old.split(), new.split()
    if len(before) <= _MOST_WORDS_SHOWN:
        return f"{old} → {new}"
    edits = (
        f"{' '.join(before[start:stop])} → {' '.join(after[other_start:other_stop])}"
        for kind, start, stop, other_start, other_stop in SequenceMatcher(
            None, before, after, autojunk=False
        ).get_opcodes()
        if kind != "equal"
    )
    return "; ".join(dict.fromkeys(edits))
