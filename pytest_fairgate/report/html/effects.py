"""A causal profile's figures, sorted and cut to what a chart can hold."""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

from pytest_fairgate.metrics.catalog import RESPONSIBLE_ABOVE
from pytest_fairgate.report.advice_record import ProfileRecord
from pytest_fairgate.report.html.scales import Scale, padded
from pytest_fairgate.report.text.lists import extremes

_MOST_COLUMNS = 20
_MOST_LAYERS = 12
_LANES, _PLACES = 5, 100  # dots that would cover one another are drawn once


class Layer(NamedTuple):
    """Its neurons' effects, less the untouched metric."""

    name: str
    size: int  # with the neurons whose effect could not be measured
    responsible: list[float]
    others: list[float]


def _is_responsible(effect: float | None, profile: ProfileRecord) -> bool:
    return effect is not None and effect > profile["baseline"] + RESPONSIBLE_ABOVE


def responsible_attributes(profile: ProfileRecord) -> set[str]:
    effects = profile["attributes"].items()
    return {name for name, effect in effects if _is_responsible(effect, profile)}


def attribute_changes(profile: ProfileRecord) -> dict[str, float | None]:
    """How much worse than the untouched metric each column's effect is."""
    effects, untouched = profile["attributes"].items(), profile["baseline"]
    return {name: None if effect is None else effect - untouched for name, effect in effects}


def columns(values: Mapping[str, float | None]) -> tuple[list[tuple[str, float | None]], int]:
    """Names and values from the highest down, and how many are not among them."""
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
                side.append(effect - profile["baseline"])
        found.append(layer)
    strongest = sorted(found, key=lambda layer: -max(layer.responsible, default=0))
    kept = {layer.name for layer in strongest[:_MOST_LAYERS]}
    return [layer for layer in found if layer.name in kept]


def layer_scale(layers: list[Layer]) -> Scale:
    return Scale(*padded([0, *(x for one in layers for x in one.responsible + one.others)]))


def dots(changes: list[float], scale: Scale) -> str:
    """An SVG path of dots in a box of 100 by 10, spread over lanes so that a crowd looks one."""
    places = {}
    for number, change in enumerate(changes):
        x, lane = scale.percent(change), (2 + 2 * number) % _LANES
        places[round(x * _PLACES / 100), lane] = f"M{x:.1f} {1 + 2 * lane}h0"
    return "".join(places.values())
