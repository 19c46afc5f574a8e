"""The prejudice remover (Kamishima and others, 2012), on the user's own network.

The loss gains the mutual information between the group and what the metric counts: for parity,
the decision.
"""

from functools import partial

from torch import Tensor

from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.penalties import SoftHits, best_strength
from pytest_fairgate.mitigation.training.trainer import Batch, Trainer
from pytest_fairgate.models.mitigated import Decider

_STRENGTHS = (2, 6, 18, 54)
_TINY = 1e-6


def fit_prejudice_remover(problem: Problem) -> Decider:
    trainer = Trainer(problem)
    return best_strength(trainer, partial(_penalty, SoftHits(trainer)), _STRENGTHS)


def _penalty(decisions: SoftHits, batch: Batch) -> Tensor:
    return prejudice_index(*decisions(batch), (decisions.strata, decisions.groups))


def prejudice_index(soft: Tensor, cells: Tensor, weights: Tensor, shape: tuple[int, int]) -> Tensor:
    """The mutual information in nats, within each stratum; `shape` is (strata, groups)."""
    empty = soft.new_zeros(shape[0] * shape[1])
    totals = empty.index_add(0, cells, weights).reshape(shape)
    hits = empty.index_add(0, cells, soft * weights).reshape(shape)
    own = (hits / (totals + _TINY)).clamp(_TINY, 1 - _TINY)
    overall = (hits.sum(1, True) / (totals.sum(1, True) + _TINY)).clamp(_TINY, 1 - _TINY)
    divergence = own * (own / overall).log() + (1 - own) * ((1 - own) / (1 - overall)).log()
    return (totals * divergence).sum() / (totals.sum() + _TINY)
