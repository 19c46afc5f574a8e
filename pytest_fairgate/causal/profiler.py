"""Plan a causal profile, have an engine run it, and draw the conclusions."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from pytest_fairgate.causal import budget as budgeting
from pytest_fairgate.causal.engine import Effects, Engine
from pytest_fairgate.causal.engine_choice import engine_for
from pytest_fairgate.causal.figures import conclude
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.variables import (
    canonical_order,
    column_variable,
    shuffle_count,
    shuffles,
)
from pytest_fairgate.data.attributes import MAX_GROUPS, Attribute
from pytest_fairgate.data.columns import distinct
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.progress import Progress

MAX_STEPS = 1_000


def compute_profile(
    evaluation: Evaluation,
    metric: Metric,
    protected: Sequence[Attribute],
    *,
    steps: int = 16,
    layers: Sequence[str] = (),
    budget: float = budgeting.DEFAULT_BUDGET,
    tuned: bool = True,
) -> Profile:
    """The profile of `metric` by `protected`. Without `tuned`, only the general path is used."""
    if not isinstance(steps, Integral) or not 2 <= steps <= MAX_STEPS:
        raise FairgateError(f"steps must be a whole number from 2 to {MAX_STEPS}, not {steps!r}.")
    cells = _cells(evaluation, metric, protected)
    switched, facts = _untouched(evaluation, metric, protected)
    features = evaluation.dataset.table.read(evaluation.classifier.features)
    under_test = {column for attribute in protected for column in attribute.targets.columns}
    variables = [column_variable(name, features[name], steps) for name in features]
    # Rows that are alike in all that is counted may swap places without effect.
    counts_by = [] if cells.weights is None else [distinct(pd.Series(cells.weights))[0]]
    if metric.rates[0].hit.reads_label:
        counts_by.append(evaluation.outcomes.label_classes)
    order = canonical_order([*(one.codes for one in variables), cells.codes, *counts_by])
    order = np.random.default_rng(0).permutation(order[cells.codes[order] >= 0])
    variables = [variable for variable in variables if variable.name not in under_test]

    study = Study(features, np.arange(len(features)), switched)
    engine = engine_for(evaluation.classifier.network, study, layers, tuned)
    repeats = shuffle_count(len(order), engine.column_cost)
    values = sum(len(variable.forced) + repeats for variable in variables)
    cost = (values * engine.column_cost + steps * engine.neuron_cost) * study.entries_per_row
    row_share, variable_share = budgeting.shares_within(budget, cost, len(order))
    dealt = budgeting.sample_rows(order, cells.codes, row_share)
    counted = replace(study, positions=np.sort(dealt))
    # A neuron's range comes from all rows, also those that this metric does not count.
    widths = engine.observe(study if row_share >= 1 else counted, steps)

    columns = budgeting.thin(variables, variable_share)
    units = {name: budgeting.thin(range(width), variable_share) for name, width in widths.items()}
    neurons = sum(map(len, units.values()))
    donors = shuffles(dealt, len(features), repeats)
    interventions = sum(len(one.forced) + len(donors) for one in columns) + steps * neurons
    tally = Tally(cells, facts, dealt, interventions)
    effects = Effects(
        {one: tally.new_effect(len(one.forced) + len(donors)) for one in columns},
        {name: {unit: tally.new_effect(steps) for unit in some} for name, some in units.items()},
    )
    names = tuple(attribute.name for attribute in protected)
    progress = Progress(f"profiling {subject(metric.name, names)}", interventions * len(dealt))
    engine.run(counted, effects, donors, tally, progress)

    sizes = {
        "rows": (len(dealt), len(order)),
        "attributes": (len(columns), len(variables)),
        "neurons": (neurons, sum(widths.values())),
    }
    cut = [f"{used:,} of {total:,} {kind}" for kind, (used, total) in sizes.items() if used < total]
    notes = [f"The work budget left room for {', '.join(cut)}; raise it for all."] if cut else []
    if not widths and type(engine) is not Engine:
        notes.append("No hidden layer was found in the module; if it has any, name them in layers.")
    return conclude(metric, names, effects, tally, notes)


def _cells(evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]) -> Cells:
    """The cells to count in, once it is known that there can be a profile."""
    if evaluation.classifier.recorded:
        raise FairgateError(
            "A profile intervenes on the model, and this audit has only recorded decisions. "
            "Build it with Audit(model, ...)."
        )
    measure = evaluation.measure(metric, protected)
    if measure.exact is None:
        name = subject(metric.name, measure.attributes)
        raise FairgateError(f"There is no profile, as {name} cannot be measured: {measure.reason}.")
    evaluation.outcomes.require_independent_rows()
    cells = evaluation.cells(metric, protected)
    if not metric.compares_groups:
        cells = cells.pooled()
    if cells.shape[1] > MAX_GROUPS:
        raise FairgateError(
            f"A profile takes at most {MAX_GROUPS:,} groups, and these attributes form "
            f"{cells.shape[1]:,}. Profile fewer of them at once."
        )
    return cells


def _untouched(
    evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]
) -> tuple[Sequence[Attribute], Facts]:
    """The attributes that counterfactuals switch, and the facts without any intervention."""
    if not metric.needs_counterfactuals:
        return (), evaluation.facts(metric, protected)
    # A profile may try fewer values than a gate, and its baseline must come from the same ones.
    switched = evaluation.counterfactuals.switched(protected)
    flips = evaluation.counterfactuals.changed_under(switched)
    return switched, Facts(evaluation.outcomes, evaluation.outcomes.decisions, flips=flips)
