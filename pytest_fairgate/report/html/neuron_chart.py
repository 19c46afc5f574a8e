"""A causal profile's neurons: a row of dots for each layer."""

from typing import Any

import numpy as np
from markupsafe import Markup

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.advice_record import ProfileRecord
from pytest_fairgate.report.html.canvas import Canvas
from pytest_fairgate.report.html.drawing import INK, MUTED, RED, label
from pytest_fairgate.report.html.effects import Layer
from pytest_fairgate.report.html.scales import padded

_ROW_HEIGHT = 58
_LANES, _COLUMNS = 5, 80  # dots that would cover one another are drawn once
_RESPONSIBLE: dict[str, Any] = {"marker": ">", "color": RED, "markersize": 7, "mew": 0}
_OTHER: dict[str, Any] = {"marker": "o", "color": MUTED, "markersize": 5, "mfc": "none", "mew": 0.8}


class NeuronChart:
    def __init__(self) -> None:
        self._canvas = Canvas("neurons", left=10, bottom=24)
        axes = self._canvas.axes
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)

    def draw(self, profile: ProfileRecord, layers: list[Layer]) -> Markup:
        canvas, axes, baseline = self._canvas, self._canvas.axes, profile["baseline"]
        low, high = padded([baseline, *(x for one in layers for x in one.responsible + one.others)])
        canvas.resize(_ROW_HEIGHT * len(layers))
        axes.set(xlim=(low, high), ylim=(len(layers), 0))
        for style, by_layer in (
            (_OTHER, [layer.others for layer in layers]),
            (_RESPONSIBLE, [layer.responsible for layer in layers]),
        ):
            dots = [
                _dots(effects, row, (high - low) / _COLUMNS) for row, effects in enumerate(by_layer)
            ]
            axes.plot(*np.concatenate(dots, axis=1), linestyle="none", **style)
        # Broken at each row's caption.
        ends = [row + part for row in range(len(layers)) for part in (0.38, 1, np.nan)]
        axes.plot([baseline] * len(ends), ends, color=INK, linewidth=1)
        for row, layer in enumerate(layers):
            share = f"{len(layer.responsible):,} of {layer.size:,} responsible"
            axes.text(low, row + 0.3, f"Layer {label(layer.name, 20)}: {share}")
        title = METRICS[profile["metric"]].title
        return canvas.finish(f"The effect of each neuron on the {title}, by layer")


def _dots(effects: list[float], row: int, step: float) -> np.ndarray[Any, Any]:
    """The x and y of each dot, spread over lanes so that a crowd looks like one."""
    values = np.array(effects, dtype=float)
    lanes = (2 + 2 * np.arange(len(values))) % _LANES
    _, kept = np.unique(np.round(values / step) * _LANES + lanes, return_index=True)
    return np.array([values[kept], row + 0.5 + 0.36 * lanes[kept] / (_LANES - 1)])
