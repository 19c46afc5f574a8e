"""Every post-processing method ends as this: for each group, a cut or a lottery over a few."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.mitigation.aiming.point import Point
from pytest_fairgate.mitigation.deciders.membership import Coin, Membership, draw
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.mitigated import Decider

Lottery = Sequence[tuple[float, float]]  # (cut, chance)
_Weighed = tuple[Point, Sequence[Lottery]]
ALWAYS, NEVER, UNCHANGED = -np.inf, np.inf, np.nan


class GroupCuts(Decider):
    """A row of a group that training lacked keeps the model's own decision."""

    def __init__(self, problem: Problem, lotteries: Sequence[Lottery]) -> None:
        self.lotteries = [[pair for pair in one if pair[1] > 0] for one in lotteries]
        self._scorer, self._membership = Scorer(problem), Membership(problem)
        self._coin = Coin(problem) if _draws(lotteries) else None
        if self._coin:
            self._coin.require_enough_sides(problem)

    @property
    def draws_lots(self) -> bool:
        return self._coin is not None

    @property
    def features(self) -> list[str]:
        tossed = self._coin.columns if self._coin else []
        own = self._scorer.classifier.features
        return list(dict.fromkeys([*own, *self._membership.columns, *tossed]))

    @property
    def needs_protected(self) -> list[str]:
        return self._membership.names

    @property
    def known_groups(self) -> dict[str, list[Any]]:
        return self._membership.known_groups

    def decide(self, rows: pd.DataFrame) -> Array:
        return self._scorer.decide(self._scorer(rows), self._cuts(rows))

    def probabilities(self, rows: pd.DataFrame) -> Array:
        return self._scorer.probabilities(self._scorer(rows), self._cuts(rows))

    def _cuts(self, rows: pd.DataFrame) -> Array:
        tosses = self._coin(rows) if self._coin else np.zeros(len(rows))
        return row_cuts(self.lotteries, self._membership(rows), tosses)


def _draws(lotteries: Sequence[Lottery]) -> bool:
    return any(sum(chance > 0 for _, chance in one) > 1 for one in lotteries)


def row_cuts(lotteries: Sequence[Lottery], groups: Array, tosses: Array) -> Array:
    cuts = np.array([*(one[0][0] for one in lotteries), UNCHANGED])[groups]
    for group, lottery in enumerate(lotteries):
        if len(lottery) > 1:
            options, chances = np.array(lottery).T
            members = groups == group
            cuts[members] = options[draw(chances, tosses[members])]
    return np.asarray(cuts)


def best_cuts(problem: Problem, candidates: Iterable[Sequence[Lottery]]) -> Sequence[Lottery]:
    """The candidate with the most merit, applied no further than any limits need."""
    judge, scorer, membership, coin = (
        problem.judge,
        Scorer(problem),
        Membership(problem),
        Coin(problem),
    )
    frames = [
        (scorer.unseen(problem, rows, owners), membership(rows), coin(rows))
        for rows, owners in zip(judge.frames, judge.owners, strict=True)
    ]

    def weighed(lotteries: Sequence[Lottery]) -> _Weighed:
        cuts = ((scored, row_cuts(lotteries, *rest)) for scored, *rest in frames)
        return judge.weigh([scorer.decide(*pair) for pair in cuts]), lotteries

    may_draw = coin.has_enough_sides(problem)

    def usable(found: list[_Weighed]) -> list[_Weighed]:
        return [pair for pair in found if may_draw or not _draws(pair[1])] or found

    full = max(usable(list(map(weighed, candidates))), key=lambda pair: pair[0].merit)

    def partly(share: float) -> _Weighed:
        return weighed([_partly(one, share, scorer) for one in full[1]])

    return judge.choose(usable(judge.weakened(full, partly, 8)))


def _partly(lottery: Lottery, share: float, scorer: Scorer) -> Lottery:
    """A single cut comes part of the way from the model's own, and a lottery is held less often."""
    (cut, _), *others = lottery
    if others or not scorer.graded or np.isinf(cut):
        return [*((cut, chance * share) for cut, chance in lottery), (UNCHANGED, 1 - share)]
    return [(scorer.cut + share * (cut - scorer.cut), 1)]
