"""A trial that aims at an audit's gates, for pytest and the command alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import AuditConfig
from pytest_fairgate.gate.limits import Check
from pytest_fairgate.metrics.catalog import METRICS

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.mitigation.trial import Trial
    from pytest_fairgate.models.mitigated import MitigatedModel

Limits = dict[tuple[str, ...], float]  # by the metric's name and the attributes
# A file of these kinds holds only weights, unless it is TorchScript.
WEIGHTS = (".pt", ".pth", ".bin", ".safetensors")


def limits_of(audit: "Audit", name: str, checks: Sequence[Check], baseline: Baseline) -> Limits:
    """The strictest limit on each measure. Waivers play no part, since a fix should need none."""
    limits: Limits = {}
    for check in checks:
        metric, limit = check.metric, check.limit
        if check.regression:
            change = baseline.change(name, audit.measure(metric.name, *check.attributes))
            if change is None:  # a missing entry says nothing about any model
                continue
            limit = change.value + (-limit if metric.higher_is_better else limit)
            limit = min(max(limit, metric.bounds[0]), metric.bounds[1])
        key, strictest = (metric.name, *check.attributes), max if metric.higher_is_better else min
        limits[key] = strictest(limit, limits.get(key, limit))
    return dict(sorted(limits.items(), key=str))


def gated_trial(
    audit: "Audit",
    limits: Limits,
    attributes: Sequence[str] = (),
    metric: str | None = None,
    **options: Any,
) -> "Trial":
    """Unless `attributes` or `metric` say, it reports the gap that is furthest past its limit."""

    def urgency(key: tuple[str, ...]) -> tuple[bool, bool, float]:
        one, value = METRICS[key[0]], audit.measure(*key).figure
        past = one.unfairness(value) - one.unfairness(limits[key])
        return past > 0, one.profiled, past if past == past else -1  # NaN is not equal to itself

    fairness = [key for key in limits if METRICS[key[0]].about_fairness]
    asked = [
        key
        for key in fairness
        if metric in (None, key[0]) and (not attributes or set(attributes) == set(key[1:]))
    ]
    name, *names = max(asked, key=urgency, default=(metric or "gds", *attributes))
    return audit.trial(*names, metric=name, limit=limits or None, **options)


def file_for(model: "MitigatedModel", configured: AuditConfig) -> str:
    """The name to save `model` under, so that the least of the configuration has to change."""
    from pytest_fairgate.models.files.saving import formats_for, usual_suffix

    if model.native is None:
        return "fair.pkl"
    today = Path(str(configured.keys.get("model", ""))).suffix.lower()
    suffix = today if today in formats_for(model.native) else usual_suffix(model.native)
    lacks_class = "architecture" not in configured.keys and not hasattr(model.native, "save")
    return "fair.joblib" if suffix in WEIGHTS and lacks_class else f"fair{suffix}"
