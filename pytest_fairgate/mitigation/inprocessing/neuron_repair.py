"""Neuron repair: constrained training of only the few neurons that the causal profile blames."""

import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.causes import causes
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.hiding import protected_features, shuffled
from pytest_fairgate.mitigation.training.steering import Steering
from pytest_fairgate.mitigation.training.trainer import Trainer
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Decider, Retrained

_HASTE = 3  # few weights must move further than many would


def fit_neuron_repair(problem: Problem) -> Decider:
    # With the protected columns shuffled, the neurons cannot close the gap by reading them.
    hidden = protected_features(problem)
    trainer = Trainer(problem, shuffled(problem.rows, hidden, problem.seed))
    trainer.train_only(_masks(trainer.module, *_suspects(problem, trainer.module)))

    def train(weights: Array, labels: Array) -> Classifier:
        return trainer.afresh(weights, labels, _HASTE)

    path = Steering(problem, hidden).path(train)
    return Retrained(problem.judge.choose(path).classifier)


def _suspects(problem: Problem, module: nn.Module) -> tuple[str, list[int]]:
    """The weight of the earliest layer that has one, and its units that move the gap the most."""
    profile, weights = causes(problem), dict(module.named_parameters())
    most = len(profile.neurons) // 10
    for layer in profile.neurons.index.unique(0) if most else ():
        weight = weights.get(name := f"{layer}.weight")
        if weight is not None and weight.ndim > 1:
            distances = (profile.neurons[layer] - profile.baseline).abs()
            return name, list(map(int, distances.nlargest(most).index))
    raise FairgateError(
        "It changes at most a tenth of the neurons of dense or convolutional layers, and the "
        "network has too few of them. Use constrained-training."
    )


def _masks(module: nn.Module, name: str, units: list[int]) -> dict[str, Tensor]:
    """Which entries lead into the units, and out of them into the next layer that fits."""
    weights = dict(module.named_parameters())
    chosen = torch.zeros(len(weights[name]), dtype=torch.bool, device=weights[name].device)
    chosen[units] = True
    into = [one for one in (name, name.removesuffix("weight") + "bias") if one in weights]
    masks = {one: chosen.view(-1, *[1] * (weights[one].ndim - 1)) for one in into}
    later = list(weights)[list(weights).index(name) + 1 :]
    for one in [one for one in later if weights[one].ndim > 1][:1]:
        if weights[one].shape[1] == len(chosen):
            masks[one] = chosen.view(1, -1, *[1] * (weights[one].ndim - 2))
    return masks
