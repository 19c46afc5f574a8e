"""Entries whose inputs are equal in all but the forced units, so that one can run for all."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pytest_fairgate.data.columns import Array, a_row_of_each


class Twins:
    """An entry's key is a sum of hashes of its units, so that any can be taken out again."""

    def __init__(self, inputs: Tensor) -> None:
        self._salts = np.random.default_rng(0).integers(2**63, size=inputs.shape[1]) | 1
        self._keys = self._hashed(inputs, slice(None))

    def among(self, entries: Tensor, units: list[int], own: Tensor) -> tuple[Tensor, Array]:
        """One of each set of twins among `entries`, and each entry's place among those.

        `own` holds all entries' values of `units`.
        """
        keys = self._keys[entries.cpu().numpy()] - self._hashed(own[entries], units)
        places = pd.factorize(keys)[0]
        return entries[torch.from_numpy(a_row_of_each(places)).to(entries.device)], places

    def _hashed(self, values: Tensor, units: list[int] | slice) -> Array:
        bits = values.cpu().numpy().astype(float).view(np.int64)
        # A round number has its bits at the top, where a product would lose most of them.
        bits ^= bits >> 32
        keys: Array = bits @ self._salts[units]
        return keys
