"""A digest of a table's content that ignores the order of its rows and columns."""

import hashlib
import pickle
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.data.tables import Table

_known: WeakKeyDictionary[Table, dict[tuple[str, ...], str]] = WeakKeyDictionary()


def table_digest(table: Table, columns: Sequence[str]) -> str:
    names = tuple(sorted(columns, key=str))
    digests = _known.setdefault(table, {})
    if names not in digests:
        total = 0
        for rows in table.unconverted_chunks(names):
            mixed = np.zeros(len(rows), dtype=np.uint64)
            for name in names:
                mixed = pd.util.hash_array(mixed + _cell_hashes(rows[name]))
            total += int(mixed.sum())
        digests[names] = hashlib.sha256(repr((names, total % 2**64)).encode()).hexdigest()
    return digests[names]


def _cell_hashes(column: Column) -> Array:
    if column.dtype.kind in "biuf":  # the same for 1, 1.0 and True, however they are stored
        column = column.astype(float)
    try:
        return pd.util.hash_pandas_object(column, index=False).to_numpy()
    except TypeError:  # cells such as images
        return _cell_hashes(column.map(lambda cell: hashlib.sha256(pickle.dumps(cell)).hexdigest()))
