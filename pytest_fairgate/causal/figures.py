"""From the effects of all interventions to the profile's figures."""

import numpy as np
import pandas as pd

from pytest_fairgate.causal.method_catalog import aiming_at, recommended
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.question import Question
from pytest_fairgate.causal.recommendation import recommend, responsibility, weaknesses
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.errors import counted, listing


def conclude(question: Question, tally: Tally, if_cut: str) -> Profile:
    """`if_cut` is the note for a profile that is not whole, with `{}` for what it covers.

    Arrays here hold a figure for the data itself, then one for each resample.
    """
    metric, baseline = question.metric, tally.baseline
    found = {key: tally.figures[key] for key in tally.variables if key in tally.figures}
    columns = {key.name: one.expectation for key, one in found.items() if key.layer is None}
    proxies = {key.name: one.fall for key, one in found.items() if key.layer is None}
    neurons = {tuple(key): one.expectation for key, one in found.items() if key.layer}
    undefined = {str(key): one.undefined for key, one in found.items() if one.undefined}
    all_neurons = sum(key.layer is not None for key in tally.variables)
    sizes = {
        "rows": (len(tally.dealt), int(np.count_nonzero(question.cells.codes >= 0))),
        "attributes": (len(columns), len(tally.variables) - all_neurons),
        "neurons": (len(neurons), all_neurons),
    }
    cut = {kind: f"{used:,} of {of:,} {kind}" for kind, (used, of) in sizes.items() if used < of}
    notes = [if_cut.format(", ".join(cut.values()))] if cut else []
    notes += [*question.notes, *tally.plan.notes]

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
    if undefined:
        notes.append(
            f"The metric is undefined at {counted(sum(undefined.values()), 'forced value')}, left "
            f"out of the means of {listing(undefined)}."
        )
    methods = recommended(category, metric) or aiming_at(metric)
    if methods and not recommended(category, metric):
        notes.append(
            f"None of the paper's {category} methods can aim at this metric, so the methods "
            "listed are those that can."
        )
    weak = weaknesses(
        category, stability, int(of_columns.count[0]), int(of_neurons.count[0]) if neurons else None
    )
    if cut:  # resamples cannot show what the rest would have said
        weak.append(f"it rests on only some of the {' and '.join(cut)}")
    p_f, p_n, cv_f, cv_n = figures[0]
    return Profile(
        metric=metric.name,
        protected=question.names,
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
        methods=methods,
        weaknesses=tuple(weak),
        notes=tuple(notes),
    )
