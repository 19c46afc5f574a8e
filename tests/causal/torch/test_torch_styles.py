"""One function, written in many ways, has one profile."""

import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from benchmarks.plain_loop import largest_difference, plain_profile
from pytest_fairgate import FairgateError
from tests.helpers import assert_same_profile, audit_of, balanced, general_profile, people

ROWS = people(80)


def reference(activation=nn.ReLU):
    torch.manual_seed(1)
    layers = nn.Linear(4, 5), activation(), nn.Linear(5, 5), activation(), nn.Linear(5, 2)
    return balanced(nn.Sequential(*layers), ROWS)


class Written(nn.Module):
    """The reference's weights, declared out of order, with any forward pass."""

    def __init__(self, forward):
        super().__init__()
        self.c, self.a, self.b = (reference()[at] for at in (4, 0, 2))
        self.relu, self.drop, self.spare = nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(5, 5)
        self.norm = nn.BatchNorm1d(5, eps=2**-60)
        self.run = forward

    def forward(self, x):
        return self.run(self, x)

    def hidden(self, x):
        return F.relu(self.b(F.relu(self.a(x))))

    def logits(self, x):
        return self.c(self.hidden(x))


def with_branches(m, x):
    h = m.a(x).relu()
    if h.sum() > 1e30 or np.isnan(h.numpy()).any():
        raise AssertionError
    for _ in range(int(h.abs().max().item() >= 0)):
        h = m.b(h).relu_()
    return m.c(h)


def through_a_buffer(m, x):
    out = torch.zeros(len(x), 2)
    out[:, :] = m.logits(x)
    return out


def routed(m, x):
    h, out = m.a(x).relu(), torch.zeros(len(x), 2)
    everyone = x[:, 0] > -1
    out[everyone] = m.c(m.b(h[everyone]).relu())
    return out


def editing_its_input(m, x):
    x *= 2
    return m.logits(x / 2)


def margin(m, x):
    z = m.logits(x)
    return z[:, 1] - z[:, 0]


STYLES = {
    "functional": Written.logits,
    "one activation reused in place": lambda m, x: m.c(m.relu(m.b(m.relu(m.a(x))))),
    "tensor methods": lambda m, x: m.c(m.b(m.a(x).relu_()).clamp(min=0)),
    "by hand": lambda m, x: m.c(
        torch.where(
            (
                h := torch.maximum(x @ m.a.weight.T + m.a.bias, torch.zeros(1)) @ m.b.weight.T
                + m.b.bias
            )
            > 0,
            h,
            0,
        )
    ),
    "dropout and batch norm": lambda m, x: m.c(
        m.drop(m.relu(m.norm(m.b(m.norm(m.drop(m.a(x)).relu())))))
    ),
    "extra axis": lambda m, x: m.logits(x[:, None]).squeeze(1),
    "unused head": lambda m, x: (m.c(m.spare(m.hidden(x)).relu()), m.logits(x))[1],
    "softmax": lambda m, x: m.logits(x).softmax(dim=1),
    "log softmax": lambda m, x: m.logits(x).log_softmax(dim=-1),
    "one logit": margin,
    "one probability": lambda m, x: margin(m, x).sigmoid()[:, None],
    "labels": lambda m, x: m.logits(x).argmax(dim=1),
    "numpy labels": lambda m, x: m.logits(x).numpy().argmax(axis=1),
    "numpy inputs": lambda m, x: m.logits(torch.tensor(x.numpy())),
    "an ensemble of one": lambda m, x: torch.stack([m.logits(x).softmax(dim=1)]).mean(dim=0),
    "dict": lambda m, x: {"hidden": m.hidden(x), "logits": m.logits(x)},
    "tuple, scores first": lambda m, x: (m.c(h := m.hidden(x)), h),
    "tuple, scores last": lambda m, x: (h := m.hidden(x), m.c(h)),
    "inference mode": torch.inference_mode()(Written.logits),
    "control flow": with_branches,
    "through a buffer": through_a_buffer,
    "routed by a mask": routed,
    "editing its input": editing_its_input,
}


