"""From the effects of all interventions to the profile's figures."""

from collections import Counter

import numpy as np
import pandas as pd

from pytest_fairgate.causal.engine import Effects
from pytest_fairgate.causal.method_catalog import recommended
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.recommendation import recommend, responsibility, weaknesses
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import counted, listing
from pytest_fairgate.metrics.metric import Metric


def conclude(
    metric: Metric, protected: tuple[str, ...], effects: Effects, tally: Tally, notes: list[str]
) -> Profile:
    """Arrays here hold a figure for the data itself, then one for each resample."""
    baseline = tally.baseline
    undefined: Counter[str] = Counter()

    def expectation(name: str, by_value: Array) -> Array:
        undefined[name] += int(np.isnan(by_value[:, 0]).sum())
        return _mean_of_defined(by_value)

    columns, proxies, neurons = {}, {}, {}
    for variable, effect in effects.columns.items():
        forced, shuffled = np.split(tally.metric_by_value(effect), [len(variable.forced)])
        columns[variable.name] = expectation(variable.name, forced)
        proxies[variable.name] = _mean_of_defined(baseline[0] - shuffled[:, :1])[0]
    for layer, units in effects.neurons.items():
        for unit, effect in units.items():
            by_value = tally.metric_by_value(effect) if effect.happened else baseline[None]
            neurons[layer, unit] = expectation(f"{layer}[{unit}]", by_value)

    of_columns, of_neurons = (
        responsibility(np.reshape(list(kind.values()), (-1, len(baseline))), baseline)
        for kind in (columns, neurons)
    )
    absent = 0.0 if neurons else np.nan
    figures = np.column_stack(
        [
            of_columns.share,
            of_neurons.share + absent,
            of_columns.variation,
            of_neurons.variation + absent,
        ]
    ).tolist()
    category, *resampled = (recommend(*row) for row in figures)
    stability = resampled.count(category) / len(resampled)
    if +undefined:
        notes = [
            *notes,
            f"The metric is undefined at {counted(undefined.total(), 'forced value')}, left out "
            f"of the means of {listing(+undefined)}.",
        ]
    if not recommended(category, metric):
        notes = [
            *notes,
            f"None of the paper's {category} methods can aim at this metric, so the methods "
            "listed are those that can.",
        ]
    weak = weaknesses(
        category, stability, int(of_columns.count[0]), int(of_neurons.count[0]) if neurons else None
    )
    p_f, p_n, cv_f, cv_n = figures[0]
    return Profile(
        metric=metric.name,
        protected=protected,
        baseline=float(baseline[0]),
        attributes=pd.Series({name: aie[0] for name, aie in columns.items()}, dtype=float),
        neurons=pd.Series(
            [aie[0] for aie in neurons.values()],
            index=pd.MultiIndex.from_tuples(neurons, names=["layer", "unit"]),
            dtype=float,
        ),
        p_f=p_f,
        p_n=p_n,
        cv_f=cv_f,
        cv_n=cv_n,
        category=category,
        stability=stability,
        proxies=pd.Series(proxies, dtype=float).sort_values(ascending=False, kind="stable"),
        weaknesses=tuple(weak),
        notes=tuple(notes),
    )


def _mean_of_defined(by_value: Array) -> Array:
    defined = ~np.isnan(by_value)
    count = defined.sum(axis=0)
    mean: Array = np.where(defined, by_value, 0).sum(axis=0) / np.where(count > 0, count, np.nan)
    return mean
