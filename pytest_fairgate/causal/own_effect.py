"""How much of a gap comes from the model reading the protected attribute itself."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.formulas import unfairness
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric

_MOST_ROWS = 20_000


def own_effect(
    evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]
) -> float | None:
    """How far the metric falls when the attributes' columns are shuffled among the rows.

    None if no decision depends on them, the metric compares no groups' rates, or it is measured
    under options such as strata.
    """
    dataset, classifier = evaluation.dataset, evaluation.classifier
    own = {
        name for one in protected for name in with_copies(one, dataset, classifier.features).targets
    }
    columns = [name for name in classifier.features if name in own]
    if not (columns and metric.rates and metric.compares_groups) or evaluation.options(protected):
        return None
    at = np.sort(at_random(len(dataset), _MOST_ROWS))
    rows = dataset.table.read(classifier.features).iloc[at]
    donors = at_random(len(at), len(at))
    before = evaluation.outcomes.decisions[at]
    after = classifier.decide(
        with_values(rows, {name: rows[name].iloc[donors] for name in columns})
    )
    if (after < 0).any() or (after == before).all():
        return None
    whole = evaluation.cells(metric, protected)
    weights = None if whole.weights is None else whole.weights[at]

    def gap(decisions: Array) -> float:
        cells = replace(whole, codes=whole.codes[at], weights=weights)
        cells, hit = cells.select(Facts(evaluation.outcomes, decisions, at))
        return float(unfairness(metric, cells.count(hit, weights), cells.count(weights=weights)))

    return gap(before) - gap(after)
