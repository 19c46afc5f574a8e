"""A torch Dataset or DataLoader that yields dicts: each of its rows once, in a repeatable order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.tables.arrays import frame_of_arrays, without_torch
from pytest_fairgate.errors import FairgateError, counted

_WHOLE_DATASET = "Give loader.dataset, or a torch.utils.data.Subset of it."


def frame_of_dataset(dataset: Any) -> pd.DataFrame:
    """A row for each item."""
    return _frame(_items(dataset))


def frame_of_loader(loader: Any) -> pd.DataFrame:
    """The rows that `loader` draws from, whatever its shuffling, `drop_last` and workers."""
    from torch.utils import data

    streamed = isinstance(loader.dataset, data.IterableDataset)
    items = _items(loader.dataset, None if streamed else _positions(loader))
    if loader.collate_fn in (data.default_collate, data.default_convert):
        return _frame(items)
    if loader.batch_sampler is None:  # it does not batch
        return _frame(map(loader.collate_fn, items))
    return _frame(_collated(items, loader.collate_fn, loader.batch_size or 1))


def _items(dataset: Any, positions: Sequence[int] | None = None) -> Iterator[Any]:
    from torch.utils import data

    if isinstance(dataset, data.IterableDataset):
        return iter(dataset)
    if not hasattr(dataset, "__len__"):
        raise FairgateError("The Dataset does not say how many rows it has. Give it a __len__.")
    return (dataset[at] for at in (range(len(dataset)) if positions is None else positions))


def _positions(loader: Any) -> list[int]:
    import torch
    from torch.utils import data

    batches = loader.batch_sampler
    # The usual batch sampler only groups what its sampler draws, and may drop the last group.
    sampler = batches.sampler if type(batches) is data.BatchSampler else batches
    sampler = loader.sampler if batches is None else sampler
    with torch.random.fork_rng(devices=[]):
        drawn = sorted(int(at) for draw in sampler for at in np.ravel(draw))
    if len(set(drawn)) < len(drawn):
        raise FairgateError(f"The DataLoader's sampler repeats rows. {_WHOLE_DATASET}")
    is_chosen_subset = isinstance(sampler, data.SubsetRandomSampler | Sequence | np.ndarray)
    if (lost := len(loader.dataset) - len(drawn)) and not is_chosen_subset:
        raise FairgateError(
            f"The DataLoader's sampler leaves out {counted(lost, 'row')}. {_WHOLE_DATASET}"
        )
    return drawn


def _collated(items: Iterator[Any], collate: Any, size: int) -> Iterator[Any]:
    """The rows that the user's own `collate` makes of `items`."""
    while given := list(islice(items, size)):
        batch = _as_dict(collate(given))
        if any(not hasattr(x, "__len__") or len(x) != len(given) for x in batch.values()):
            raise FairgateError(
                "The DataLoader's collate_fn does not give each key one entry per row, so rows "
                f"could be lost. {_WHOLE_DATASET}"
            )
        for cells in zip(*batch.values(), strict=True):
            yield dict(zip(batch, cells, strict=True))


def _frame(items: Iterable[Any]) -> pd.DataFrame:
    # Each is copied before the next is drawn, since a dataset may fill one buffer again and again.
    rows = [{key: without_torch(cell) for key, cell in _as_dict(one).items()} for one in items]
    names = dict.fromkeys(name for row in rows for name in row)
    return frame_of_arrays({name: [row.get(name) for row in rows] for name in names})


def _as_dict(item: Any) -> Mapping[Any, Any]:
    if not isinstance(item, Mapping):
        raise FairgateError(
            f"The data yields items of type {type(item).__name__}, whose parts have no names. "
            "Make it yield dicts with a key for each column, as in {'age': age, 'sex': sex, "
            "'label': y}, or give a dict of whole tensors."
        )
    return item
