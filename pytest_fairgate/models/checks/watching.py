"""Seeing what each model and encoder is really given, however deeply it is wrapped.

A calibrator, a search, a class of the user's own or a closure can each hide a model, and each can
change its input on the way. So the wrappers are not taken apart. The model is run, and Python's
profiling hook reports each call that reaches something which remembers its training.
"""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from types import CodeType, FrameType
from typing import Any, NamedTuple

import pandas as pd

from pytest_fairgate.models.adapters.base import Categories, Reader, TrainedOn
from pytest_fairgate.models.adapters.encoders import (
    RecordsReader,
    TransformerReader,
    VocabularyReader,
)
from pytest_fairgate.models.adapters.registry import ADAPTERS
from pytest_fairgate.models.conforming import Typed


class Reading(NamedTuple):
    """One table as it reached one reader."""

    reader: Reader
    table: pd.DataFrame
    stated: TrainedOn
    raised: bool = False

    @property
    def named_table(self) -> pd.DataFrame:
        """The table, with the names that the reader takes an array's columns to have."""
        names, unnamed = self.stated.names, isinstance(self.table.columns, pd.RangeIndex)
        fits = names is not None and len(names) == self.table.shape[1]
        return self.table.set_axis(names or [], axis=1) if unnamed and fits else self.table

    @property
    def is_fitted(self) -> bool:
        """Whether the reader remembers a training, as a bare wrapper does not."""
        return bool(self.stated.names) or self.stated.by_position


class _TypedReader(Reader):
    """`Typed` hides the values that a model does not know, so they are counted here."""

    calls = ("transform",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return isinstance(value, Typed)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        known = self.original.categories.items()
        return TrainedOn(categories={name: Categories(list(values)) for name, values in known})


_READERS: tuple[type[Reader], ...] = (
    _TypedReader,
    RecordsReader,
    VocabularyReader,
    TransformerReader,
    *ADAPTERS,
)
_CALLS = frozenset(call for kind in _READERS for call in kind.calls)
_CARRIERS = frozenset(name for kind in _READERS for name in kind.carriers)


class Watch:
    """Keeps its readers, since asking a model what it was trained on can be slow."""

    def __init__(self) -> None:
        self._readers: dict[tuple[int, str], Reader | None] = {}
        self._kept: list[Any] = []  # so that no id is used again
        # Each reader that the last block called, with its arguments, whether a table or not.
        self.calls: list[tuple[Reader, list[Any]]] = []

    @contextmanager
    def readings(self) -> Iterator[list[Reading]]:
        """Yields a list that is filled when the block ends, even if it ends in an error."""
        calls: list[tuple[FrameType, list[Any]]] = []
        raised: set[FrameType] = set()
        found: list[Reading] = []
        carried: dict[int, list[Any]] = {}
        ended = False

        def note(frame: FrameType, event: str, result: Any) -> None:
            code = frame.f_code
            if ended:  # a thread that started during the block has outlived it
                sys.setprofile(None)
            elif event == "call" and code.co_name in _CALLS and _is_method(code):
                arguments = _arguments(frame)
                calls.append((frame, [carried.get(id(one), [one])[-1] for one in arguments]))
            elif event == "return" and result is None and code.co_name in _CALLS:
                raised.add(frame)  # none of these calls returns None unless it fails
            elif event == "call" and code.co_qualname in _CARRIERS:
                carrier, table, *_ = _arguments(frame)
                carried[id(carrier)] = [carrier, table]

        try:
            with _profiled_by(note):
                yield found
        finally:
            ended = True
            self.calls = []
            for frame, (owner, *arguments) in calls:
                if (reader := self._reader(frame.f_code.co_name, owner)) is None:
                    continue
                if frame not in raised:
                    self.calls.append((reader, arguments))
                if (table := reader.given(arguments)) is not None:
                    found.append(reading(reader, table)._replace(raised=frame in raised))

    def _reader(self, call: str, owner: Any) -> Reader | None:
        key = id(owner), call
        if key not in self._readers:
            kinds = (one for one in _READERS if call in one.calls and one.recognises(owner))
            self._readers[key] = next((kind(owner) for kind in kinds), None)
            self._kept.append(owner)
        return self._readers[key]


def _is_method(code: CodeType) -> bool:
    """The user's own `predict(model, rows)` may change the rows before the model gets them."""
    return code.co_argcount >= 2 and code.co_varnames[0] == "self"


def _arguments(frame: FrameType) -> list[Any]:
    code = frame.f_code
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [frame.f_locals.get(name) for name in names]


def reading(reader: Reader, table: pd.DataFrame) -> Reading:
    """What `reader` states about `table`."""
    stated = reader.trained_on(table)
    has_names = not isinstance(table.columns, pd.RangeIndex)
    in_order = stated.by_position or (not has_names and stated.names is not None)
    return Reading(reader, table, replace(stated, by_position=in_order))


@contextmanager
def _profiled_by(function: Any) -> Iterator[None]:
    """Python's hook is per thread, so work that is handed to a pool takes the hook along."""
    submit = ThreadPoolExecutor.submit

    def submit_watched(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        return submit(pool, _hooked(function)(job), *args, **kwargs)

    with ExitStack() as stack:
        if joblib := sys.modules.get("joblib"):
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        stack.callback(setattr, ThreadPoolExecutor, "submit", submit)
        ThreadPoolExecutor.submit = submit_watched  # type: ignore[method-assign]
        stack.callback(threading.setprofile, threading.getprofile())
        threading.setprofile(function)
        with _hooked(function):
            yield


@contextmanager
def _hooked(function: Any) -> Iterator[None]:
    previous = sys.getprofile()
    sys.setprofile(function)
    try:
        yield
    finally:
        sys.setprofile(None)
        # cProfile's object is not a function, and has its own way back.
        getattr(previous, "enable", lambda: sys.setprofile(previous))()
