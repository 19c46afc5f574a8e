"""Dicts of arrays, Hugging Face datasets, and torch's datasets and loaders."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils import data

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.data.tables import open_table
from tests.helpers import audit_of, linear

datasets = pytest.importorskip("datasets")

IMAGES = torch.arange(28.0).reshape(7, 2, 2)
GROUPS = list("aaaabbb")


class People(data.Dataset):
    def __len__(self):
        return 7

    def __getitem__(self, at):
        return {"id": torch.tensor(at), "g": GROUPS[at], "image": IMAGES[at]}


class Stream(data.IterableDataset):
    def __iter__(self):
        return (People()[at] for at in range(7))


class OwnBatches(data.BatchSampler):
    pass


def loader(**options):
    return data.DataLoader(People(), **options)


@pytest.mark.parametrize(
    "source",
    [
        {"id": np.arange(7), "g": np.array(GROUPS), "image": IMAGES.numpy()},
        {"id": torch.arange(7)[:, None], "g": GROUPS, "image": IMAGES.clone().requires_grad_()},
        {"id": range(7), "g": pd.Categorical(GROUPS), "image": list(IMAGES.bfloat16())},
        People(),
        Stream(),
        loader(batch_size=3, shuffle=True, drop_last=True),
        loader(batch_size=None),
        loader(batch_sampler=[[6, 5], [0, 1, 2, 3, 4]]),
        loader(batch_size=3, drop_last=True, collate_fn=lambda rows: data.default_collate(rows)),
        data.DataLoader(Stream(), batch_size=3, drop_last=True, num_workers=1),
    ],
)
def test_every_row_comes_once_and_reaches_a_network(source):
    rows = open_table(source).read()
    assert (rows.id.tolist(), rows.g.tolist()) == (list(range(7)), GROUPS)
    np.testing.assert_array_equal(np.stack(rows.image), IMAGES)
    model = nn.Sequential(nn.Flatten(), linear([[1, 0, 0, 0]], [-10]))
    audit = audit_of(model, source, features=["image"], transform=lambda r: np.stack(r.image))
    assert audit.spd().groups.rate.to_dict() == {"a": 0.25, "b": 1}


@pytest.mark.parametrize(
    "source",
    [
        data.Subset(People(), [1, 4, 6]),
        loader(sampler=data.SubsetRandomSampler([6, 1, 4]), batch_size=2, drop_last=True),
        loader(sampler=[6, 1, 4]),
    ],
)
def test_a_chosen_subset_is_respected_and_draws_no_random_numbers(source):
    state = torch.get_rng_state()
    assert open_table(source).read().id.tolist() == [1, 4, 6]
    assert torch.equal(state, torch.get_rng_state())


def test_a_loaders_own_collate_function_is_applied():
    def collate(pairs):
        return {"x": torch.stack([x for x, _ in pairs]) * 2, "y": [int(y) for _, y in pairs]}

    pairs = data.TensorDataset(torch.arange(3), torch.tensor([0, 1, 1]))
    rows = open_table(data.DataLoader(pairs, batch_size=2, collate_fn=collate)).read()
    assert rows.to_dict("list") == {"x": [0, 2, 4], "y": [0, 1, 1]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (data.TensorDataset(IMAGES, IMAGES), "type tuple, whose parts have no names"),
        (data.DataLoader(data.TensorDataset(IMAGES)), "type tuple"),
        (loader(sampler=data.WeightedRandomSampler([1] * 7, 8)), "repeats rows"),
        (loader(sampler=data.RandomSampler(People(), num_samples=5)), "leaves out 2 rows"),
        (loader(sampler=data.DistributedSampler(People(), 2, 0)), "leaves out 3 rows"),
        (loader(batch_sampler=OwnBatches(range(7), 3, drop_last=True)), "leaves out 1 row"),
        (loader(batch_size=4, collate_fn=lambda rows: data.default_collate(rows[1:])), "be lost"),
        ({"a": [1, 2], "b": [1]}, "'a' has 2 rows and 'b' has 1"),
        ({"a": [1, 2], "b": "FM"}, "'b' is of type str"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2], [1, 0])}, "different indexes"),
        ({}, "no rows"),
        (datasets.DatasetDict(test=datasets.Dataset.from_dict({"a": [1]})), "splits 'test'"),
    ],
)
def test_what_would_lose_repeat_or_mix_up_rows_is_refused(source, message):
    with pytest.raises(FairgateError, match=message):
        open_table(source)


def test_later_edits_to_the_arrays_do_not_reach_the_table():
    arrays = {"a": np.zeros(2), "b": torch.zeros(2, 2), "c": pd.Series([0, 0])}
    table = open_table(arrays)
    for values in arrays.values():
        values[0] = 1
    assert not any(np.any(cell) for cell in table.read().iloc[0])


@pytest.fixture
def hub():
    classes = datasets.ClassLabel(names=["no", "yes"])
    rows = {"id": range(5), "g": list("aabbb"), "p": [1, 0, 1, 1, 1], "y": [1, 0, 0, 1, -1]}
    return datasets.Dataset.from_dict(rows).cast_column("p", classes).cast_column("y", classes)


@pytest.mark.parametrize(
    "view",
    [
        lambda rows: rows,
        lambda rows: rows.with_format("torch"),
        lambda rows: rows.select([3, 0]).with_format("numpy", columns=["id"]),
        lambda rows: rows.filter(lambda row: row["g"] == "b"),
        lambda rows: rows.shuffle(seed=1),
        lambda rows: rows.to_iterable_dataset(),
    ],
)
def test_a_hugging_face_view_gives_its_own_rows(hub, view):
    assert open_table(view(hub)).read().id.tolist() == [int(row["id"]) for row in view(hub)]


@pytest.mark.parametrize("favorable", [1, "yes"])
def test_class_labels_go_by_number_or_by_name_and_minus_one_is_missing(hub, favorable):
    audit = Audit.from_predictions(
        hub, prediction="p", label="y", protected="g", favorable=favorable, missing="drop"
    )
    assert (audit.spd().value, audit.accuracy().value) == (0.5, 0.75)


def test_opening_a_table_imports_no_library_that_the_user_has_not():
    script = (
        "import sys; from pytest_fairgate.data.tables import open_table; open_table({'a': [1]}); "
        "assert not {'torch', 'datasets', 'openpyxl', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


class OneBuffer(People):
    buffer = torch.zeros(2, 2)

    def __getitem__(self, at):
        return super().__getitem__(at) | {"image": self.buffer.copy_(IMAGES[at])}


@pytest.mark.parametrize("wrap", [lambda rows: rows, data.DataLoader])
def test_a_dataset_that_reuses_a_buffer_gives_each_row_its_own_values(wrap):
    np.testing.assert_array_equal(np.stack(open_table(wrap(OneBuffer())).read().image), IMAGES)


@pytest.mark.parametrize("name", ["g", "p", "y"])
def test_batches_or_one_hot_columns_are_not_taken_for_groups_or_classes(name):
    columns = {"g": list("aabb"), "p": [0, 1, 1, 1], "y": [0, 1, 0, 1], name: np.eye(4)}
    with pytest.raises(FairgateError, match=f"'{name}' holds several values in each row"):
        Audit.from_predictions(columns, prediction="p", label="y", protected="g", favorable=1)
