"""CDS as a `Measure`: with its pairs or, for a service with repeats, less its noise floor."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.rates import measure_rate, measure_rates
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.repeats import Changes, noisy_cds

_PLACES = 12  # those that do not depend on the order of the rows


def measure_flips(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    counterfactuals, outcomes = evidence.counterfactuals, evidence.outcomes
    if outcomes.is_repeated and (outcomes.is_regression or outcomes.selection):
        raise FairgateError(
            "With repeats, CDS compares how often a row gets each class, and the rows get none "
            "in a regression or under select. Ask for it in a second audit, of classes."
        )
    if reason := counterfactuals.why_unmeasurable(attributes):
        return Measure(metric, tuple(one.name for one in attributes), None, reason=reason)
    if outcomes.is_repeated:
        measure = _less_noise(evidence, metric, attributes)
    else:
        counted = _in_table(evidence.dataset, evidence.cells(metric, attributes).codes >= 0)
        measure = replace(
            measure_rate(evidence, metric, attributes),
            find_pairs=partial(counterfactuals.pairs, attributes, counted),
        )
    return replace(measure, notes=(*measure.notes, *counterfactuals.notes(attributes)))


def _less_noise(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    cells = evidence.cells(metric, attributes)
    found = np.array([*map(evidence.dataset.take, evidence.counterfactuals.in_repeats(attributes))])
    counted = cells.codes >= 0
    weights = None if cells.weights is None else cells.weights[counted]
    changes = Changes(*found[:, counted])
    if not changes.within.any() or (weights is not None and not weights.any()):
        measure = measure_rates(cells, Changes(*found).seen > 0)
        floor = 0.0
    else:
        people = cells.pooled().effective_sizes().item()
        noisy = noisy_cds(changes, weights, people, cells.slices)
        excess = np.zeros(len(counted))
        excess[counted], floor = noisy.excess, noisy.floor
        exact = round(Fraction(noisy.value), _PLACES)
        measure = replace(measure_rates(cells, excess), exact=exact, interval=noisy.interval)
    note = f"this is less a noise floor of {floor:.3f}, the change that chance alone gives"
    return replace(measure, noise_floor=floor, notes=(note, *measure.notes))


def _in_table(dataset: Dataset, chosen: Array) -> Array:
    """A mask over a stratum's rows, as one over all rows."""
    if dataset.positions is None:
        return chosen
    whole = np.zeros(len(dataset.table), dtype=bool)
    whole[dataset.positions] = chosen
    return whole
