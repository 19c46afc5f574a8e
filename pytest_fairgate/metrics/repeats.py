"""The arithmetic for a model that is asked about each input several times.

Two samples of answers differ even where the input makes no difference. So CDS is the mean change
in a row's shares of the classes, less a noise floor: the change that chance alone gives.
"""

from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array

_SHUFFLES = 32


class Changes(NamedTuple):
    """For each row, from its own answers and those of all its counterfactuals."""

    seen: Array  # the most that its shares change, from 0 to 1
    by_chance: Array  # the same on average, when its answers are dealt out among its inputs afresh
    within: Array  # the chance that two answers for one of its inputs differ
    overall: Array  # and that two answers for any of them do


class NoisyCds(NamedTuple):
    value: float
    interval: tuple[float, float]
    floor: float
    excess: Array  # each row's change less its floor, whose mean is the value if that is over 0


def changes(own: Array, counterfactuals: Iterable[tuple[Array, Array]]) -> Changes:
    """How the rows' decisions change.

    Args:
        own: The rows' decisions, shaped (rows, repeats), with at least two repeats.
        counterfactuals: Batches, each of which names some rows, once each, by their positions in
            `own`, and gives the decisions for one counterfactual of each, in the same shape.
    """
    batches = [(np.arange(len(own)), own), *counterfactuals]
    owners, answers = (np.concatenate(part) for part in zip(*batches, strict=True))
    answers, inputs = answers[np.argsort(owners, kind="stable")], np.bincount(owners)
    found = np.zeros((len(Changes._fields), len(own)))
    for size in np.unique(inputs[inputs > 1]):
        alike = answers[np.repeat(inputs == size, inputs)]
        found[:, inputs == size] = _changes(alike.reshape(-1, size, own.shape[1]))
    return Changes(*found)


def _changes(answers: Array) -> Changes:
    """`answers` is shaped (rows, inputs, repeats), with each row's own input first."""
    votes = answers[..., None] == np.unique(answers)
    pooled = votes.reshape(len(votes), 1, -1, votes.shape[-1])
    # The fresh deals do not depend on the order in which the answers came.
    ordered = np.sort(answers.reshape(len(answers), -1))[..., None] == np.unique(answers)
    chance = np.random.default_rng(0)
    deals = (chance.random(ordered.shape[:2]).argsort()[..., None] for _ in range(_SHUFFLES))
    dealt = [_change(np.take_along_axis(ordered, one, 1).reshape(votes.shape)) for one in deals]
    return Changes(_change(votes), np.mean(dealt, axis=0), _discord(votes), _discord(pooled))


def _change(votes: Array) -> Array:
    """The largest total variation distance from a row's own shares to a counterfactual's."""
    rates = votes.mean(axis=2)
    return np.asarray(np.abs(rates[:, 1:] - rates[:, :1]).sum(axis=2).max(axis=1) / 2)


def _discord(votes: Array) -> Array:
    counts, size = votes.sum(axis=2), votes.shape[2]
    return np.asarray(1 - (counts * (counts - 1)).sum(axis=2).mean(axis=1) / (size * (size - 1)))


def noisy_cds(
    found: Changes, weights: Array | None = None, people: float | None = None, slices: int = 1
) -> NoisyCds:
    """CDS over rows with these `weights`, which count as much as so many `people` would.

    The interval allows for the worst of so many `slices` being taken.
    """

    def mean(values: Array) -> float:
        return float(np.average(values, weights=weights))

    # Dealing afresh takes real changes for noise too. Scaled like this, the floor is whole where
    # answers vary as much for one input as between inputs, and is 0 where they never vary for one.
    within, overall = mean(found.within), mean(found.overall)
    scale = np.sqrt(within / overall) if within else 0.0
    excess, floor = found.seen - scale * found.by_chance, scale * mean(found.by_chance)
    # The scale is estimated from the same rows, which adds to the error (the delta method).
    pull = found.within / within - found.overall / overall if within else 0.0
    influence = excess - floor / 2 * pull
    if people is None:
        people = len(excess) if weights is None else weights.sum() ** 2 / (weights**2).sum()
    value, z = mean(excess), NormalDist().inv_cdf(1 - 0.025 / slices)

    def error(values: Array) -> float:
        # The second term keeps the interval from closing where no row happened to change.
        return float(z * np.sqrt(mean((values - mean(values)) ** 2) / people + (z / people) ** 2))

    # The floor takes off part of a real change too, so the value is no base for an upper bound.
    # The change that is seen is one: on average, noise can only add to it.
    most = max(value + error(influence), mean(found.seen) + error(found.seen))
    low, value, high = np.clip([value - error(influence), value, most], 0, 1).tolist()
    return NoisyCds(value, (low, high), float(floor), excess)
