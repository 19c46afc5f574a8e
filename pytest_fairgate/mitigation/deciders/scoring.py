"""The untouched model's score for the favourable decision, which post-processing cuts anew."""

import copy
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.mitigation.deciders.remembering import once
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.classifier import Classifier

# Equal rows can differ by a rounding error between batches; a cut must never fall between them.
_DIGITS = 5


@dataclass(frozen=True)
class Scored:
    decisions: Array
    shares: Array  # (rows, classes)
    scores: Array  # the favourable classes' share


class Scorer:
    """For a model that gives only decisions, the score is 1 or 0."""

    def __init__(self, problem: Problem) -> None:
        self.classifier, self.favorable = problem.classifier, problem.favorable_classes
        self._classes = problem.classes
        self.graded = problem.gives_probabilities or self.classifier.rule.kind == "scores"
        threshold = self.classifier.task.cut
        self.cut = threshold if self.favorable[-1] else 1 - threshold

    def __call__(self, rows: pd.DataFrame) -> Scored:
        return once(self._score, self.classifier, rows)

    def scores(self, rows: pd.DataFrame) -> Array:
        """Only `Scored.scores`, which spares a model's own `predict`."""
        if self.classifier.model.scores in (None, self.classifier.runner):
            return self(rows).scores
        return np.asarray(self.classifier.probabilities(rows)[:, self.favorable].sum(axis=1))

    def _score(self, rows: pd.DataFrame) -> Scored:
        classifier = self.classifier
        inputs = classifier.encode(rows)
        outputs = classifier.run(inputs, len(rows))
        decisions = classifier.require_valid(classifier.rule.decide(outputs))
        if not self.graded:  # such a rule may have learnt more classes since, in its own order
            decisions = pd.Index(self._classes).get_indexer(pd.Index(classifier.rule.classes))[
                decisions
            ]
            shares = np.eye(len(self._classes))[decisions]
        elif classifier.rule.kind == "labels":
            shares = classifier.probabilities(rows)
        else:
            shares = classifier.rule.probabilities(outputs)
        return Scored(decisions, shares, shares[:, self.favorable].sum(axis=1))

    def by(self, classifier: Classifier) -> "Scorer":
        """The same for a refit of the model."""
        other = copy.copy(self)
        other.classifier = classifier
        return other

    def unseen(
        self, problem: Problem, rows: pd.DataFrame | None = None, owners: Array | None = None
    ) -> Scored:
        """The training rows' scores, by stand-ins if the model has learnt those rows by heart.

        Or the scores of `rows`, which stand for the training rows at `owners`.
        """
        key = Scorer, bool(problem.stand_ins)
        if rows is None or owners is None or rows is problem.rows:
            if key not in problem.shared:
                own = problem.rows.copy(deep=False), np.arange(len(problem.rows))
                problem.shared[key] = self.unseen(problem, *own)
            return cast(Scored, problem.shared[key])
        if not problem.stand_ins:
            return self(rows)
        places = [np.flatnonzero(unseen[owners]) for unseen, _ in problem.stand_ins]
        refits = (self.by(refit) for _, refit in problem.stand_ins)
        parts = [
            vars(one(rows.iloc[at])) for one, at in zip(refits, places, strict=True) if len(at)
        ]
        order = np.argsort(np.concatenate(places))
        return Scored(**{k: np.concatenate([part[k] for part in parts])[order] for k in parts[0]})

    def rounded(self, scores: Array) -> Array:
        """Scores to choose cuts between."""
        return scores if self.classifier.recorded else scores.round(_DIGITS)

    def decide(self, scored: Scored, cuts: Array) -> Array:
        """Favourable above a row's cut; where that is NaN, the model's own decision."""
        favored = scored.scores > cuts
        changing = np.flatnonzero(~np.isnan(cuts) & (favored != self.favorable[scored.decisions]))
        allowed = self.favorable == favored[changing, None]
        decisions = scored.decisions.copy()
        decisions[changing] = np.where(allowed, scored.shares[changing], -np.inf).argmax(axis=1)
        return decisions

    def probabilities(self, scored: Scored, cuts: Array) -> Array:
        """The shares, with each row's odds scaled so that its cut lands on the model's own."""
        tiny = 1e-12
        at = np.clip(np.where(np.isnan(cuts), self.cut, cuts), tiny, 1 - tiny)
        lift = self.cut * (1 - at) / (max(1 - self.cut, tiny) * at)
        shares = np.maximum(scored.shares, 10 * tiny) * np.where(self.favorable, lift[:, None], 1)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
