"""How much of a gap comes from the model reading the protected attribute itself."""

from collections.abc import Sequence
from dataclasses import replace
from time import monotonic

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import seconds_left
from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.formulas import unfairness
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.models.classifier import Classifier

_FIRST_ROWS, _FEWEST_ROWS, _MOST_ROWS = 16, 1_000, 20_000
_GROWTH = 16


def own_effect(
    evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]
) -> float | None:
    """How far the metric falls when the attributes' columns are shuffled among the rows.

    None if no decision depends on them, the metric compares no groups' rates, or it is measured
    under options such as strata. Also None if the time runs out after too few rows.
    """
    dataset, classifier = evaluation.dataset, evaluation.classifier
    own = {
        name for one in protected for name in with_copies(one, dataset, classifier.features).targets
    }
    columns = [name for name in classifier.features if name in own]
    if not (columns and metric.rates and metric.compares_groups) or evaluation.options(protected):
        return None
    at = at_random(len(dataset), _MOST_ROWS)
    rows = dataset.table.read(classifier.features).iloc[at]
    donors = at_random(len(at), len(at))
    shuffled = with_values(rows, {name: rows[name].iloc[donors] for name in columns})
    after = _decided_in_time(classifier, shuffled)
    if len(after) < min(len(at), _FEWEST_ROWS):
        return None
    at = at[: len(after)]
    before = evaluation.outcomes.decisions[at]
    if (after < 0).any() or (after == before).all():
        return None
    whole = evaluation.cells(metric, protected)
    weights = None if whole.weights is None else whole.weights[at]

    def gap(decisions: Array) -> float:
        cells = replace(whole, codes=whole.codes[at], weights=weights)
        cells, hit = cells.select(Facts(evaluation.outcomes, decisions, at))
        return float(unfairness(metric, cells.count(hit, weights), cells.count(weights=weights)))

    return gap(before) - gap(after)


def _decided_in_time(classifier: Classifier, rows: pd.DataFrame) -> Array:
    """The decisions of as many of the first rows as there is time for."""
    parts, done, size = [np.empty(0, dtype=int)], 0, _FIRST_ROWS
    while done < len(rows) and size and seconds_left() > 0:
        started = monotonic()
        parts.append(classifier.decide(rows.iloc[done : done + size]))
        done += size
        size = int(size * max(0, min(_GROWTH, seconds_left() / (monotonic() - started + 1e-9))))
    return np.concatenate(parts)
