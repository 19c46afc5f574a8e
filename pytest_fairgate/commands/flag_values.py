"""The values of flags as configuration holds them. argparse names these in its errors."""

from typing import Any


def number(text: str) -> float:
    """Whole if it was written so."""
    return int(text) if text.strip().isdecimal() else float(text)


def numbers(text: str) -> float | list[float]:
    """One, or a list of those between commas."""
    found = list(map(number, text.split(",")))
    return found if found[1:] else found[0]


def selection(text: str) -> Any:
    """'top=5,10' as {'top': [5, 10]}. The audit says what is wrong with any other form."""
    kind, _, values = text.partition("=")
    return {kind: numbers(values)} if values else text
