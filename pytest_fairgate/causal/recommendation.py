"""Zhang and Sun's Algorithm 3: which category of mitigation a causal profile points to."""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.causal.method_catalog import IN, POST, PRE
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.catalog import RESPONSIBLE_ABOVE

FEW = 0.10
STABLE = 0.80


@dataclass(frozen=True)
class Responsibility:
    """How the blame is spread over one kind of variable. Each array has a value per resample."""

    count: Array
    share: Array
    variation: Array


def responsibility(effects: Array, baseline: Array) -> Responsibility:
    """`effects` holds the AIEs, shaped (variables, resamples)."""
    responsible = effects > baseline + RESPONSIBLE_ABOVE
    count = responsible.sum(axis=0)
    divisor = np.maximum(count, 1)
    mean = np.where(responsible, effects, 0).sum(axis=0) / divisor
    spread = np.sqrt((np.where(responsible, effects - mean, 0) ** 2).sum(axis=0) / divisor)
    # Rounded, so that equal effects give exactly 0 and noise never decides between two zeros.
    variation = np.round(spread / np.where(count > 0, mean, 1), 12)
    return Responsibility(count, count / max(1, len(effects)), variation)


def recommend(p_f: float, p_n: float, cv_f: float, cv_n: float) -> str:
    """The category. For a model without neurons, `p_n` and `cv_n` are NaN."""
    if np.isnan(p_n):
        return POST if p_f <= FEW else PRE
    if p_f <= FEW and p_n <= FEW:
        return POST
    return PRE if cv_f > cv_n else IN


def explain(p_f: float, p_n: float, cv_f: float, cv_n: float) -> str:
    """Why `recommend` says what it says, in a sentence."""
    category = recommend(p_f, p_n, cv_f, cv_n)
    if np.isnan(p_n):
        side = "at most" if category == POST else "more than"
        return (
            f"With no neurons to profile, the choice rests on attributes alone: {p_f:.0%} of them "
            f"are responsible, which is {side} {FEW:.0%}."
        )
    shares = f"{p_f:.0%} of attributes and {p_n:.0%} of neurons are responsible"
    if category == POST:
        return f"Only {shares}, too few for changing the data or the network to help."
    degree = "more" if category == PRE else "no more"
    return (
        f"{shares}, and the effects are {degree} uneven among the attributes (variation "
        f"{cv_f:.3f}) than among the neurons ({cv_n:.3f})."
    )


def weaknesses(category: str, stability: float, attributes: int, neurons: int | None) -> list[str]:
    """Why the advice is weak, given how many variables of each kind are responsible."""
    found = [f"it holds in under {STABLE:.0%} of resamples"] if stability < STABLE else []
    if category != POST and neurons is not None:
        found += [
            f"it rests on {'only one' if count else 'no'} responsible {kind}"
            for kind, count in (("attribute", attributes), ("neuron", neurons))
            if count < 2
        ]
    return found
