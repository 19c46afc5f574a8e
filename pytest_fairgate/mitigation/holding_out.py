"""Which training rows a method learns from, and which are held out to choose its settings."""

import copy
from functools import cached_property

import numpy as np

from pytest_fairgate.causal.method_catalog import POST, Method, Need
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.aiming.judge import Judge
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.models.classifier import Classifier

_MANY_ROWS = 12_000  # from which a third of the rows is enough to tune on; of fewer, half are
# In this order of twelve, the first fold has every fourth row, on which `cfa` validates.
_TURNS = np.array([0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11])
_FLATTERED = 0.05  # the share of its error that a model may hide on rows that it has seen


class HoldingOut:
    """Deals the rows into folds that are alike in groups and labels. The first is for tuning."""

    def __init__(self, whole: Problem) -> None:
        self.whole = whole
        self._count = 3 if len(whole.rows) >= _MANY_ROWS else 2
        shuffled, place, _ = whole.dealt()
        self._folds = np.empty(len(shuffled), dtype=int)
        self._folds[shuffled] = _TURNS[place % len(_TURNS)] * self._count // len(_TURNS)
        if (queries := whole.dataset.queries) is not None:  # rows compete within theirs
            self._folds = (
                np.random.default_rng(whole.seed).permutation(queries.max() + 1)[queries]
                % self._count
            )
        self._tuning = whole.part(np.flatnonzero(self._folds == 0))

    def problem_for(self, method: Method) -> Problem:
        """With a judge of its own."""
        whole, tuning = self.whole, self._tuning
        if (
            method.category == POST and not whole.selects
        ):  # it only cuts scores, so no row need be kept from it
            problem = copy.copy(self._cross_fitted)
            problem.judge = Judge(problem, whole.aim, lambda: problem.decisions)
            return problem
        problem = whole.part(np.flatnonzero(self._folds > 0))
        # A network that is trained further has seen the tuning rows just as the user's has.
        own = Need.NETWORK in method.needs
        problem.judge = Judge(tuning, whole.aim, lambda: self._own if own else self._unseen)
        return problem

    @cached_property
    def _own(self) -> Array:
        tuning = self._tuning
        return (
            tuning.answers(tuning.rows, tuning.classifier) if tuning.selects else tuning.decisions
        )

    @cached_property
    def _unseen(self) -> Array:
        """What the model would answer for the tuning rows, had it not been trained on them."""
        tuning, refit = self._tuning, self._first_stand_in
        return self._own if refit is None else tuning.answers(tuning.rows, refit)

    @cached_property
    def _cross_fitted(self) -> Problem:
        """The whole problem, with scores that are like those of new rows."""
        if (first := self._first_stand_in) is None:
            return self.whole
        problem = copy.copy(self.whole)
        refits = [first, *map(self._refit_without, range(1, self._count))]
        problem.stand_ins = [(self._folds == fold, one) for fold, one in enumerate(refits)]
        problem.decisions = Scorer(problem).unseen(problem).decisions
        return problem

    @cached_property
    def _first_stand_in(self) -> Classifier | None:
        """A refit without the tuning rows; None unless the model does far better on those."""
        whole, tuning = self.whole, self._tuning
        if whole.classifier.recorded or not (whole.fit or whole.classifier.model.refit):
            return None
        try:
            refit, learnt = self._refit_without(0), whole.part(np.flatnonzero(self._folds > 0))
            unseen = _errors(refit, tuning)
            # The refit shows whether its kind learns by heart, and the user's whether it has here.
            seen = _errors(refit, learnt).mean(), _errors(whole.classifier, tuning).mean()
        except FairgateError:  # the methods that retrain will say why
            return None
        least = max(_FLATTERED * unseen.mean(), 3 * unseen.std() / np.sqrt(len(unseen)))
        return refit if unseen.mean() - max(seen) > least else None

    def _refit_without(self, fold: int) -> Classifier:
        others = self.whole.part(np.flatnonzero(self._folds != fold))
        with isolated(others.seed):
            return Retraining(others)(others.weights)


def _errors(model: Classifier, rows: Problem) -> Array:
    return np.asarray((Scorer(rows).by(model).scores(rows.rows) - rows.positive) ** 2)
