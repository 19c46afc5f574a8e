"""A model's probabilities for rows in which some features are masked."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.explanations.masks import Masks
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.columnwise import is_columnwise
from pytest_fairgate.models.libraries import is_instance


class Passes:
    """Masks raw rows and sends them through the transform.

    Where the transform treats each column apart, the rows are encoded once, and masking copies
    in the encoded reference values. That gives the same inputs for a fraction of the work.
    """

    def __init__(self, scorer: Classifier, masks: Masks, rows: pd.DataFrame) -> None:
        self._scorer, self._masks, self._rows = scorer, masks, rows
        inputs = scorer.encode(rows)
        self._as_tensor = is_instance(inputs, "torch", "Tensor")
        matrix = _as_matrix(inputs) if all(map(is_columnwise, scorer.transforms)) else None
        self._matrix = None if matrix is None else matrix.copy()  # a model may edit its input
        outputs = scorer.run(inputs, len(rows))
        self.precision = float(np.finfo(outputs.dtype if outputs.dtype.kind == "f" else float).eps)
        self.unmasked = self._probabilities(outputs)
        self._splice = None if self._matrix is None else self._trace_inputs(self._matrix)

    def drops(self, which: Array, masked: Array, outputs: Array) -> Array:
        """How far masking lowers the probability of `outputs`, for the rows at `which`.

        `masked` marks features, with a line for each of those rows or one line for them all.
        """
        try:
            after = self._probabilities(self._scorer.run(self._inputs(which, masked), len(which)))
        except FairgateError as error:
            features = [self._masks.features[at] for at in np.flatnonzero(masked.any(axis=0))]
            raise FairgateError(
                f"With {listing(name for names in features for name in names)} masked: {error}\n"
                "If a column's numbers are category codes, give it the category type, so that it "
                "is masked with its most frequent value and not its median."
            ) from error
        return np.asarray(self.unmasked[which, outputs] - after[np.arange(len(which)), outputs])

    def _inputs(self, which: Array, masked: Array) -> Any:
        if self._matrix is None or self._splice is None:
            return self._encode(self._rows.iloc[which], masked)
        sources, reference = self._splice
        inputs, replaced = self._matrix.take(which, axis=0), masked[:, sources]
        if len(masked) == 1:
            inputs[:, replaced[0]] = reference[replaced[0]]
        else:
            np.copyto(inputs, reference, where=replaced)
        return sys.modules["torch"].from_numpy(inputs) if self._as_tensor else inputs

    def _encode(self, rows: pd.DataFrame, masked: Array) -> Any:
        masked = np.broadcast_to(masked, (len(rows), masked.shape[1]))
        return self._scorer.encode(self._masks.apply(rows, masked))

    def _probabilities(self, outputs: Array) -> Array:
        rule = self._scorer.rule
        self._scorer.require_valid(rule.decide(outputs))
        # Column-major, since NumPy reduces along a short last axis far more slowly.
        return rule.probabilities(np.asfortranarray(outputs))

    def _trace_inputs(self, matrix: Array) -> tuple[Array, Array] | None:
        """The feature that feeds each model input, and each input's value when that is masked.

        An input is watched in the rows where it is highest and lowest. One trial per binary
        digit masks the features whose number has that digit, so the trials that move the input
        spell out its feature's number.
        """
        count, inputs = len(self._masks.features), np.arange(matrix.shape[1])
        digits = 1 << np.arange(count.bit_length())
        trials = np.vstack([np.arange(count) & digits[:, None] > 0, np.ones(count, dtype=bool)])
        extremes = np.stack([matrix.argmin(axis=0), matrix.argmax(axis=0)])
        watched, places = np.unique(extremes, return_inverse=True)
        rows = self._rows.iloc[np.tile(watched, len(trials))].reset_index(drop=True)
        try:
            found = _as_matrix(self._encode(rows, trials.repeat(len(watched), axis=0)))
        except FairgateError:  # raised again, by name, when the feature at fault is masked
            return None
        if found is None or found.shape[1] != len(inputs):
            return None
        found = found.reshape(len(trials), len(watched), -1)
        reference = found[-1, 0]
        farther = np.abs(matrix[extremes, inputs] - reference).argmax(axis=0)
        place = places.reshape(extremes.shape)[farther, inputs]
        before, after = matrix[watched[place], inputs], found[:-1, place, inputs]
        return digits @ (np.abs(after - reference) < np.abs(after - before)), reference


def _as_matrix(inputs: Any) -> Array | None:
    """Model inputs as an array, if they are one table of finite floats in main memory."""
    if is_instance(inputs, "torch", "Tensor") and inputs.is_cpu and inputs.element_size() >= 4:
        inputs = inputs.numpy()
    plain = isinstance(inputs, np.ndarray) and inputs.ndim == 2 and inputs.dtype.kind == "f"
    return inputs if plain and np.isfinite(inputs).all() else None
