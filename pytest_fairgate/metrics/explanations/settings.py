"""How an audit explains its decisions."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any


@dataclass(frozen=True)
class Explaining:
    """The part of an audit's settings that explanations use."""

    explainer: Any = "occlusion"
    top_k: int = 1
    top_ratio: float = 0.2

    @property
    def best_share(self) -> Fraction:
        """`top_ratio` as it was typed, or as the simple fraction that it was computed from."""
        typed = Fraction(str(self.top_ratio))
        simple = typed.limit_denominator(1000)
        return simple if float(simple) == self.top_ratio else typed
