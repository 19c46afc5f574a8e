"""The mitigation methods by name. A profile recommends from this table, and a trial fits from it.

The method `some-name` is the function `fit_some_name` of the module `some_name`, in its category's
folder under `mitigation/`.
"""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto

from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.metric import Metric

PRE, IN, POST = "pre-processing", "in-processing", "post-processing"


class Need(Enum):
    """What a method asks of a problem. It is checked before the method's module is imported."""

    MODEL = auto()
    NETWORK = auto()
    OWN_DECISIONS = auto()  # no `select` decides in its place
    SCORES = auto()
    TWO_CLASSES = auto()
    TWO_GROUPS = auto()
    BOTH_LABELS = auto()


@dataclass(frozen=True)
class Method:
    """One way to mitigate.

    Attributes:
        aims: The statistics that it can bring together, or choose its settings by.
        rank: Its place among those that a profile recommends; None if the paper lacks it.
    """

    name: str
    category: str
    needs: tuple[Need, ...]
    aims: Container[statistics.Statistic]
    rank: int | None = None

    def can_aim_at(self, metric: Metric) -> bool:
        return all(statistic in self.aims for statistic in metric.statistics)


class _EveryRate:
    """The aims of a method that searches by the metric itself, and so serves a new rate too."""

    def __contains__(self, statistic: object) -> bool:
        return isinstance(statistic, statistics.Rate)


_CUTS = (Need.OWN_DECISIONS,)
_FAVOR = (
    statistics.SELECTION_RATE,
    statistics.TRUE_POSITIVE_RATE,
    statistics.FALSE_POSITIVE_RATE,
    statistics.FLIP_RATE,
)
_ERRORS = (*_FAVOR, statistics.ERROR_RATE)
_ERRORS_AND_PRECISION = (*_ERRORS, statistics.PRECISION)
_EXPLANATIONS = (
    statistics.BEST_EXPLAINED_SHARE,
    statistics.BEST_EXPLAINED_QUALITY,
    statistics.OVERALL_SCORE,
)

METHODS = {
    method.name: method
    for method in (
        # Reweighing ranks first because, of the two, only it also serves individual fairness.
        Method("reweighing", PRE, (Need.MODEL,), _FAVOR, rank=1),
        Method("disparate-impact-remover", PRE, (Need.MODEL,), _FAVOR, rank=2),
        Method("drop-features", PRE, (Need.MODEL,), _EveryRate()),
        Method(
            "meta-fair", IN, (*_CUTS, Need.MODEL, Need.TWO_CLASSES, Need.TWO_GROUPS), _FAVOR, rank=4
        ),
        Method("adversarial-debiasing", IN, (Need.NETWORK,), _FAVOR, rank=1),
        Method("prejudice-remover", IN, (Need.NETWORK,), _ERRORS_AND_PRECISION, rank=2),
        Method(
            "exponentiated-gradient", IN, (*_CUTS, Need.TWO_CLASSES, Need.MODEL), _ERRORS, rank=3
        ),
        Method("cfa", IN, (*_CUTS, Need.NETWORK), (*_FAVOR, *_EXPLANATIONS)),
        Method("constrained-training", IN, (Need.MODEL,), _EveryRate()),
        Method("neuron-repair", IN, (Need.NETWORK,), _EveryRate()),
        Method("equalized-odds", POST, (*_CUTS, Need.BOTH_LABELS), _FAVOR, rank=2),
        Method("calibrated-equalized-odds", POST, (*_CUTS, Need.BOTH_LABELS), _FAVOR, rank=3),
        Method("reject-option", POST, (*_CUTS, Need.SCORES), _FAVOR, rank=1),
        Method("group-thresholds", POST, _CUTS, _EveryRate()),
    )
}


def honoured(selects: bool) -> set[str]:
    """The options that mitigation honours; a list of cut-offs only if they are of `select`."""
    return {"select", "query", "within", "adjust_for", "reference", *["cut-offs"] * selects}


def aiming_at(metric: Metric) -> tuple[str, ...]:
    """The methods that can aim at `metric`."""
    return tuple(name for name, method in METHODS.items() if method.can_aim_at(metric))


def recommended(category: str, metric: Metric) -> tuple[str, ...]:
    """The paper's methods of `category` that can aim at `metric`, in the order to try them."""
    ranks = {
        name: method.rank
        for name, method in METHODS.items()
        if method.rank and method.category == category and method.can_aim_at(metric)
    }
    return tuple(sorted(ranks, key=ranks.__getitem__))
