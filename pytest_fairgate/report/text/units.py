"""Figures for a lay reader: a gap between percentages is in points, and not a decimal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Unit:
    factor: int
    suffix: str
    places: int

    def sized_for(self, values: Iterable[float | None]) -> "Unit":
        """With one decimal place if any of these is large, so that all are written alike."""
        return replace(self, places=1) if any(abs(one or 0) >= 10 for one in values) else self

    def number(self, value: float, beside: float | None = None) -> str:
        """Without the suffix. `beside` is a figure from which it must be told apart."""
        for places in range(self.places, 16):
            if beside in (None, value) or self._at(value, places) != self._at(beside or 0, places):
                break
        return self._at(value, places)

    def text(self, value: float | None, beside: float | None = None) -> str:
        return "n/a" if value is None else self.number(value, beside) + self.suffix

    def as_typed(self, limit: float) -> str:
        """A limit, with every digit that it has and no more."""
        shown = f"{self.factor * limit:,.10g}"
        return shown + (self.suffix.removesuffix("s") if shown == "1" else self.suffix)

    def span(self, low: float, high: float) -> str:
        """'17.7 to 20.5 points', or '5.3% to 7.0%'."""
        is_word = self.suffix.startswith(" ")
        return f"{self.number(low) if is_word else self.text(low)} to {self.text(high)}"

    def change(self, size: float, beside: float | None = None) -> str:
        """How far a value moved, which is in points for a percentage, and never rounds to 0."""
        unit, smallest = self.of_change, 10.0**-self.places / self.factor
        if 0 < size < smallest / 2 and beside is None:
            return f"under {unit.text(smallest)}"
        return unit.text(size, 0 if size < smallest / 2 else beside)

    @property
    def of_change(self) -> "Unit":
        return POINTS if self == PERCENT else self

    def _at(self, value: float, places: int) -> str:
        return f"{self.factor * value:z,.{places}f}"


POINTS = Unit(100, " points", 1)
PERCENT = Unit(100, "%", 1)
NUMBER = Unit(1, "", 3)
