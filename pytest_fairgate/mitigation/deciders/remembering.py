"""A trial's candidates ask the untouched model about the same rows, so it answers only once."""

import copy
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import pandas as pd

from pytest_fairgate.data.columns import only
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.parts import hashed

Answer = TypeVar("Answer")

_answers: ContextVar[dict[object, Any] | None] = ContextVar("answers", default=None)


@contextmanager
def remembering_answers() -> Iterator[None]:
    """Only for a model that repeats itself, and that stays as it is meanwhile."""
    token = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(token)


def once(ask: Callable[[pd.DataFrame], Answer], model: Classifier, rows: pd.DataFrame) -> Answer:
    """`ask(rows)`, which depends on nothing but `model` and the rows."""
    known = _answers.get()
    if known is None:
        return ask(rows)
    given = only(rows, model.features)
    # Other objects than texts may be large, or have no pickle.
    objects = (
        given[name] for name, kind in given.dtypes.items() if pd.api.types.is_object_dtype(kind)
    )
    if not all(map(pd.api.types.is_string_dtype, objects)):
        return ask(rows)
    key = model, hashed(pickle.dumps(given))
    if key not in known:
        known[key] = ask(rows)
    answer: Answer = copy.deepcopy(known[key])
    return answer
