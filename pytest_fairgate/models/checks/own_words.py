"""Code that holds one of a column's values in another spelling than the table's.

In `rows.race == "Black"`, the table's "black" is overlooked, though the other groups are not.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import distinct_objects, with_values
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.synonyms import GROUP_NAMES, SYNONYMS
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, differing, try_on
from pytest_fairgate.models.names import is_kind_of, squeezed
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_LEAST_SHARE = 0.05  # of the rows, for a value that is not a protected one
_MOST_VALUES, _MOST_TRIED, _LONGEST = 100, 4, 60
_MEANINGS = {
    squeezed(word): squeezed(words[1]) for words in (*SYNONYMS, *GROUP_NAMES) for word in words
}


def require_own_words(
    probe: Probe, dataset: Dataset, stated: Collection[str], most_rows: int = PROBE_ROWS
) -> None:
    """Raise if a value is mere nonsense to the model, which heeds the spelling that it holds."""
    kinds = probe.rows.dtypes
    names = [name for name in probe.rows.columns if kinds[name].kind == "O" and name not in stated]
    if not names or not probe.texts:
        return
    rows = next(dataset.table.chunks(probe.classifier.features))[1]
    suspects = [one for name in names for one in _suspects(probe, rows, name, dataset)]
    for _, name, value, word in sorted(suspects, key=lambda one: (one[0], str(one[1:])))[
        :_MOST_TRIED
    ]:
        having = np.flatnonzero(rows[name].isin([value]))
        some = rows.iloc[having[at_random(len(having), most_rows)]]
        if _is_moved(probe, some, name, word) and _is_moved(probe, some, name, NONSENSE) is False:
            raise FairgateError(
                f"The model is blind to {name!r}: it treats {value!r} like any unknown "
                f"value, but it knows {word!r}. So it could look fairer than it is. Spell the "
                "column as in training."
            )


def _suspects(
    probe: Probe, rows: pd.DataFrame, name: str, dataset: Dataset
) -> Iterator[tuple[Any, str, str, str]]:
    """Each common value with a twin among the model's texts, behind a key for the worst first."""
    codes, values = distinct_objects(rows[name])
    if len(values) > _MOST_VALUES or not all(isinstance(one, str) for one in values):
        return
    # The name of a dummy holds its value too.
    words = {text.removeprefix(f"{name}_") for text in probe.texts if len(text) <= _LONGEST}
    holding = defaultdict(set)  # by each of their words, so that few pairs need be compared
    for word in words.difference(values, rows.columns):
        for key in _keys(word):
            holding[key].add(word)
    is_protected = name in dataset.attributes
    least = max(FEWEST_ROWS_TO_NAME, 0 if is_protected else _LEAST_SHARE * len(rows))
    for value, size in zip(values, np.bincount(codes + 1)[1:], strict=True):
        if size < least or value in words:
            continue
        for word in set().union(*(holding[key] for key in _keys(value))):
            is_same = _meaning(word) == _meaning(value) != ""
            if is_same or is_kind_of(value, word) or is_kind_of(word, value):
                yield (not is_same, not is_protected, -size), name, value, word


@lru_cache(maxsize=10_000)
def _keys(text: str) -> tuple[str, ...]:
    return _meaning(text), *words_of(text)


def _meaning(text: str) -> str:
    return _MEANINGS.get(plain := squeezed(text), plain)


def _is_moved(probe: Probe, rows: pd.DataFrame, name: str, word: str) -> bool | None:
    """None if the model refuses the rows or the word."""
    changed = with_values(rows, {name: pd.Series([word] * len(rows))})
    own, other = (try_on(probe.classifier, one) for one in (rows, changed))
    return None if own is None or other is None else bool(differing(own, other).any())
