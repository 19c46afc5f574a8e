"""A time after which a profile's work stops, wherever it has got to."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

_deadline = ContextVar("deadline", default=math.inf)


class OutOfTimeError(Exception):
    """Raised between two steps of work, so that whatever was finished can still be used."""


@contextmanager
def stopping_after(seconds: float) -> Iterator[None]:
    """Leave the block quietly at the first `check_time` after `seconds`."""
    token = _deadline.set(monotonic() + seconds)
    try:
        yield
    except OutOfTimeError:
        pass
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    return _deadline.get() - monotonic()


def check_time() -> None:
    if seconds_left() <= 0:
        raise OutOfTimeError
