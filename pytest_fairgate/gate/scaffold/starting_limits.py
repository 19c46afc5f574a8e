"""The limits with which a new audit starts, which depend on what kind of decision it is of."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from pytest_fairgate.audit import Audit
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS

_USUAL = {"spd": 0.1, "impact_ratio": 0.8, "exposure_ratio": 0.9, "smd": 0.2}


def main_metric(audit: Audit) -> str:
    """The one without which the audit would be pointless."""
    if audit.evaluation.slicing.selects:
        return "impact_ratio"
    if audit.settings.query is not None:
        return "exposure_ratio"
    return "spd" if has_decisions(audit) else "smd"


def has_decisions(audit: Audit) -> bool:
    return not math.isnan(audit.evaluation.favorable_rate)


def starting_limits(audit: Audit, with_cds: list[str]) -> dict[str, Any]:
    """The main metric's, and those of the others that could pass."""
    main = main_metric(audit)
    limits: dict[str, Any] = {METRICS[main].limit_key: _USUAL[main]}
    if main == "spd" and len(audit.protected) > 1 and _could_pass(audit, "gds"):
        limits["max_gds"] = 0.2
    for metric, limit in _of_scores(audit):
        if all(_could_pass(audit, metric, one) for one in audit.protected):
            limits[METRICS[metric].limit_key] = limit
    if with_cds == audit.protected and _could_pass(audit, "cds"):
        limits["max_cds"] = 0.05
    elif with_cds:
        limits["max_cds"] = dict.fromkeys(with_cds, 0.05)
    if main == "spd" and audit.dataset.label is not None:
        limits["min_accuracy"] = max(0, math.floor(accuracy_of(audit) * 100) - 3) / 100
    return limits


def why_no_cds(audit: Audit, attribute: str) -> str | None:
    try:
        return audit.cds(attribute).reason
    except FairgateError as error:
        if has_decisions(audit) and not audit.evaluation.options(audit.dataset.select([attribute])):
            raise  # no option is the cause, so the model is
        text = str(error).rstrip(".")
        return text[0].lower() + text[1:]


def accuracy_of(audit: Audit) -> float:
    """The figure itself, even where a gate on it would have a reason to fail."""
    return float(audit.accuracy().exact or 0)


def _of_scores(audit: Audit) -> Iterator[tuple[str, float]]:
    dataset = audit.dataset
    if audit.settings.query is not None:
        yield "exposure_ratio", _USUAL["exposure_ratio"]
    elif not audit.evaluation.outcomes.is_regression:
        yield from () if has_decisions(audit) else (("ks", 0.1), ("calibration_gap", 0.05))
    elif dataset.label is not None:
        # These are in the output's own units, so a tenth of the labels' spread sets their scale.
        tenth = float(f"{np.nanstd(dataset.label_numbers) / 10:.2g}")
        yield from (("error_gap", tenth), ("calibration_gap", tenth))


def _could_pass(audit: Audit, metric: str, *attributes: str) -> bool:
    with suppress(FairgateError):  # it has no meaning here, or the attributes are too many
        return not audit.measure(metric, *attributes).reason
    return False
