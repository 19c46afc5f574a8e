"""Every fast path gives what the general path gives, and that what a plain loop gives."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from torch import nn

from benchmarks.plain_loop import largest_difference, plain_profile
from pytest_fairgate.causal.engine import Engine
from pytest_fairgate.causal.torch.sweep import sweep
from pytest_fairgate.models.columnwise import is_columnwise
from tests.helpers import assert_same_profile, audit_of, balanced, general_profile, people

ACTIVATIONS = [
    *(nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.Sigmoid, nn.ELU, nn.GELU, nn.SiLU, nn.ReLU6, nn.PReLU),
    *(nn.Softplus, nn.Hardswish, nn.SELU, lambda: nn.LeakyReLU(-0.5), lambda: nn.PReLU(init=-1)),
]


@st.composite
def networks(draw, whole_numbers=False):
    """With `whole_numbers`, exact ties and dead neurons are everywhere."""
    torch.manual_seed(draw(st.integers(0, 2**16)))
    layers, activations, width = [], [], 4
    for units in draw(st.lists(st.integers(1, 6), min_size=1, max_size=3)):
        layers.append(nn.Linear(width, units, bias=draw(st.booleans())))
        if not whole_numbers and draw(st.booleans()):
            layers.append(nn.BatchNorm1d(units))
            nn.init.normal_(layers[-1].weight)
            layers[-1].running_mean.normal_(std=0.3)
        activations.append(draw(st.sampled_from([nn.ReLU] if whole_numbers else ACTIVATIONS))())
        layers.append(activations[-1])
        width = units
    outputs = draw(st.integers(1, 3))
    model = nn.Sequential(*layers, nn.Linear(width, outputs)).eval()
    if whole_numbers:
        for weight in model.parameters():
            weight.data = torch.randint_like(weight, -2, 3)
    return model.to(draw(st.sampled_from([torch.float32, torch.float64]))), activations, outputs


METRIC = st.sampled_from(["spd", "cds"])


@given(networks(), METRIC, st.integers(2, 3))
def test_random_networks_match_the_plain_loop(network, metric, groups):
    model, activations, _ = network
    rows = people(60, groups=groups)
    audit = audit_of(balanced(model, rows), rows, allow_constant=True, features=list(rows))
    tuned = audit.profile(metric=metric, steps=5)
    assert_same_profile(tuned, general_profile(audit, metric=metric, steps=5))
    plain = plain_profile(model, rows, "g", activations, metric=metric, steps=5)
    assert largest_difference(tuned, plain) < 1e-12


@given(networks(whole_numbers=True), METRIC, st.sampled_from([3, 5, 9]), st.booleans())
def test_ties_and_dead_neurons(network, metric, steps, with_ending):
    model, activations, outputs = network
    rows = people(40).round()
    plain = plain_profile(model, rows, "g", activations, metric=metric, steps=steps)
    if with_ending:
        model.append(nn.Sigmoid() if outputs == 1 else nn.Softmax(dim=1))
    audit = audit_of(model, rows, allow_constant=True, features=list(rows))
    tuned = audit.profile(metric=metric, steps=steps)
    assert_same_profile(tuned, general_profile(audit, metric=metric, steps=steps))
    assert largest_difference(tuned, plain) < 1e-12


def network(*widths, activation=nn.ReLU):
    torch.manual_seed(0)
    layers = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b), activation())]
    return nn.Sequential(*layers[:-1])


@pytest.mark.parametrize("metric", ["gds", "cds", "impact_ratio", "equalized_odds"])
@pytest.mark.parametrize("options", [{}, {"threshold": 0.49}, {"weight": "w", "favorable": 0}])
def test_options_on_both_paths(metric, options):
    rows = people(150, groups=3)
    model = balanced(network(4, 6, 5, 2), rows)
    rows = rows.assign(y=(rows.z > 0) * 1, w=1 + rows.index % 7 / 3)
    audit = audit_of(model, rows, protected=["g", "k"], label="y", features=list("gxkz"), **options)
    tuned = audit.profile(metric=metric, steps=4)
    assert_same_profile(tuned, general_profile(audit, metric=metric, steps=4), 1e-9)
    value = audit.measure(metric).value
    assert tuned.baseline == pytest.approx(1 - value if metric == "impact_ratio" else value)


@pytest.mark.parametrize(
    "activation", [nn.ReLU, nn.LeakyReLU, lambda: nn.LeakyReLU(0.3), nn.Tanh, nn.ELU]
)
def test_full_blocks_of_a_wide_network(monkeypatch, activation):
    rows = people(9000)
    model = balanced(network(4, 32, 64, 16, 2, activation=activation), rows)
    sweeps = []
    force = sweep.Sweep.force
    monkeypatch.setattr(sweep.Sweep, "force", lambda *given: sweeps.append(1) or force(*given))
    profile = audit_of(model, rows).profile(steps=4)
    assert len(sweeps) == 3 + 32 + 64 + 16
    # One row within rounding of the cut can go either way in another batch size.
    assert largest_difference(profile, plain_profile(model, rows, "g", model[1::2], steps=4)) < 1e-4


@pytest.mark.parametrize("metric", ["spd", "cds"])
def test_row_order_and_batch_size_change_nothing(monkeypatch, metric):
    rows = people(200, groups=3)
    model = balanced(network(4, 6, 5, 2), rows)
    whole = audit_of(model, rows).profile(metric=metric)
    monkeypatch.setattr(Engine, "ENTRIES", 50)
    assert_same_profile(whole, audit_of(model, rows.sort_values("g")).profile(metric=metric))


@pytest.mark.parametrize("metric", ["spd", "cds"])
@pytest.mark.parametrize("mixing", [False, True])
@pytest.mark.parametrize("count", [150, 2100], ids=["joined", "replayed"])
def test_through_a_transform(metric, mixing, count):
    rows = people(count)
    rows = rows.assign(g=rows.g.map({0: "f", 1: "m"}), k=rows.k.map("job {}".format))
    numbers = PolynomialFeatures(include_bias=False) if mixing else StandardScaler()
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["g", "k"]), (numbers, ["x", "z"])
    ).fit(rows)
    assert is_columnwise(encoder) != mixing
    encoded = pd.DataFrame(encoder.transform(rows))
    model = balanced(network(encoded.shape[1], 6, 4, 2), encoded)
    audit = audit_of(model, rows, transform=encoder)
    tuned = audit.profile(metric=metric, steps=4)
    assert_same_profile(tuned, general_profile(audit, metric=metric, steps=4))
    plain = plain_profile(
        model, rows, "g", model[1::2], metric=metric, encode=encoder.transform, steps=4
    )
    assert largest_difference(tuned, plain) < 1e-12


def test_a_transform_that_joins_on_the_index():
    rows = people(60)
    model = balanced(network(4, 6, 2), rows)
    joined = audit_of(model, rows[["g", "x"]], transform=lambda some: some.join(rows[["k", "z"]]))
    assert joined.profile().attributes["x"] == audit_of(model, rows).profile().attributes["x"]


def test_only_known_transforms_count_as_columnwise():
    class Crossing(StandardScaler):
        pass

    assert not is_columnwise(Crossing())
    assert not is_columnwise(FunctionTransformer(np.cumsum))
    assert not is_columnwise(lambda rows: rows)
    assert is_columnwise(StandardScaler().transform)
