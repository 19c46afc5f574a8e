"""Reject option classification (Kamiran, Karim and Zhang, 2012).

Within a margin of the cut, where the model is least sure, deprived groups get the favourable
decision and favoured groups the other. For two groups that is aif360's `RejectOptionClassifier`.
"""

import numpy as np

from pytest_fairgate.mitigation.deciders.cuts import GroupCuts, best_cuts
from pytest_fairgate.mitigation.deciders.scoring import Scorer
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.mitigated import Decider


def fit_reject_option(problem: Problem) -> Decider:
    scorer = Scorer(problem)
    hits = problem.cells.count(problem.favored, problem.weights)[0]
    totals = problem.cells.count(weights=problem.weights)[0]
    rates = hits / np.where(totals > 0, totals, np.nan)
    # With more than two groups, the favoured ones are those in the upper half of the range.
    sides = np.sign(rates - (np.nanmin(rates) + np.nanmax(rates)) / 2)
    distances = np.unique(np.abs(scorer.rounded(scorer.unseen(problem).scores) - scorer.cut))
    between = (np.r_[0, distances[:-1]] + distances) / 2
    margins = np.unique(np.quantile(between, np.linspace(0, 1, 120) ** 2, method="lower"))
    cuts = ([[(scorer.cut + side * margin, 1.0)] for side in sides] for margin in margins)
    return GroupCuts(problem, best_cuts(problem, cuts))
