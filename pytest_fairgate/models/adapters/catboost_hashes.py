"""Which categories a CatBoost model knows. It keeps their hashes, and not their names.

So nothing can be listed, but any spelling can be looked up.
"""

import json
import pickle
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

# As in the Python code that CatBoost exports a model to: how a hash becomes a key of a table of
# counts, and the key of an empty slot.
_MULTIPLIER = 0x4906BA494954CB65
_EMPTY = 2**64 - 1


class Hashed(NamedTuple):
    """What is kept of one column's categories."""

    keys: frozenset[int]
    whole: bool  # else only those that a tree splits on, as for a column that is one-hot encoded


def hashed_columns(model: Any) -> dict[int, Hashed]:
    """By position, each categorical column of which the model keeps something."""
    # A model with text or embeddings cannot be exported.
    other = model.get_text_feature_indices() or model.get_embedding_feature_indices()
    return {} if other or not model.get_cat_feature_indices() else _read(pickle.dumps(model))


def keys_of(spellings: Iterable[str]) -> dict[str, int]:
    """The key that each spelling has in any model. An export lists the hashes of a given pool."""
    catboost, model = sys.modules["catboost"], _smallest_model()
    pool = catboost.Pool([[text] for text in spellings], cat_features=[0])
    found = exported(model, pool)["features_info"]["cat_features_hash"]
    return {one["value"]: _key(one["hash"]) for one in found}


@lru_cache(maxsize=2)  # a large model takes a second to export
def _read(pickled: bytes) -> dict[int, Hashed]:
    content = exported(pickle.loads(pickled))
    columns = content["features_info"].get("categorical_features", [])
    position = {one["feature_index"]: one["flat_feature_index"] for one in columns}
    found = {
        one["flat_feature_index"]: Hashed(frozenset(map(_key, one["values"])), whole=False)
        for one in columns
        if one.get("values")
    }
    for name, table in content.get("ctr_data", {}).items():
        first, *combined = json.loads(name)["identifier"]
        if not combined and first["combination_element"] == "cat_feature_value":
            keys = {int(key) for key in table["hash_map"][:: table["hash_stride"]]}
            found[position[first["cat_feature_index"]]] = Hashed(frozenset(keys - {_EMPTY}), True)
    return found


def _key(hashed: int) -> int:
    signed = (hashed + 2**31) % 2**32 - 2**31
    return _MULTIPLIER * _MULTIPLIER * signed % 2**64


def exported(model: Any, pool: Any = None) -> Any:
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.json")
        model.save_model(str(file), format="json", pool=pool)
        return json.loads(file.read_bytes())


@lru_cache(maxsize=1)
def _smallest_model() -> Any:
    model = sys.modules["catboost"].CatBoostRegressor(
        iterations=1, thread_count=1, logging_level="Silent", allow_writing_files=False
    )
    return model.fit([["a"], ["b"]], [0, 1], cat_features=[0])
