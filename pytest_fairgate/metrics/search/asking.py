"""Asking the model about inputs, within a number of calls."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import counterfactuals, in_sets
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.models.rule import INVALID, Rule
from pytest_fairgate.progress import Progress

_ROWS_AT_ONCE = 16_384  # so that a network's activations stay in the processor's cache
_ROUNDING = 1e-4  # of a margin; a decision this close may change with the batch or the machine
_LEAST_PROBABILITY = 1e-12


class Answers(NamedTuple):
    """Decisions, and margins: how far above the cut for a favourable one each input is."""

    decisions: Array
    margins: Array


class Tested(NamedTuple):
    """What their counterfactuals say of some inputs. A doubtful one is neither of the first two."""

    discriminated: Array
    cleared: Array
    lowest: Array  # of the amounts by which a counterfactual moves the margin, and 0
    highest: Array


class Asker:
    """Counts each input that the model is given as one call.

    Attributes:
        left: The calls that may still be made.
        has_scores: If not, each margin is just 1 or −1.
        has_moved: Whether any counterfactual has changed a margin or a decision.
        answer_cost: The calls that `answers` makes for one input.
        test_cost: The most that `test` makes for one.
    """

    def __init__(
        self, outcomes: Outcomes, sets: Sequence[Sequence[Attribute]], max_calls: int
    ) -> None:
        self._outcomes, self._classifier, self._sets = outcomes, outcomes.classifier, sets
        self._scores = self._classifier.model.scores or self._classifier.runner
        self._progress = Progress("searching", max_calls)
        self.left, self.has_moved, self.has_scores = max_calls, False, True
        self.answer_cost = 1 if self._scores is self._classifier.runner else 2
        self.counterfactuals = in_sets(sets)
        self.test_cost = self.answer_cost * self.counterfactuals
        self._rounding = _ROUNDING

    def steering(self, rows: pd.DataFrame) -> Answers:
        """As `answers`, in one call each, so the decisions may be only those of the scores."""
        self._spend(len(rows))
        parts = range(0, len(rows), _ROWS_AT_ONCE)
        outputs = np.concatenate(
            [
                self._classifier.outputs(rows.iloc[at : at + _ROWS_AT_ONCE], self._scores)
                for at in parts
            ]
        )
        rule = self._classifier.rule_of(self._scores)
        decisions = rule.decide(outputs)
        margins = self._margins(rule, outputs, decisions)
        return Answers(decisions, np.nan_to_num(margins, nan=0, posinf=0, neginf=0))

    def answers(self, rows: pd.DataFrame, steering: Answers | None = None) -> Answers:
        """The model's own decisions, which are not always those of its scores."""
        found = steering or self.steering(rows)
        return found if self.answer_cost == 1 else Answers(self.decide(rows), found.margins)

    def decide(self, rows: pd.DataFrame) -> Array:
        self._spend(len(rows))
        return self._classifier.decide(rows)

    def test(self, rows: pd.DataFrame, positions: Array, own: Answers) -> Tested:
        """Try every counterfactual of inputs that were made from the real rows at `positions`."""
        flips, doubts = np.zeros((2, len(rows)), dtype=bool)
        lowest, highest = np.zeros((2, len(rows)))
        for changing in self._sets:
            for owners, altered in counterfactuals(changing, rows, positions):
                other = self.answers(altered)
                differs = self._outcomes.task.differs(other.decisions, own.decisions[owners])
                flips[owners] |= differs
                doubts[owners] |= self._in_doubt(other)
                moves = other.margins - own.margins[owners]
                lowest[owners] = np.minimum(lowest[owners], moves)
                highest[owners] = np.maximum(highest[owners], moves)
        self.has_moved |= bool(flips.any() or (highest > lowest).any())
        sure = ~doubts & ~self._in_doubt(own)
        return Tested(flips & sure, ~flips & sure, lowest, highest)

    def _in_doubt(self, answers: Answers) -> Array:
        distance = np.abs(answers.margins)  # 0 is no accident of rounding, but a score in points
        close = (distance > 0) & (distance < self._rounding)
        return np.asarray(close | (answers.decisions == INVALID))

    def _margins(self, rule: Rule, outputs: Array, decisions: Array) -> Array:
        good = self._outcomes.task.favors(rule.classes)
        if rule.kind == "labels" or good.all():
            self.has_scores = False
            return np.where(np.append(good, False)[decisions], 1.0, -1.0)
        cut, sign = 0.5 if rule.threshold is None else rule.threshold, 1 if good[-1] else -1
        if rule.kind == "scores":
            self._rounding = _ROUNDING / 100 * abs(cut)
            return np.asarray(sign * (outputs[:, -1].astype(float) - cut))
        if rule.kind == "logits" and rule.width == 1:
            return np.asarray(sign * (outputs[:, 0].astype(float) - _log_odds(cut, 1 - cut)))
        chances = rule.probabilities(outputs).T
        odds = _log_odds(chances[good].max(axis=0), chances[~good].max(axis=0))
        return np.asarray(odds - sign * _log_odds(cut, 1 - cut))

    def _spend(self, calls: int) -> None:
        self.left -= calls
        self._progress.advance(calls)


def _log_odds(one: Array | float, other: Array | float) -> Array:
    least = _LEAST_PROBABILITY
    return np.asarray(np.log(np.maximum(one, least) / np.maximum(other, least)))
