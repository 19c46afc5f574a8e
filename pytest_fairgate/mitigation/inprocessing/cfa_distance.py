"""The sliced Wasserstein distance between groups' representations, within each true class."""

import torch
from torch import Tensor

from pytest_fairgate.models.torch.precision import finest

QUANTILES = 32


def group_distance(slices: Tensor, labels: Tensor, groups: Tensor, weights: Tensor) -> Tensor:
    """The squared distance, averaged over `slices`, shaped (directions, rows), summed over classes.

    Along one direction it is the mean squared difference between two groups' quantiles. With
    more groups it is the mean over pairs, each weighted by the product of the groups' sizes.
    """
    counted = (groups >= 0) & (weights > 0)
    if not counted.any():
        return slices.new_zeros(())
    span = int(groups.max()) + 1
    found, cells = torch.unique((labels * span + groups)[counted], return_inverse=True)
    weights = weights[counted].to(finest(weights.device))
    sizes = weights.new_zeros(len(found)).index_add(0, cells, weights)
    quantiles = _quantiles(slices[:, counted], cells, weights, sizes)
    total = slices.new_zeros(())
    for label in (found // span).unique():
        inside = found // span == label
        if inside.sum() > 1:
            shares = (sizes[inside] / sizes[inside].sum()).to(slices.dtype)[:, None]
            own = quantiles[:, inside]
            # The sum over pairs equals a variance, which costs no more than there are groups.
            centre = (shares * own).sum(dim=1, keepdim=True)
            variance = (shares * (own - centre) ** 2).sum(dim=1).mean()
            total = total + 2 * variance / (shares * (1 - shares)).sum()
    return total


def _quantiles(slices: Tensor, cells: Tensor, weights: Tensor, sizes: Tensor) -> Tensor:
    """Each cell's weighted quantiles, shaped (directions, cells, quantiles)."""
    values = slices.detach().to(weights)
    # One sort puts the rows in order of cell and, within a cell, of value.
    order = (values + cells * (values.max() - values.min() + 1)).argsort(dim=1)
    levels = (torch.arange(QUANTILES, device=sizes.device) + 0.5) / QUANTILES
    marks = (sizes.cumsum(0) - sizes)[:, None] + sizes[:, None] * levels
    ranks = torch.searchsorted(weights[order].cumsum(1), marks.flatten().repeat(len(order), 1))
    rows = order.gather(1, ranks.clamp(max=len(cells) - 1))
    return slices.gather(1, rows).reshape(len(order), *marks.shape)
