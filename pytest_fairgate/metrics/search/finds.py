"""From an audit's evidence to the table of what a search finds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.swapped import columns_set_by
from pytest_fairgate.errors import FairgateError, whole_number
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.pairs import beside, free_name, pairs_among
from pytest_fairgate.metrics.search.asking import Asker
from pytest_fairgate.metrics.search.engine import Engine
from pytest_fairgate.metrics.search.space import Space
from pytest_fairgate.models.checks.probe import PROBE_ROWS

_FEWEST_INPUTS = 20


def require_arguments(changes: Any, max_calls: Any, seed: Any) -> None:
    """What can be checked before the model runs."""
    whole_number("changes", changes, 1)
    whole_number("max_calls", max_calls, _FEWEST_INPUTS)
    whole_number("seed", seed, 0)


def search(
    evidence: Evidence, attributes: Sequence[Attribute], changes: int, max_calls: int, seed: int
) -> pd.DataFrame:
    """As `Audit.search`."""
    outcomes, dataset, trying = evidence.outcomes, evidence.dataset, evidence.counterfactuals
    outcomes.require_decided()
    _refuse(trying.why_untestable(attributes))
    if not (sets := trying.sets(attributes)):
        _refuse(trying.why_unseen(attributes, lambda: False))
    outcomes.require_independent_rows()
    asker = Asker(outcomes, sets, max_calls)
    whole_number("max_calls", max_calls, _FEWEST_INPUTS * (asker.answer_cost + asker.test_cost))
    asker.left -= min(3 * PROBE_ROWS, max_calls // 4)  # for `why_unseen`
    protected = trying.switched(list(dataset.attributes.values()))
    fixed = {name for attribute in protected for name in columns_set_by(attribute)}
    features = evidence.classifier.features
    space = Space(dataset.table.read(features), [name for name in features if name not in fixed])
    if not space.free:
        _refuse("the model has no unprotected feature with two values, so nothing can change")
    groups = dataset.grouping(attributes, keep_small=True).codes
    engine = Engine(space, asker, groups, changes, seed)
    rows, made = engine.run()
    if not asker.has_moved:
        _refuse(trying.why_unseen(attributes, lambda: False))
    inputs = space.frame(rows, made)
    own = engine.decisions[rows]
    finds = pairs_among(outcomes, sets, inputs, rows, own, lambda other, _: asker.decide(other))
    confirmed = np.isin(rows, finds[free_name("row", features)])
    changed = _names(space, made[confirmed])
    return beside(finds, {"changed": changed}).reset_index(drop=True)


def _names(space: Space, changes: Array) -> Array:
    """Such as 'age, hours', for each input."""
    names = np.array([*(f"{name}, " for name in space.free), ""], dtype=object)
    listed = names[np.sort(space.column_of[changes])].sum(axis=1)
    return np.array([text[:-2] for text in listed], dtype=object)


def _refuse(reason: str | None) -> None:
    """An empty table would say that the model was searched and nothing was found."""
    if reason:
        raise FairgateError(f"There can be no search, because {reason}.")
