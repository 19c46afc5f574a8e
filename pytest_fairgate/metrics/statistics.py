"""Statistics: what is estimated for each group. These only declare, and import nothing heavy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

if TYPE_CHECKING:
    from pytest_fairgate.data.columns import Array
    from pytest_fairgate.metrics.counting.facts import Facts
    from pytest_fairgate.metrics.scores.values import Scores

# The options that change what is measured, and what a message calls each.
OPTIONS = {
    "regression": "task='regression'",
    "select": "select",
    "cut-offs": "a list of cut-offs",
    "query": "query",
    "within": "within",
    "adjust_for": "adjust_for",
    "per_class": "per_class",
    "count": "count",
    "reference": "a reference group",
    "probabilities": "groups given as probabilities",
    "swap": "swap",
    "repeats": "a service's repeats",
}
ALL_BUT_QUERY = frozenset(OPTIONS) - {"query"}  # which only selections and ranks have a use for


@dataclass(frozen=True)
class Event:
    """Something that is true of some rows.

    Attributes:
        phrase: Completes 'a row has ...'.
        reads_class: Whether it tells apart two decisions that are both favourable, or both not.
    """

    phrase: str
    holds: Callable[["Facts"], "Array"]
    reads_decision: bool = False
    reads_label: bool = False
    reads_class: bool = False


FAVORED = Event("a favourable decision", lambda rows: rows.favored, reads_decision=True)
DESERVING = Event("a favourable label", lambda rows: rows.deserving, reads_label=True)
UNDESERVING = Event("an unfavourable label", lambda rows: ~rows.deserving, reads_label=True)
RIGHT = Event(
    "the right decision",
    lambda rows: rows.right,
    reads_decision=True,
    reads_label=True,
    reads_class=True,
)
WRONG = Event(
    "a wrong decision",
    lambda rows: rows.wrong,
    reads_decision=True,
    reads_label=True,
    reads_class=True,
)
FLIPPED = Event(
    "a decision that flips", lambda rows: rows.flipped, reads_decision=True, reads_class=True
)


@dataclass(frozen=True)
class Statistic:
    """One estimate per group. Each subclass is a kind, which `evaluation.py` knows how to measure.

    Attributes:
        column: Its name in `Measure.groups`.
        meaning: What follows a group's value in a message: '6.1% favourable'.
        lowest_is_worst: Whether the group with the lowest value is the worst served.
    """

    column: str
    meaning: str
    lowest_is_worst: bool = True

    # The keys of `OPTIONS` under which it has a meaning. Any other is refused.
    honours: ClassVar[frozenset[str]] = frozenset()
    # Those of its fields that a caller may set.
    arguments: ClassVar[tuple[str, ...]] = ()
    can_prove_fair: ClassVar[bool] = True

    @property
    def events(self) -> tuple[Event, ...]:
        """The events that it counts."""
        return ()

    @property
    def reads_favorable(self) -> bool:
        """Whether it sees a decision only as favourable or not, whatever its class."""
        return not any(event.reads_class for event in self.events)


@dataclass(frozen=True, kw_only=True)
class Rate(Statistic):
    """The weight of the rows that are a `hit`, over that of all rows, `among` some of a group's.

    Both sums add up over any split of the rows, so a rate can be profiled and tuned for.
    """

    hit: Event
    among: Event | None = None

    honours = ALL_BUT_QUERY

    @property
    def events(self) -> tuple[Event, ...]:
        return (self.hit,) if self.among is None else (self.hit, self.among)


@dataclass(frozen=True, kw_only=True)
class FlipRate(Rate):
    """A rate that needs each row's counterfactuals to be decided too."""

    hit: Event = FLIPPED

    honours = ALL_BUT_QUERY - {"probabilities"}


class Scored(Protocol):
    """What a mean can be taken of."""

    @property
    def scores(self) -> "Scores": ...

    @property
    def residuals(self) -> "Array": ...


@dataclass(frozen=True, kw_only=True)
class OfScores(Statistic):
    """A statistic of the scores themselves, which no cut-off changes."""

    reads_label: bool = False

    honours = ALL_BUT_QUERY


@dataclass(frozen=True, kw_only=True)
class Mean(OfScores):
    """The weighted mean `of` a number for each row, which is never under `least`."""

    of: Callable[[Scored], "Array"]
    least: float = -math.inf


class StandardMean(Mean):
    """A mean score, whose gaps are given in standard deviations of all the scores."""


class MeanOfRanks(Mean):
    """A mean of something that follows from each row's rank in its query."""

    honours = frozenset(OPTIONS)


class AboveWorstCut(OfScores):
    """The share of a group above the cut-off at which the groups differ most."""

    honours = ALL_BUT_QUERY - {"adjust_for", "probabilities"}


class Auc(OfScores):
    """The chance that a row with a favourable label has a better score than one without."""

    honours = ALL_BUT_QUERY - {"adjust_for", "probabilities", "regression"}


class Explained(Statistic):
    """A statistic that needs each row's explanation."""

    honours = frozenset({"count", "reference", "swap"})


class BestExplainedShare(Explained):
    """The share of a group whose explanations are among the best of everyone's."""


class BestExplainedQuality(Explained):
    """The mean quality of a group's own best explanations."""


class OverallScore(Explained):
    """A sum of other metrics, which has no value per group."""


SELECTION_RATE = Rate("rate", "favourable", hit=FAVORED)
TRUE_POSITIVE_RATE = Rate("true_positive_rate", "true positives", hit=FAVORED, among=DESERVING)
FALSE_POSITIVE_RATE = Rate("false_positive_rate", "false positives", hit=FAVORED, among=UNDESERVING)
PRECISION = Rate(
    "rate", "of favourable decisions right", lowest_is_worst=False, hit=DESERVING, among=FAVORED
)
ERROR_RATE = Rate("rate", "wrong", lowest_is_worst=False, hit=WRONG)
ACCURACY = Rate("rate", "correct", hit=RIGHT)
FLIP_RATE = FlipRate("rate", "changed", lowest_is_worst=False)
MEAN_SCORE = StandardMean("mean", "mean score", False, of=lambda rows: rows.scores.values)
MEAN_RESIDUAL = Mean(
    "mean", "mean of label less score", False, reads_label=True, of=lambda rows: rows.residuals
)
MEAN_ABSOLUTE_ERROR = Mean(
    "mean",
    "mean absolute error",
    lowest_is_worst=False,
    reads_label=True,
    of=lambda rows: abs(rows.residuals),
    least=0,
)
EXPOSURE = MeanOfRanks("mean", "mean exposure", of=lambda rows: rows.scores.exposure, least=0)
ABOVE_WORST_CUT = AboveWorstCut("rate", "on the favourable side of the worst cut-off")
AUC = Auc("auc", "AUC", reads_label=True)
BEST_EXPLAINED_SHARE = BestExplainedShare("rate", "among the best explained")
BEST_EXPLAINED_QUALITY = BestExplainedQuality("quality", "mean quality of its best explanations")
OVERALL_SCORE = OverallScore("score", "overall score")
