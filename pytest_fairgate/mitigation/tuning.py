"""What tunes a method and what wins a trial: fairness gained minus accuracy lost."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from pytest_fairgate.errors import FairgateError

_RARE = 0.05
T = TypeVar("T")


def is_near_constant(favorable_rate: float, rate_before: float) -> bool:
    """Whether the rarer decision has all but gone, which closes any gap and helps nobody."""
    rarer, before = (min(rate, 1 - rate) for rate in (favorable_rate, rate_before))
    return rarer == 0 or rarer < max(before / 4, min(_RARE, before / 2))


def best_of(candidates: Iterable[T], merit: Callable[[T], float]) -> T:
    """The first candidate with the highest merit."""
    highest, best = max(((merit(one), one) for one in candidates), key=lambda pair: pair[0])
    if highest == -math.inf:
        raise FairgateError("Every setting gives nearly all training rows the same decision.")
    return best