@pytest.fixture(scope="module", params=["spd", "cds"])
def expected(request):
    profile = audit_of(reference(), ROWS).profile(metric=request.param, steps=4)
    assert profile.neurons.nunique() > 5
    return profile


def assert_matches(audit, expected):
    assert_same_profile(audit.profile(metric=expected.metric, steps=4), expected)
    assert_same_profile(general_profile(audit, metric=expected.metric, steps=4), expected)


@pytest.mark.parametrize("style", STYLES)
def test_styles(style, expected):
    assert_matches(audit_of(Written(STYLES[style]), ROWS), expected)


def nested(model):
    return nn.Sequential(
        nn.Sequential(model[0], nn.Sequential(nn.ReLU(inplace=True))), nn.Identity(), model[2:]
    )


def exported(model):
    shapes = ({0: torch.export.Dim("rows")},)
    return torch.export.export(model, (torch.zeros(3, 4),), dynamic_shapes=shapes)


@pytest.mark.parametrize(
    "convert",
    [
        nested,
        torch.jit.script,
        lambda m: torch.jit.trace(m, torch.zeros(3, 4)),
        exported,
        torch.compile,
        torch.fx.symbolic_trace,
    ],
)
def test_containers_and_compiled_forms(convert, expected):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = convert(reference())
    assert_matches(audit_of(model, ROWS), expected)


class TwoArguments(Written):
    def forward(self, left, right):
        return self.logits(torch.cat([left, right], dim=1))


class WithPredict(Written):
    def predict(self, x):
        return (self.logits(x).argmin(dim=1) == 0).long().numpy()


def halves(rows):
    return rows[["g", "x"]], rows[["k", "z"]].to_numpy()


@pytest.mark.parametrize(
    ("model", "transform"),
    [
        (TwoArguments(None), halves),
        (
            TwoArguments(None),
            lambda rows: dict(zip(["right", "left"], halves(rows)[::-1], strict=True)),
        ),
        (Written(lambda m, pair: m.logits(torch.cat(pair, dim=1))), halves),
        (Written(lambda m, given: m.logits(given["all"])), lambda rows: {"all": rows}),
        (Written(Written.logits), lambda rows: rows.to_numpy().tolist()),
        (WithPredict(lambda m, x: -m.logits(x)), None),
    ],
)
def test_inputs(model, transform, expected):
    assert_matches(audit_of(model, ROWS, transform=transform), expected)


def test_an_activation_written_out_by_hand():
    def swish(x):
        return x * torch.sigmoid(x)

    model, written = reference(nn.SiLU), Written(lambda m, x: m.c(swish(m.b(swish(m.a(x))))))
    written.c = model[4]
    assert_matches(audit_of(written, ROWS), audit_of(model, ROWS).profile(steps=4))


def test_neurons_are_named_by_their_layers_in_forward_order():
    neurons = audit_of(Written(Written.logits), ROWS).profile(steps=2).neurons
    assert list(neurons.index) == [(layer, unit) for layer in "ab" for unit in range(5)]


@pytest.mark.parametrize(
    "forward",
    [
        lambda m, x: (m.c(h := m.hidden(x)), m.spare(h)),
        lambda m, x: (z := m.logits(x), z @ m.c.weight[:, :2]),
    ],
    ids=["side by side", "an adversary"],
)
def test_two_heads_are_ambiguous(forward):
    two_heads = Written(forward)
    with pytest.raises(FairgateError, match="unclear which"):
        audit_of(two_heads, ROWS).spd()


