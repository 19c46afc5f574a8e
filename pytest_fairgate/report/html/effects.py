"""A causal profile's figures, sorted and cut to what a chart can hold."""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

from pytest_fairgate.metrics.catalog import RESPONSIBLE_ABOVE
from pytest_fairgate.report.advice_record import ProfileRecord
from pytest_fairgate.report.text.overview import extremes

_MOST_COLUMNS = 20
_MOST_LAYERS = 12


class Layer(NamedTuple):
    name: str
    size: int  # with the neurons whose effect could not be measured
    responsible: list[float]
    others: list[float]


def _is_responsible(effect: float | None, profile: ProfileRecord) -> bool:
    return effect is not None and effect > profile["baseline"] + RESPONSIBLE_ABOVE


def responsible_attributes(profile: ProfileRecord) -> set[str]:
    effects = profile["attributes"].items()
    return {name for name, effect in effects if _is_responsible(effect, profile)}


def columns(values: Mapping[str, float | None]) -> tuple[list[tuple[str, float | None]], int]:
    """Names and values from the highest down, and how many were left out."""
    rows, hidden = extremes(list(values.items()), itemgetter(1), _MOST_COLUMNS)
    return sorted(rows, key=lambda row: (row[1] is None, -(row[1] or 0))), hidden


def layers(profile: ProfileRecord) -> list[Layer]:
    """In forward order; of many, those with the highest effects."""
    found = []
    for name, units in profile["neurons"].items():
        layer = Layer(name, len(units), [], [])
        for effect in units.values():
            if effect is not None:
                side = layer.responsible if _is_responsible(effect, profile) else layer.others
                side.append(effect)
        found.append(layer)
    strongest = sorted(found, key=lambda layer: -max(layer.responsible, default=0))
    kept = {layer.name for layer in strongest[:_MOST_LAYERS]}
    return [layer for layer in found if layer.name in kept]
