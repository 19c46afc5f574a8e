"""The record of a causal profile."""

from collections.abc import Mapping
from typing import Any

from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.report.advice_record import ProfileRecord
from pytest_fairgate.report.build.groups import number


def profile_record(profile: Profile, own_effect: float | None = None) -> ProfileRecord:
    neurons: dict[str, dict[str, float | None]] = {}
    for (layer, unit), effect in zip(profile.neurons.index, profile.neurons, strict=True):
        neurons.setdefault(layer, {})[str(unit)] = number(effect)
    return {
        "metric": profile.metric,
        "protected": list(map(str, profile.protected)),
        "baseline": profile.baseline,
        "attributes": _numbers(profile.attributes.to_dict()),
        "neurons": neurons,
        "proxies": _numbers(profile.proxies.to_dict()),
        "p_f": profile.p_f,
        "p_n": number(profile.p_n),
        "cv_f": profile.cv_f,
        "cv_n": number(profile.cv_n),
        "category": profile.category,
        "stability": profile.stability,
        "explanation": profile.explanation,
        "weaknesses": list(profile.weaknesses),
        "methods": list(profile.methods),
        "notes": list(profile.notes),
        "own_effect": None if own_effect is None else number(own_effect),
    }


def _numbers(values: Mapping[Any, float]) -> dict[str, float | None]:
    return {str(name): number(value) for name, value in values.items()}
