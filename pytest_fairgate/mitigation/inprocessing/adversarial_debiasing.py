"""Adversarial debiasing (Zhang, Lemoine and Mitchell, 2018), on the user's own network.

An adversary learns to tell a row's group from its decision, and the network learns to defeat it.
For a metric of error rates the adversary is also told the label.
"""

import torch
from torch import Tensor, nn

from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.penalties import SoftHits, best_strength
from pytest_fairgate.mitigation.training.trainer import Batch, Trainer
from pytest_fairgate.models.mitigated import Decider

_STRENGTHS = (1, 2, 4, 8)


def fit_adversarial_debiasing(problem: Problem) -> Decider:
    trainer = Trainer(problem)
    adversary = _Adversary(trainer)
    return best_strength(trainer, adversary.loss, _STRENGTHS, [adversary.slopes, adversary.priors])


class _Adversary:
    """A softmax regression of the group on the decision, for each stratum."""

    def __init__(self, trainer: Trainer) -> None:
        problem, self._decisions = trainer.problem, SoftHits(trainer)
        # It starts as the best guesser against the untouched network's decisions.
        totals = problem.cells.count(weights=problem.weights)
        hits = problem.cells.count(problem.favored, problem.weights)
        yes, no = (trainer.weights.new_tensor(part + 1).log() for part in (hits, totals - hits))
        self._centre = problem.favorable_rate
        self.slopes = nn.Parameter(yes - no)
        self.priors = nn.Parameter(no + self._centre * (yes - no))

    def loss(self, batch: Batch) -> Tensor:
        soft, cells, weights = self._decisions(batch)
        # The same values with the gradient reversed: one step helps the adversary and hinders it.
        seen = 2 * soft.detach() - soft - self._centre
        strata, groups = cells // self._decisions.groups, cells % self._decisions.groups
        guesses = torch.addcmul(self.priors[strata], self.slopes[strata], seen[:, None])
        return (nn.functional.cross_entropy(guesses, groups, reduction="none") * weights).mean()
