"""The order in which to force variables when there may not be time for all."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from pytest_fairgate.causal.question import Question
from pytest_fairgate.causal.recording import Key
from pytest_fairgate.causal.workbench import Workbench
from pytest_fairgate.data.columns import Array

_ROWS = 4_096
_BINS = 8
_UNTIED = 0.05  # a column that tells nothing about the group can still widen a gap


def column_scores(question: Question, bench: Workbench) -> dict[Key, float]:
    """How well each column tells both a row's result and how its group fares."""
    cells, places = question.cells.codes, bench.study.places
    counted = np.flatnonzero(cells[places] >= 0)
    positions = np.random.default_rng(0).permutation(counted)[:_ROWS]
    groups = cells[places[positions]]
    results = question.summands.of(question.facts)[0][places[positions]].astype(float)
    of_group = (np.bincount(groups, results) / np.bincount(groups).clip(min=1))[groups]
    scores = {}
    for key, column in bench.columns.items():
        bins = column.codes[positions].astype(np.intp)
        if len(column.observed) > len(column.forced) + 1:
            bins = bins * _BINS // len(column.observed)
        scores[key] = _telling(bins, results) * (_telling(bins, of_group) + _UNTIED)
    return scores


def _telling(bins: Array, target: Array) -> float:
    """The correlation ratio of `target` on `bins`, less what chance would give."""
    centred = target - target.mean()
    sizes, spread = np.bincount(bins), float(centred @ centred)
    if spread < 1e-12:
        return 0.0
    explained = (np.bincount(bins, centred) ** 2 / sizes.clip(min=1)).sum() / spread
    return float(np.sqrt(max(0, explained - (np.count_nonzero(sizes) - 1) / len(bins))))


def likeliest_first(keys: Sequence[Key], scores: dict[Key, float]) -> list[Key]:
    """The columns by score, mixed with each layer's units so that any start has some of each."""
    turns: dict[Key, float] = {}
    for layer, of_layer in groupby(keys, lambda key: key.layer):
        some = sorted(of_layer, key=lambda key: -scores.get(key, 0))
        # Columns name the proxies, which are what a reader looks at first.
        pace = 0.25 if layer is None else 1
        turns |= {key: pace * turn / len(some) for turn, key in enumerate(some)}
    return sorted(keys, key=turns.__getitem__)
