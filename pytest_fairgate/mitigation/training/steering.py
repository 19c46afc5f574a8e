"""Training under limits on the groups' rates, by the method of Lagrange multipliers.

A multiplier for each group's rate is a price on favouring that group's rows. The best model at
given prices is an ordinary one, trained on other weights and labels (Agarwal and others, 2018). So
any model that can be refitted serves, and only the prices have to be found.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.aiming.point import TIGHT, Point
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.effects import Effects
from pytest_fairgate.mitigation.training.prices import PriceSearch
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Retrained

MOST_RATES = 200
_NEAR_CUT = 0.15
_USUAL_DENSITY = 0.5  # of scores at the cut, for a model that gives none there
_REFITS = 6, 12  # the fewest and the most that a search may take
_ROWS_IN_ALL = 60_000

# From each row's weight and label to a trained model.
Train = Callable[[Array, Array], Classifier]


@dataclass(frozen=True)
class Step:
    prices: Array
    classifier: Classifier


class Steering:
    """For a model that does without the `hidden` columns."""

    def __init__(self, problem: Problem, hidden: Sequence[str]) -> None:
        self._hidden = hidden
        self._problem, gauges = problem, problem.judge.gauges
        metrics = (one.goal.metric for one in gauges)
        self._steered = [at for at, one in enumerate(metrics) if not one.needs_counterfactuals]
        self._gauges = [gauges[at] for at in self._steered]
        self._size = sum(math.prod(one.cells.shape) for one in self._gauges)
        if self._size > MOST_RATES:
            raise FairgateError(
                f"It steers at most {MOST_RATES} rates, and the limits have {self._size:,}. Pool "
                "small groups, or use group-thresholds."
            )
        scorer = Scorer(problem)
        self._cut = scorer.cut if problem.gives_probabilities and 0 < scorer.cut < 1 else 0.5

    def path(self, train: Train, start: Classifier | None = None) -> Iterator[tuple[Point, Step]]:
        """Models from no prices towards the limits. `start` is the first, if it is at hand."""
        problem, prices, search = self._problem, np.zeros(self._size), None
        for turn in range(np.clip(_ROWS_IN_ALL // len(problem.rows), *_REFITS)):
            model = start if start and not turn else train(*self.costs(problem, prices))
            point = problem.judge.weigh_decider(Retrained(model))
            yield point, Step(prices, model)
            if not self._gauges or (point.meets and not turn):
                return
            if point.readings:
                rates, bounds, targets = self._targets(point)
                # Past parity the gap is within the limit once more, but at a far higher cost.
                has_overshot = bounds[np.argmax(bounds @ rates - targets)] @ prices < 0
                if point.meets and point.shortfall > -TIGHT and not has_overshot:
                    return
                search = search or self._search(model)
                found = search.next(prices, rates, bounds, targets)
            else:  # nearly constant, so the prices were far too high
                found = search.back_from(prices) if search else None
            if found is None:
                return
            prices = found

    def costs(self, problem: Problem, prices: Array) -> tuple[Array, Array]:
        """Weights and labels under which the model's own cut is moved by each row's price."""
        moves = self._effects.to_learn[problem.positions] @ prices if prices.any() else 0
        gains = problem.positive - self._cut - moves
        favor, cut = gains > 0, self._cut
        weights = problem.weights * np.where(favor, gains / (1 - cut), -gains / cut)
        sizes = np.bincount(problem.labels, minlength=len(problem.classes)) + 1
        commonest = [
            np.argmax(sizes * (problem.favorable_classes == side)) for side in (False, True)
        ]
        labels = np.where(favor == problem.positive, problem.labels, np.take(commonest, favor * 1))
        return weights / weights.mean(), labels

    @cached_property
    def _effects(self) -> Effects:
        return Effects(self._problem, self._gauges, self._hidden)

    def _search(self, model: Classifier) -> PriceSearch:
        """The rates move with the rows that are near `model`'s cut."""
        problem, tuning = self._problem, self._problem.judge.tuning
        scores = Scorer(problem).by(model).scores(tuning.rows)
        near = (np.abs(scores - self._cut) < _NEAR_CUT) / (2 * _NEAR_CUT)
        weights = tuning.weights * (near if near.mean() > 0.05 else _USUAL_DENSITY)
        effects = self._effects.expected[tuning.positions]
        common = np.average(effects, axis=0, weights=weights)
        apart = np.atleast_2d(np.cov(effects.T, aweights=weights))
        return PriceSearch(weights.mean() * np.outer(common, common), weights.mean() * apart)

    def _targets(self, point: Point) -> tuple[Array, Array, Array]:
        """The rates, the matrix of bounds on them, and where each bound should end up."""
        readings = [point.readings[at] for at in self._steered]
        sizes = [math.prod(one.cells.shape) for one in self._gauges]
        pairs = list(zip(readings, sizes, strict=True))
        return (
            np.nan_to_num(np.concatenate([one.rates[:size] for one, size in pairs])),
            block_diag(*(one.bounds.matrix(len(one.rates))[:, :size] for one, size in pairs)),
            np.concatenate([one.targets - TIGHT / 2 * one.errors for one in readings]),
        )
