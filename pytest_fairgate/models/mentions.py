"""The texts that a model holds, in its attributes and in the user's own code."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pandas as pd

from pytest_fairgate.models.parts import PLAIN, opened

_MOST_PARTS, _MOST_CELLS = 5_000, 1_000


def texts_in(*stages: Any) -> set[str]:
    """Those nearest the surface of a model and its transforms, such as the names of columns."""
    found: set[str] = set()
    waiting = deque([stages])
    seen: dict[int, Any] = {}  # holding each part keeps its id from being reused
    while waiting and len(seen) < _MOST_PARTS:
        value: Any = waiting.popleft()
        if isinstance(value, str):
            found.add(value)
        elif type(value) not in PLAIN and id(value) not in seen:
            seen[id(value)] = value
            with suppress(Exception):  # any object can be part of a model
                waiting.extend(islice(_parts_of(value), _MOST_PARTS))
    return found


def _parts_of(value: Any) -> Iterator[Any]:
    if isinstance(value, pd.Series):
        yield from value.index
    elif isinstance(value, pd.DataFrame) and value.size <= _MOST_CELLS:  # a table to look up in
        yield from (*value.index, *value.to_numpy().ravel().tolist())
    elif isinstance(value, dict):
        yield from (part for pair in value.items() for part in pair)
    elif isinstance(value, list | tuple | set | frozenset | pd.Index):
        yield from value
    elif hasattr(type(value), "shape"):  # weights and data name nothing, and may be huge
        yield from value if value.ndim == 1 and value.dtype.kind in "OU" else ()
    else:
        yield from (part for _, part in opened(value, ())[1])
