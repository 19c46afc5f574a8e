"""Classification with fairness constraints (Celis and others, 2019), by aif360's solver.

It models features, label and group as one Gaussian, and shifts the resulting probability by the
chance that the row is in each group. Here it replaces a network's last layer; for any other model
it reads the model's score and the numeric features.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal

from pytest_fairgate.data.columns import Array, is_numeric
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.mitigated import Decider

_MOST_FEATURES = 16
_SAMPLE = 2_000


def fit_meta_fair(problem: Problem) -> Decider:
    summary = Summary(problem)
    frames = [summary(rows) for rows in problem.judge.frames]
    found = (MetaFair(problem, summary, one) for one in _solutions(problem, summary(problem.rows)))
    return problem.judge.choose(
        (problem.judge.weigh([one.decide_summaries(frame) for frame in frames]), one)
        for one in found
    )


@dataclass(frozen=True)
class Shift:
    """aif360's `StatisticalRate.getValueForX`, in logarithms so that far rows are not NaN."""

    mean: Array
    covariance: Array
    multipliers: tuple[float, float]
    second_share: float

    @property
    def gaussian(self) -> Any:
        """Not kept, because a saved model would then name a class that scipy keeps private."""
        return multivariate_normal(self.mean, self.covariance, allow_singular=True)

    def terms(self, features: Array) -> tuple[Array, Array, Array]:
        corners = [(1, 0), (1, 1), (-1, 0), (-1, 1)]  # (label, group)
        points = [np.c_[features, np.tile(one, (len(features), 1))] for one in corners]
        log_density = self.gaussian.logpdf
        logs = np.column_stack([np.atleast_1d(log_density(one)) for one in points])
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        first = chances[:, ::2].sum(axis=1)
        lean = chances[:, :2].sum(axis=1) - 0.5
        return lean, first / (1 - self.second_share), (1 - first) / self.second_share

    def __call__(self, features: Array) -> Array:
        """Above 0 for the favourable decision."""
        lean, first, second = self.terms(features)
        return np.asarray(lean + self.multipliers[0] * first + self.multipliers[1] * second)


def _solutions(problem: Problem, features: Array) -> Iterator[Shift]:
    """One for each of a few rates that both groups could share.

    aif360's `getModel` is not called. It descends on 20 random draws; it tries no rate under one
    half, as its dual reads a bound r as the rate (1 + r)/2; and on failure it drops the constraint.
    """
    from aif360.algorithms.inprocessing.celisMeta import StatisticalRate

    rows = np.random.default_rng(problem.seed).permutation(problem.equally_weighted())
    joint = np.c_[features[rows], np.where(problem.positive[rows], 1, -1), problem.groups[rows]]
    share = float(problem.groups[rows].mean())
    start = Shift(joint.mean(axis=0), np.cov(joint.T), (0, 0), share)
    lean, first, second = start.terms(features[rows[:_SAMPLE]])

    class Solver(StatisticalRate):  # type: ignore[misc]
        def getValueForX(self, *arguments: Any, return_cs: bool = False) -> Any:
            """The descent asks about one sample 900 times, so its densities are computed once."""
            multipliers = arguments[3]
            values = lean + multipliers[0] * first + multipliers[1] * second
            return (values, first, second) if return_cs else values

    today = problem.favorable_rate
    for rate in today + min(today, 1 - today) * np.linspace(-0.4, 0.4, 5):
        bound = 2 * rate - 1
        found = Solver().gradientDescent(start.gaussian, bound, bound, None, share)
        yield replace(start, multipliers=tuple(found))


class Summary:
    """A few uncorrelated numbers per row. A Gaussian cannot be fitted to dead or twin features."""

    def __init__(self, problem: Problem) -> None:
        self.scorer, self._network = Scorer(problem), None
        hidden = {column for one in problem.dataset.protected for column in one.columns}
        shown = [name for name in problem.classifier.features if name not in hidden]
        self._columns = [name for name in shown if is_numeric(problem.rows[name])]
        if problem.is_network:
            self._network = problem.classifier.network
        raw = self._raw(problem.rows)
        self._mean = np.nan_to_num(np.nanmean(raw, axis=0))
        spread = np.nanstd(raw, axis=0)
        scale = np.where(spread > 1e-6, 1 / np.maximum(spread, 1e-6), 0)
        scaled = np.nan_to_num(raw - self._mean) * scale
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        kept = np.flatnonzero(variances > 1e-4)[-_MOST_FEATURES:]
        self._projection = scale[:, None] * axes[:, kept] / np.sqrt(variances[kept])

    def __call__(self, rows: pd.DataFrame) -> Array:
        return np.asarray(np.nan_to_num(self._raw(rows) - self._mean) @ self._projection)

    def _raw(self, rows: pd.DataFrame) -> Array:
        if self._network is not None:
            from pytest_fairgate.mitigation.training.hidden_layer import hidden_values

            if (values := hidden_values(self._network, rows)) is not None:
                return values
        numbers = rows[self._columns].astype(float).replace([np.inf, -np.inf], np.nan)
        return np.asarray(np.c_[self.scorer(rows).scores, numbers.to_numpy()])


class MetaFair(Decider):
    def __init__(self, problem: Problem, summary: Summary, shift: Shift) -> None:
        self.summary, self.shift = summary, shift
        self._favorable = int(problem.favorable_classes.argmax())

    @property
    def features(self) -> list[str]:
        return self.summary.scorer.classifier.features

    def decide_summaries(self, summaries: Array) -> Array:
        return np.where(self.shift(summaries) > 0, self._favorable, 1 - self._favorable)

    def decide(self, rows: pd.DataFrame) -> Array:
        return self.decide_summaries(self.summary(rows))

    def probabilities(self, rows: pd.DataFrame) -> Array:
        cut = self.summary.scorer.cut
        values = np.clip(self.shift(self.summary(rows)), -0.5, 0.5)
        share = cut + 2 * values * np.where(values > 0, 1 - cut, cut)
        return np.column_stack([1 - share, share] if self._favorable else [share, 1 - share])
