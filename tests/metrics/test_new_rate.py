"""A rate that is added to the catalogue is guarded and mitigated with no further entry."""

import pandas as pd
import pytest

from pytest_fairgate import Audit
from pytest_fairgate.causal.method_catalog import aiming_at
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.contrasts import GAP
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.statistics import Event, Rate

REFUSED = Event("an unfavourable decision", lambda rows: ~rows.favored, reads_decision=True)
REFUSALS = Metric("refusal_gap", "refusal gap", "", (Rate("rate", "refused", hit=REFUSED),), GAP)


@pytest.mark.parametrize(("favorable", "is_constant"), [(["x", "y"], True), (["x"], False)])
def test_classes_that_are_all_favourable_prove_nothing(monkeypatch, favorable, is_constant):
    monkeypatch.setitem(METRICS, REFUSALS.name, REFUSALS)
    rows = pd.DataFrame({"g": list("aabb"), "p": list("xyxy")})
    audit = Audit.from_predictions(
        rows, prediction="p", protected="g", favorable=favorable, classes=list("xyz")
    )
    assert bool(audit.measure(REFUSALS.name).reason) == is_constant


def test_a_method_can_aim_at_it():
    general = ("drop-features", "constrained-training", "neuron-repair", "group-thresholds")
    assert aiming_at(REFUSALS) == general
