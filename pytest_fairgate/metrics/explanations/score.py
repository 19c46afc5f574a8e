"""Zhao, Wang and Derr's overall score: utility, less both kinds of unfairness."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.intervals import rate_interval
from pytest_fairgate.metrics.counting.rates import measure_rate
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.explanations.gaps import measure_ref, measure_vef
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.scores.ordering import Ordering
from pytest_fairgate.metrics.scores.ranks import aucs

_MEASURED_PARTS = {
    "accuracy": measure_rate,
    "spd": measure_rate,
    "equal_opportunity": measure_rate,
    "ref": measure_ref,
    "vef": measure_vef,
}
UTILITY = ("auc", "f1", "accuracy")
_TITLES = {"auc": "AUC", "f1": "F1"}


class Part(NamedTuple):
    exact: Fraction
    low: float
    high: float


def measure_score(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    names = tuple(one.name for one in attributes)
    by_label = evidence.cells(METRICS["equalized_odds"], [])
    parts: dict[str, Part] = {}
    for name, measure in _MEASURED_PARTS.items():
        part = measure(evidence, METRICS[name], attributes if METRICS[name].about_fairness else [])
        if part.exact is None:
            reason = f"it needs {part.metric.title}, and {part.reason}"
            return Measure(metric, names, None, reason=reason)
        parts[name] = Part(part.exact, *part.interval)
    if not by_label.exact_sum().all():
        return Measure(metric, names, None, reason="it needs AUC, and every label is favourable")
    utility = {
        "auc": auc(by_label, evidence.explanations.favorable_probability),
        "f1": f1(by_label, evidence.outcomes.favored),
    }
    score = _add_up(metric, names, utility | parts)
    left_out = evidence.cells(METRICS["equal_opportunity"], attributes).grouping.left_out
    return replace(score, notes=(*score.notes, *map(str, left_out)))


def _add_up(metric: Metric, attributes: tuple[str, ...], parts: Mapping[str, Part]) -> Measure:
    """The parts' errors are added in full, since they may all lean the same way."""
    exact, low, high = Fraction(0), 0.0, 0.0
    for name, part in parts.items():
        factor = Fraction(1, 3) if name in UTILITY else Fraction(-1, 2)
        exact += factor * part.exact
        low += min(factor * part.low, factor * part.high)
        high += max(factor * part.low, factor * part.high)
    made_of = ", ".join(
        f"{_TITLES.get(name) or METRICS[name].title} {float(part.exact):.3f}"
        for name, part in parts.items()
    )
    return Measure(
        metric,
        attributes,
        exact,
        (min(low, float(exact)), max(high, float(exact))),
        notes=(f"it is made of {made_of}",),
        parts={name: float(part.exact) for name, part in parts.items()},
    )


def auc(by_label: Cells, probability: Array) -> Part:
    """The chance that a favourable row outranks an unfavourable one; a tie counts half.

    `by_label` has two cells: the rows whose label is favourable, and the others.
    """
    everyone = replace(by_label.pooled(), metric=METRICS["group_auc"])
    found, ends = aucs(everyone, Ordering(probability, None, None, None), by_label.codes == 0)
    low, high = ends(1)
    return Part(Fraction(f"{found.values.item():.12f}"), low.item(), high.item())


def f1(by_label: Cells, favored: Array) -> Part:
    """F1 of the favourable decision. It is 2J/(1 + J) for the rate J = TP/(TP + FP + FN)."""
    (right,), (wrong,) = by_label.exact_sum(favored)
    rate = right / (by_label.exact_sum()[0, 0] + wrong)
    involved = (by_label.codes == 0) | ((by_label.codes == 1) & favored)
    cells = Cells(by_label.metric, by_label.grouping, involved - 1, by_label.weights)
    low, high = rate_interval(np.array(float(rate)), cells.effective_sizes()[0, 0])
    return Part(*(2 * one / (1 + one) for one in (rate, low.item(), high.item())))
