"""A trial's candidates ask the untouched model about the same rows, so it answers only once."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import pandas as pd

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
    known, given = _answers.get(), rows[model.features]
    # The hash of a column of objects is that of their text, which need not tell them apart.
    objects = (column for _, column in given.items() if column.dtype == object)
    if known is None or not all(map(pd.api.types.is_string_dtype, objects)):
        return ask(rows)
    key = model, *given.dtypes, hashed(pd.util.hash_pandas_object(given).to_numpy())
    if key not in known:
        known[key] = ask(rows)
    answer: Answer = copy.deepcopy(known[key])
    return answer
