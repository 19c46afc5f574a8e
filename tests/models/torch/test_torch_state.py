"""What a module's outputs mean, and that auditing it leaves no trace."""

import copy
import random

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from pytest_fairgate import FairgateError
from tests.helpers import audit_of, balanced, linear, people

ROWS = pd.DataFrame({"g": [0, 0, 1, 1], "x": [0.1, 0.2, 0.3, 0.9]})


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(1))
        self.register_buffer("last", torch.zeros(1))

    def forward(self, x):
        self.calls += 1
        self.last = x.sum() + torch.rand(1)
        return x


def test_the_model_and_the_global_state_are_left_as_they_were():
    rows = people()
    layers = (
        nn.Linear(4, 6),
        nn.BatchNorm1d(6),
        nn.ReLU(),
        nn.Dropout(),
        Counting(),
        nn.Linear(6, 2),
    )
    torch.manual_seed(0)
    model = balanced(nn.Sequential(*layers), rows)
    expected = audit_of(copy.deepcopy(model), rows).spd().value
    model.train()[0].eval()
    model[2].register_forward_hook(lambda *given: None)

    def state():
        return (
            {name: value.tolist() for name, value in model.state_dict().items()},
            [(part.training, len(part._forward_hooks)) for part in model.modules()],
            [(weight.requires_grad, weight.grad) for weight in model.parameters()],
            (torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()),  # noqa: NPY002
            (torch.get_num_threads(), torch.is_grad_enabled()),
        )

    before = state()
    audit = audit_of(model, rows)
    assert audit.spd().value == expected
    audit.profile(metric="cds", steps=3)
    audit.profile(layers=["3"], steps=3)
    assert state() == before
    with pytest.raises(FairgateError, match="The model failed"):
        audit_of(model, ROWS).spd()
    assert state() == before


@pytest.mark.parametrize(
    ("ending", "output", "decisions"),
    [
        (nn.Identity(), None, [1, 1, 1, 1]),
        (nn.Flatten(0), None, [1, 1, 1, 1]),
        (nn.Identity(), "probabilities", [0, 0, 0, 1]),
        (nn.Hardtanh(0, 1), "probabilities", [0, 0, 0, 1]),
        (nn.Sequential(linear([[1]], [-0.25]), nn.Sigmoid()), None, [0, 0, 1, 1]),
    ],
)
def test_one_output_within_0_and_1(ending, output, decisions):
    model = nn.Sequential(linear([[0, 1]]), ending)
    assert audit_of(model, ROWS, output=output).predict(ROWS).tolist() == decisions


@pytest.mark.parametrize(
    "model",
    [
        nn.Sequential(linear([[0, 1]]), nn.Hardtanh(0, 1)),
        lambda rows: rows.x,
        lambda rows: rows.x * 99.5,
    ],
)
def test_an_unclear_output_is_asked_for(model):
    with pytest.raises(FairgateError, match="output="):
        audit_of(model, ROWS).spd()


def test_a_tie_goes_to_the_first_class_and_a_threshold_is_met_at_equality():
    tied = linear([[1, 0], [1, 0]])
    assert audit_of(tied, ROWS).predict(ROWS).tolist() == [0] * 4
    assert audit_of(tied, ROWS, threshold=0.5).predict(ROWS).tolist() == [1] * 4
    as_is = audit_of(linear([[0, 1]]), ROWS, output="probabilities", threshold=0.9)
    assert as_is.predict(ROWS).tolist() == [0, 0, 0, 1]


def test_classes_name_the_outputs():
    model = linear([[0, -1], [0, 1]], [0.25, -0.25])
    rows = ROWS.assign(y=["no", "yes", "yes", "yes"])
    audit = audit_of(model, rows, label="y", classes=["no", "yes"], favorable="yes")
    assert (audit.predict(ROWS).tolist(), audit.accuracy().value) == (
        ["no", "no", "yes", "yes"],
        0.75,
    )
    with pytest.raises(FairgateError, match="classes="):
        audit_of(model, rows, label="y", favorable="yes").spd()
    with pytest.raises(FairgateError, match="stand for 2 classes"):
        audit_of(model, ROWS, classes=[0, 1, 2]).spd()


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.float16])
def test_other_precisions(dtype):
    model = nn.Sequential(linear([[0, 1]]), nn.ReLU(), linear([[1]], [-0.25])).to(dtype)
    profile = audit_of(model, ROWS).profile()
    assert (profile.baseline, profile.neurons.tolist()) == (1, [0])


def test_text_columns_need_a_transform():
    with pytest.raises(FairgateError, match=r"'g'\. Pass a transform"):
        audit_of(linear([[1, 1]]), ROWS.assign(g=list("aabb"))).spd()


def test_a_column_of_images():
    images = [np.full((1, 3, 3), value, dtype=np.float32) for value in (-1, -1, -1, 1)]
    convolution = nn.Conv2d(1, 1, 3, bias=False)
    nn.init.ones_(convolution.weight)
    model = nn.Sequential(convolution, nn.ReLU(), nn.Flatten(), linear([[1]], [-1.0]))
    audit = audit_of(
        model,
        ROWS.assign(image=images),
        features=["image"],
        transform=lambda rows: np.stack(rows.image),
    )
    assert audit.spd() == 0.5
    assert audit.profile().neurons.tolist() == [0]
