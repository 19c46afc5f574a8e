"""A metric: statistics and a contrast put together, and what follows from those."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.contrasts import Contrast
from pytest_fairgate.metrics.statistics import (
    Event,
    Explained,
    FlipRate,
    OfScores,
    Rate,
    Statistic,
)

if TYPE_CHECKING:
    from pytest_fairgate.data.columns import Array

Value = TypeVar("Value", float, "Array")


@dataclass(frozen=True)
class Metric:
    """One entry of the catalogue. Other code asks it for a trait, and never for its name.

    Attributes:
        statistics: Of one kind. Several rates share their `hit`, among rows that do not overlap.
        scope: What a limit on it is checked on, given an audit's protected attributes.
        bounds: The least and the greatest limit that makes sense; the greatest may be infinite.
        sees_rare_favor: Whether it can still fail when few rows get the favourable decision.
        in_units: What takes the place of `statistics` in a regression. Its value is then in the
            output's own units, and has no upper bound.
    """

    name: str
    title: str
    sentence: str
    statistics: tuple[Statistic, ...]
    contrast: Contrast
    higher_is_better: bool = False
    scope: Literal["each", "joint", "each and joint", "whole"] = "each"
    bounds: tuple[float, float] = (0, 1)
    sees_rare_favor: bool = False
    in_units: Statistic | None = None

    @property
    def for_regression(self) -> "Metric":
        """This metric as a regression has it. Its bounds are the widest that any audit allows."""
        if self.in_units is None:
            return self
        return replace(self, statistics=(self.in_units,), bounds=(0, math.inf))

    def as_asked(self, options: Mapping[str, Any], decide: str) -> "Metric":
        """This metric with its method's further arguments. Raises if it would ignore any."""
        if decide == "proven-fair" and not self.statistics[0].can_prove_fair:
            raise FairgateError(
                f"{self.name} cannot honour decide='proven-fair', as it can prove that there is "
                "a gap but never that there is none. Ask for it in a second audit without that."
            )
        for name in options:
            if name not in self.statistics[0].arguments:
                raise FairgateError(f"{self.name} takes no argument {name!r}. Leave it out.")
        return replace(self, statistics=tuple(replace(one, **options) for one in self.statistics))

    @property
    def arguments(self) -> dict[str, int]:
        """The further arguments of its method, such as `depth`, with their values."""
        return {name: int(getattr(one, name)) for one in self.statistics for name in one.arguments}

    @property
    def limit_key(self) -> str:
        return f"{'min' if self.higher_is_better else 'max'}_{self.name}"

    @property
    def rates(self) -> tuple[Rate, ...]:
        """Its statistics if they are rates, else nothing."""
        return tuple(one for one in self.statistics if isinstance(one, Rate))

    @property
    def decided_among(self) -> Event | None:
        """The event that picks the rows of its rate, if the decision has a say in that."""
        picks = (rate.among for rate in self.rates if rate.among and rate.among.reads_decision)
        return next(picks, None)

    @property
    def compares_groups(self) -> bool:
        return self.contrast.compares_groups

    @property
    def marks_lowest(self) -> bool:
        """Whether the group with the lowest value may be shown as the worst served."""
        return self.compares_groups and all(one.lowest_is_worst for one in self.statistics)

    @property
    def about_fairness(self) -> bool:
        """Whether it depends on the protected attributes."""
        return self.scope != "whole"

    @property
    def profiled(self) -> bool:
        """Whether a causal profile can explain it, and decisions alone can be tuned for it."""
        return self.about_fairness and bool(self.rates)

    @property
    def counts_labels(self) -> bool:
        """Whether only rows with a label can be counted."""
        if any(isinstance(one, OfScores) and one.reads_label for one in self.statistics):
            return True
        return any(event.reads_label for one in self.statistics for event in one.events)

    @property
    def reads_scores(self) -> bool:
        """Whether it is of the scores themselves, and so has no use for a cut-off."""
        return any(isinstance(one, OfScores) for one in self.statistics)

    @property
    def reads_favorable(self) -> bool:
        """Whether it depends on which classes are favourable, and tells no others apart."""
        return all(one.reads_favorable for one in self.statistics)

    @property
    def needs_counterfactuals(self) -> bool:
        return any(isinstance(one, FlipRate) for one in self.statistics)

    @property
    def needs_explanations(self) -> bool:
        return any(isinstance(one, Explained) for one in self.statistics)

    def is_like(self, other: "Metric") -> bool:
        """Whether both give the same value for the same attributes, as SPD and GDS do."""
        return (self.statistics, self.contrast) == (other.statistics, other.contrast)

    def unfairness(self, value: Value) -> Value:
        """A value of this metric, turned so that higher is always worse."""
        return 1 - value if self.higher_is_better else value
