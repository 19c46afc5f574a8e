"""Two published networks, against scores and profiles from a plain float64 loop."""

import json

import numpy as np
import pytest
from torch import nn

from pytest_fairgate import Audit, Protected
from tests.helpers import linear


@pytest.fixture(scope="module", params=["adf_census", "fairify_adult"])
def published(request, shared):
    folder, name = shared / "models", request.param
    expected = json.loads((folder / "expected.json").read_text())[name]
    saved = np.load(folder / f"{name}.npz")
    layers = [linear(saved[f"W{at}"].T, saved[f"b{at}"].tolist()) for at in range(6)]
    model = nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])

    def audit(race):
        rows = folder / f"{name}.csv.gz"
        return Audit(model, rows, label="label", favorable=1, protected=["sex", race])

    return audit(Protected("race", privileged=expected["race_privileged"])), audit("race"), expected


def test_every_score(published):
    pooled, unpooled, expected = published
    scores = {key: value for key, value in expected.items() if isinstance(value, float)}
    assert len(scores) == 9
    for key, value in scores.items():
        metric, *attributes = key.removesuffix(", all five values").split()
        audit = unpooled if "all five" in key else pooled
        assert getattr(audit, metric)(*attributes).value == pytest.approx(value, abs=2e-4), key


def test_pooled_scores_show_the_unpooled_ones(published):
    pooled, _, expected = published
    for metric in ("spd", "cds"):
        note, *_ = pooled.measure(metric, "race").notes
        assert f"{expected[f'{metric} race, all five values']:.3f}" in note


@pytest.mark.parametrize(
    ("key", "attributes", "metric"),
    [
        ("profile sex", ["sex"], "gds"),
        ("profile sex race", ["sex", "race"], "gds"),
        ("profile sex, metric cds", ["sex"], "cds"),
    ],
)
def test_every_profile(published, key, attributes, metric):
    audit, _, expected = published
    profile, wanted = audit.profile(*attributes, metric=metric), expected[key]
    assert profile.attributes.to_dict() == pytest.approx(wanted["attributes"], abs=2e-4)
    assert profile.neurons.tolist() == pytest.approx(wanted["neurons"], abs=2e-4)
    for figure in ("baseline", "p_f", "p_n", "cv_f", "cv_n"):
        assert getattr(profile, figure) == pytest.approx(wanted[figure], abs=2e-4), figure
    assert profile.category == wanted["category"]
