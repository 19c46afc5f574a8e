"""What goes to a service and what comes back, as plain values."""

import hashlib
import json
import pickle
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.service.sending import Row


def as_rows(inputs: Any) -> list[Row]:
    if isinstance(inputs, pd.DataFrame):
        # NaN is true, so `if not row["employer"]` would overlook a missing text.
        texts = (one for _, one in inputs.items() if one.dtype.kind == "O" and one.hasnans)
        blanked: dict[Any, Any] = {x.name: x.astype(object).where(x.notna(), None) for x in texts}
        return with_values(inputs, blanked).to_dict("records")
    if isinstance(inputs, list) and all(isinstance(row, dict) for row in inputs):
        return inputs
    raise FairgateError(
        f"A Service takes rows, and was given a {type(inputs).__name__}. Have transform return a "
        "DataFrame, or do its work inside the service's function."
    )


def keys_of(row: Row, repeats: range) -> list[bytes]:
    """The digest of the row with each repeat's number."""
    digest = hashlib.sha256(json.dumps(list(row.items()), default=_as_text).encode()).digest()
    return [digest + str(repeat).encode() for repeat in repeats]


def as_answer(result: Any) -> Any:
    """The same whether it has just been given, or is read from the cache."""
    result = result.tolist() if hasattr(result, "tolist") else result
    if isinstance(result, list | tuple):
        return [as_answer(part) for part in result]
    if not isinstance(result, str | int | float | None):
        raise FairgateError(
            f"The service's function returned a {type(result).__name__}. It must return one "
            "decision, one score, or a list with a score for each class."
        )
    return json.loads(json.dumps(result))


def is_missing(answer: Any) -> bool:
    return bool(np.any(pd.isna(answer)))


def _as_text(cell: Any) -> list[str]:
    """An array's `repr` leaves out its middle, and an image's has only its address."""
    if hasattr(cell, "__array__") and (array := np.asarray(cell)).dtype != object:
        return [str(array.shape), array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()]
    return [type(cell).__name__, hashlib.sha256(pickle.dumps(cell, protocol=4)).hexdigest()]
