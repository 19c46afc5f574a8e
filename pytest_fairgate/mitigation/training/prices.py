"""Finding the lowest prices that bring some rates within bounds, in few trainings."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from pytest_fairgate.data.columns import Array

_LONGEST_STEP = 2.0  # in the prices so far; further out, what they showed no longer holds
_FIRST_STEP = 0.7
_WEAKEST = 0.2  # the least share of the expected response that is believed at once


class _Tried(NamedTuple):
    prices: Array
    rates: Array


class PriceSearch:
    """Takes the rates to fall in proportion to the prices, and learns by how much as it goes.

    Args:
        common: The response to what the prices add to every row alike, which any model follows.
        apart: That to the rest. A model follows it only as far as it can tell the groups apart.
    """

    def __init__(self, common: Array, apart: Array) -> None:
        self._common = common + 1e-5 * np.eye(len(common))
        self._apart = apart + 0.01 * np.diag(apart.diagonal())
        self._tried: list[_Tried] = []

    def next(self, prices: Array, rates: Array, bounds: Array, targets: Array) -> Array | None:
        """The prices to try after these; None if no others promise `bounds @ rates <= targets`."""
        now, size = _Tried(prices, rates), float(np.linalg.norm(prices))
        # From a nearby model the change would be mostly noise.
        far = [one for one in self._tried if np.linalg.norm(prices - one.prices) > 0.2 * size]
        self._apart = self._corrected(far[-1], now) if far else self._apart
        step = _step(self._common + self._apart, now, bounds, targets)
        ahead = [
            one
            for one in self._tried
            if step is not None and _lies_along(one.prices - prices, step)
        ]
        self._tried.append(now)
        if step is None or not step.any():
            return None
        length = float(np.linalg.norm(step))
        if not ahead:
            return prices + step * min(1, (_LONGEST_STEP * size or _FIRST_STEP) / length)
        # The answer lies between these prices and the nearest that were tried in that direction.
        other = min(ahead, key=lambda one: np.linalg.norm(one.prices - prices))
        apart = np.linalg.norm(other.prices - prices)
        step = _step(self._common + self._corrected(other, now), now, bounds, targets)
        if step is None or apart < 0.02 * size:
            return None
        length = max(float(np.linalg.norm(step)), 1e-12)
        return np.asarray(prices + step * np.clip(length, 0.15 * apart, 0.85 * apart) / length)

    def back_from(self, prices: Array) -> Array:
        """Halfway to the last prices that gave a usable model."""
        return np.asarray((prices + self._tried[-1].prices) / 2)

    def _corrected(self, one: _Tried, other: _Tried) -> Array:
        """`apart`, scaled to agree with two trainings along the line between them."""
        step, fall = other.prices - one.prices, one.rates - other.rates
        common, expected = (step @ part @ step for part in (self._common, self._apart))
        agreement = (step @ fall - common) / expected if expected > common else 1
        return np.asarray(self._apart * np.clip(agreement, _WEAKEST, 1 / _WEAKEST))


def _lies_along(one: Array, other: Array) -> bool:
    return bool(one @ other > 0.9 * np.linalg.norm(one) * np.linalg.norm(other))


def _step(response: Array, now: _Tried, bounds: Array, targets: Array) -> Array | None:
    """To the least costly prices that meet the targets, by least-distance programming."""
    root, unpriced = np.linalg.cholesky(response), now.rates + response @ now.prices
    system = np.vstack([(bounds @ root).T, bounds @ unpriced - targets])
    unit = np.eye(len(system))[-1]
    rest = system @ nnls(system, unit, maxiter=50 * max(system.shape))[0] - unit
    if rest[-1] > -1e-9:
        return None
    return np.asarray(np.linalg.solve(root.T, -rest[:-1] / rest[-1]) - now.prices)