class Shaped(nn.Module):
    """Architectures whose activations are all modules, so that the plain loop can hook them."""

    def __init__(self, kind):
        super().__init__()
        self.kind, self.acts = kind, nn.ModuleList(nn.ReLU() for _ in range(3))
        self.embed, self.first = nn.Embedding(2, 4), nn.Linear(4, 4)
        self.second, self.third, self.norm = nn.Linear(4, 4), nn.Linear(4, 4), nn.LayerNorm(4)
        self.conv1, self.conv2 = nn.Conv2d(1, 3, 3, padding=1), nn.Conv1d(3, 2, 3, padding=1)
        self.bn, self.wide, self.out = nn.BatchNorm2d(3), nn.Linear(8, 4), nn.Linear(4, 2)

    def forward(self, x):
        one, two, three = self.acts
        if self.kind == "convolution":
            image = (x[:, :, None] * x[:, None] + x[:, None])[:, None]
            h = F.max_pool2d(one(self.bn(self.conv1(image))), 2).flatten(2)
            return self.out(three(self.wide(two(self.conv2(h)).flatten(1))))
        h = one(self.first(x + self.embed(x[:, 0].long()) if self.kind == "embedding" else x))
        if self.kind == "residual after":
            h = h + two(self.second(h))
        elif self.kind == "residual before":
            z = self.second(h)
            z += h
            h = two(z)
        else:
            h = two(self.norm(self.second(h)))
        return self.out(three(self.third(h)))


@pytest.mark.parametrize("kind", ["convolution", "embedding", "residual after", "residual before"])
@pytest.mark.parametrize("metric", ["spd", "cds"])
def test_architectures_match_the_plain_loop(kind, metric):
    torch.manual_seed(2)
    model = balanced(Shaped(kind), ROWS)
    audit = audit_of(model, ROWS)
    profile = audit.profile(metric=metric, steps=4)
    assert profile.neurons.nunique() > 3
    assert (
        largest_difference(
            profile, plain_profile(model, ROWS, "g", model.acts, metric=metric, steps=4)
        )
        < 1e-12
    )
    assert_same_profile(profile, general_profile(audit, metric=metric, steps=4))


class Summed(nn.Module):
    def forward(self, x):
        return x.sum(dim=1) - 0.9


@pytest.mark.parametrize(
    ("activation", "last"),
    [(nn.GLU(), nn.Linear(3, 2)), (nn.Softmax(dim=1), nn.Linear(6, 2)), (nn.ReLU(), Summed())],
)
def test_unusual_hidden_layers(activation, last):
    torch.manual_seed(4)
    model = nn.Sequential(nn.Linear(4, 6), activation, last)
    if isinstance(last, nn.Linear):
        last.reset_parameters()
        balanced(model, ROWS)
    profile = audit_of(model, ROWS, output="logits").profile(steps=4)
    assert profile.neurons.nunique() > 2
    assert (
        largest_difference(profile, plain_profile(model, ROWS, "g", [activation], steps=4)) < 1e-12
    )


class Sequence(nn.Module):
    def __init__(self, kind, use_state=False):
        super().__init__()
        self.lift, self.tap = nn.Linear(1, 4), nn.Identity()
        attention = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)
        self.core = attention if kind == "transformer" else kind(4, 4, batch_first=True)
        self.out, self.use_state = nn.Linear(4, 2), use_state

    def forward(self, x):
        result = self.core(self.lift(x.flip(1)[:, :, None]))
        steps = result[0] if isinstance(result, tuple) else result
        if self.use_state:
            return self.out(self.tap(result[1][0].reshape(len(x), 4)))
        return self.out(self.tap(steps.transpose(1, 2)).mean(dim=2))


@pytest.mark.parametrize(
    ("kind", "use_state"),
    [(nn.LSTM, False), (nn.LSTM, True), (nn.GRU, False), (nn.GRU, True), ("transformer", False)],
)
def test_recurrent_and_transformer_models_through_layers(kind, use_state):
    torch.manual_seed(3)
    model = balanced(Sequence(kind, use_state), ROWS)
    audit = audit_of(model, ROWS)
    profile = audit.profile(layers=["core"], steps=4)
    assert list(profile.neurons.index) == [("core", unit) for unit in range(4)]
    assert profile.neurons.nunique() > 2
    assert (
        largest_difference(profile, plain_profile(model, ROWS, "g", [model.tap], steps=4)) < 1e-12
    )
    assert_same_profile(profile, general_profile(audit, layers=["core"], steps=4))
    assert not any(part._forward_hooks for part in model.modules())
    assert "lift" in audit.profile(steps=2).neurons.index.get_level_values("layer")


def test_a_named_layer_that_never_runs():
    with pytest.raises(FairgateError, match="'spare'"):
        audit_of(Written(Written.logits), ROWS).profile(layers="spare")
