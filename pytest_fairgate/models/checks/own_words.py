"""Code that holds one of a column's values in another spelling than the table's.

In `rows.race == "Black"`, the table's "black" is overlooked, though the other groups are not.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column, distinct_objects, with_values
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.synonyms import GROUP_NAMES, SYNONYMS
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, surely_differ, try_on
from pytest_fairgate.models.names import is_kind_of, squeezed
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_LEAST_SHARE = 0.05  # of the rows, for a value that is not a protected one
_MOST_VALUES, _MOST_TRIED, _LONGEST = 100, 4, 60
_ROWS_IN_ALL = 64
_ANSWERS = ("yes", "no", "male", "female")
_SIGNS = re.compile(r"[+<>=]|^-|-$")  # which tell A+ from A, and <40 from >40
_MEANINGS = {
    squeezed(word): squeezed(words[1]) for words in (*SYNONYMS, *GROUP_NAMES) for word in words
}

# A key by which the likeliest come first, the column, its value, and the code's word for that.
_Suspect = tuple[tuple[Any, ...], str, Any, str]


def require_own_words(
    probe: Probe, dataset: Dataset, stated: Collection[str], most_rows: int = PROBE_ROWS
) -> None:
    """Raise if a value is mere nonsense to the model, which heeds the spelling that it holds."""
    names = [name for name in probe.rows.columns if name not in stated]
    texts = [name for name in names if probe.rows[name].dtype.kind == "O"]
    flags = [name for name in names if _is_flag(probe.rows[name])]
    if not (texts or flags) or not probe.texts:
        return
    # What a fitted model takes as it is needs no word.
    flags = [name for name in flags if name not in probe.passed_on] if _has_answers(probe) else []
    rows = next(dataset.table.chunks(probe.classifier.features))[1]
    found = [one for name in texts for one in _suspects(probe, rows, name, dataset)]
    found += [one for name in flags for one in _words_for_flag(probe, rows[name], dataset)]
    suspects = sorted(found, key=lambda one: (one[0], str(one[1:])))[:_MOST_TRIED]
    for _, name, value, word in suspects:
        having = np.flatnonzero(rows[name].isin([value]))
        size = min(most_rows, _ROWS_IN_ALL // len(suspects))
        some = rows.iloc[having[at_random(len(having), size)]]
        if _is_moved(probe, some, name, word) and _is_moved(probe, some, name, NONSENSE) is False:
            raise FairgateError(
                f"The model is blind to {name!r}: it treats {value!r} like any unknown "
                f"value, but it knows {word!r}. So it could look fairer than it is. Spell the "
                "column as in training. If the two mean different things, give a transform that "
                "raises an error for values that the column cannot have."
            )


def _suspects(probe: Probe, rows: pd.DataFrame, name: str, dataset: Dataset) -> Iterator[_Suspect]:
    """Each common value with a twin among the model's texts."""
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
        if size < least:
            continue
        for word in set().union(*(holding[key] for key in _keys(value))):
            is_same = _meaning(word) == _meaning(value) != ""
            # Of other columns, "West Virginia" is no other name for "Virginia".
            if is_same or (is_protected and (is_kind_of(value, word) or is_kind_of(word, value))):
                yield (value in words, not is_same, not is_protected, -size), name, value, word


def _has_answers(probe: Probe) -> bool:
    return any(len(text) <= _LONGEST and _keys(text)[0] in _ANSWERS for text in probe.texts)


def _is_flag(column: Column) -> bool:
    return column.dtype.kind in "biuf" and set(column.dropna().unique().tolist()) == {0, 1}


def _words_for_flag(probe: Probe, column: Column, dataset: Dataset) -> Iterator[_Suspect]:
    """Code may ask for "Yes" where an export has 1 or True."""
    is_protected = column.name in dataset.attributes
    one, zero = (column[column.isin([number])].head(1).item() for number in (1, 0))
    either = [one, zero] if is_protected else []
    meant = {"yes": [one], "no": [zero], "male": either, "female": either}
    for word in sorted(text for text in probe.texts if len(text) <= _LONGEST):
        for value in meant.get(_keys(word)[0], ()):
            yield (False, True, not is_protected, 0), str(column.name), value, word


@lru_cache(maxsize=10_000)
def _keys(text: str) -> tuple[str, ...]:
    return _meaning(text), *words_of(text)


def _meaning(text: str) -> str:
    plain = squeezed(text)
    return _MEANINGS.get(plain, plain) + "".join(_SIGNS.findall(text.strip()))


def _is_moved(probe: Probe, rows: pd.DataFrame, name: str, word: str) -> bool | None:
    """None if the model refuses the rows or the word."""
    changed = with_values(rows, {name: pd.Series([word] * len(rows))})
    return surely_differ(*(partial(try_on, probe.classifier, one) for one in (rows, changed)))
