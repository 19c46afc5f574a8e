"""The hook through which the plugin learns of comparisons. It loads in every pytest run."""

from collections.abc import Callable
from typing import Any

# Each is told the measure, the operator, the limit and the result.
observers: list[Callable[[Any, str, float, bool], None]] = []


def announce(measure: object, symbol: str, limit: float, result: bool) -> None:
    if observers:  # only the innermost, where one pytest run starts another
        observers[-1](measure, symbol, limit, result)
