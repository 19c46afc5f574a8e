"""How one setting of a method did on the tuning rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_fairgate.mitigation.aiming.gauge import Reading

_RARE = 0.05
TIGHT = 0.5  # in standard errors: a setting with no more room than this needs no further search


def is_near_constant(favorable_rate: float, rate_before: float) -> bool:
    """Whether the rarer decision has all but gone, which closes any gap and helps nobody."""
    rarer, before = (min(rate, 1 - rate) for rate in (favorable_rate, rate_before))
    return rarer == 0 or rarer < max(before / 4, min(_RARE, before / 3))


@dataclass(frozen=True)
class Point:
    """One setting on the tuning rows.

    Attributes:
        gap: The aim's metric, turned so that higher is worse.
        cost: The accuracy lost or, where the rate is kept, the share of true favourable cases.
        shortfall: Of the gauge that is furthest from its target; at most 0 if all are there.
        merit: What settings are chosen by; −inf for a nearly constant model.
    """

    gap: float
    cost: float
    shortfall: float
    merit: float
    readings: Sequence[Reading]

    @property
    def meets(self) -> bool:
        return self.shortfall <= 0 and self.merit > -math.inf

    @property
    def is_sure(self) -> bool:
        return self.merit > -math.inf and all(one.is_sure for one in self.readings)
