"""What CDS counts: the rows whose decision some counterfactual changes."""

from collections.abc import Callable, Iterable

import numpy as np

from pytest_fairgate.data.columns import Array


def flipped(
    own: Array,
    counterfactuals: Iterable[tuple[Array | slice, Array]],
    differs: Callable[[Array, Array], Array],
) -> Array:
    """Whether each row is decided otherwise in any of its counterfactuals.

    Args:
        own: The rows' own decisions, along the last axis. Any axes before it are kept.
        counterfactuals: Batches, each of which names some rows, once each, by their positions in
            `own`, and gives the decisions for one counterfactual of each of those rows.
        differs: Says, for counterfactual decisions and the rows' own, which pairs differ.
    """
    changed = np.zeros(own.shape, dtype=bool)
    for rows, decisions in counterfactuals:
        changed[..., rows] |= differs(decisions, own[..., rows])
    return changed
