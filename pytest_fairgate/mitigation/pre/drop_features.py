"""Retraining without the protected columns, and then without the proxies that carry the most."""

from collections.abc import Iterator

import numpy as np

from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.causes import causes
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.hiding import (
    Hiding,
    hidden_once,
    protected_features,
    shuffled,
)
from pytest_fairgate.mitigation.training.retraining import needs_all_rows
from pytest_fairgate.models.mitigated import Decider, Retrained

_MOST_PROXIES, _ROWS = 3, 3_000


def fit_drop_features(problem: Problem) -> Decider:
    judge, found = problem.judge, []
    for columns in _drops(problem):
        found.append((judge.weigh_decider(Retrained(hidden_once(problem, columns))), columns))
        if found[-1][0].meets:
            break
    if not found:
        raise FairgateError("The model reads no protected column, and no column carries the gap.")
    dropped, whole = judge.choose(found), problem.whole
    refit = needs_all_rows(problem)
    return Retrained(
        Hiding(whole, dropped)(whole.weights) if refit else hidden_once(problem, dropped)
    )


def _drops(problem: Problem) -> Iterator[list[str]]:
    """Ever more columns, but never the last."""
    dropped = protected_features(problem)
    most = len(problem.classifier.features) - 1
    if 0 < len(dropped) <= most:
        yield dropped
    falls = causes(problem).proxies
    proxies = [name for name in falls.index[falls > 0] if name not in dropped][: 2 * _MOST_PROXIES]
    # A column may carry the gap only because the model cannot do without it.
    few = problem.part(at_random(len(problem.rows), _ROWS))
    proxies.sort(key=lambda name: falls[name] / max(_accuracy_lost(few, name), 0.001), reverse=True)
    proxies.sort(key=lambda name: falls[name] < falls.max() / 4)
    for count in range(1, min(len(proxies), _MOST_PROXIES, most - len(dropped)) + 1):
        yield [*dropped, *proxies[:count]]


def _accuracy_lost(rows: Problem, column: str) -> float:
    decisions = rows.classifier.decide(shuffled(rows.rows, [column], rows.seed))
    return float(np.mean(rows.decisions == rows.labels) - np.mean(decisions == rows.labels))
