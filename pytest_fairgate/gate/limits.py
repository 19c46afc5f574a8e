"""Limits as users write them, and the checks that they stand for."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.comparison import as_float, require_within
from pytest_fairgate.metrics.metric import Metric

METRIC_BY_KEY = {metric.limit_key: metric for metric in METRICS.values()}
JOINED = "+"  # between the attributes of an intersection
REGRESSION = "max_regression"
LIMIT_KEYS = [*METRIC_BY_KEY, REGRESSION]


@dataclass(frozen=True)
class Check:
    """One limit on one metric of one attribute, or of several jointly."""

    metric: Metric
    attributes: tuple[str, ...]
    limit: float
    regression: bool = False  # the limit is on the worsening since the baseline

    @property
    def key(self) -> str:
        return REGRESSION if self.regression else self.metric.limit_key

    @property
    def operator(self) -> str:
        return ">=" if self.metric.higher_is_better and not self.regression else "<="

    @property
    def name(self) -> str:
        """As in a test's id: 'max_gds-sex+race' or 'max_regression-spd-sex'."""
        metric = self.metric.name if self.regression else ""
        return "-".join(filter(None, [self.key, metric, "+".join(map(str, self.attributes))]))


def validate_limits(limits: Mapping[str, Any]) -> None:
    """Raise unless every key is a limit and every value could be met or missed."""
    for key in limits:
        require_known("limit", key, LIMIT_KEYS)
    for key, limit in limits.items():
        if not isinstance(limit, Mapping):
            require_limit(key, key, limit, watched=limits.keys() - {REGRESSION})
        elif key == REGRESSION or not _takes_table(METRIC_BY_KEY[key], limit):
            raise FairgateError(f"{key} is not checked per attribute, so give it one number.")
        elif not limit:
            raise FairgateError(f"{key} is an empty table, which checks nothing. Give a number.")
        else:
            for attribute, number in limit.items():
                require_limit(key, f"{key} for {attribute!r}", number)


def _takes_table(metric: Metric, table: Mapping[Any, Any]) -> bool:
    if metric.scope == "joint":
        return bool(table) and all(JOINED in str(key) for key in table)
    return metric.about_fairness


def require_limit(
    key: str, name: str, limit: Any, watched: Collection[str] = METRIC_BY_KEY
) -> None:
    """Raise unless `limit`, which a message calls `name`, is a value that `key` can take.

    Whether the audit is a regression is not yet known, so its bounds are allowed.

    Args:
        watched: The limits whose metrics a limit on worsening applies to.
    """
    if key != REGRESSION:
        require_within(name, limit, METRIC_BY_KEY[key].for_regression.bounds)
        return
    unbounded = any(math.isinf(METRIC_BY_KEY[one].for_regression.bounds[1]) for one in watched)
    require_within(name, limit, (0, math.inf if unbounded else 1))


def attributes_named(key: Any, protected: Collection[str]) -> tuple[str, ...]:
    """The attribute that `key` names, or those of an intersection such as 'sex+race'."""
    if key in protected or not isinstance(key, str):
        return (key,)
    return tuple(dict.fromkeys(name.strip() for name in key.split(JOINED)))


def plan_checks(limits: Mapping[str, Any], protected: Sequence[str]) -> list[Check]:
    """The checks that `limits` ask of an audit with these protected attributes."""
    validate_limits(limits)
    checks = []
    for key, limit in limits.items():
        if key == REGRESSION:
            continue
        metric = METRIC_BY_KEY[key]
        if isinstance(limit, Mapping):
            for attribute, number in limit.items():
                names = attributes_named(attribute, protected)
                for name in names:
                    require_known(f"protected attribute in {key},", name, protected)
                checks.append(Check(metric, names, as_float(number)))
            continue
        each: list[tuple[str, ...]] = [(name,) for name in protected]
        joint = [tuple(protected)]
        scopes: dict[str, list[tuple[str, ...]]] = {
            "each": each,
            "joint": joint,
            "each and joint": each + joint,
            "whole": [()],
        }
        checks += [
            Check(metric, names, as_float(limit)) for names in dict.fromkeys(scopes[metric.scope])
        ]
    if REGRESSION not in limits:
        return checks
    if not checks:
        raise FairgateError(
            f"{REGRESSION} watches the gate's other checks, and there are none. Add the limits to "
            "watch; one such as max_spd = 1 sets no absolute bound."
        )
    limit = as_float(limits[REGRESSION])
    return checks + [replace(check, limit=limit, regression=True) for check in checks]
