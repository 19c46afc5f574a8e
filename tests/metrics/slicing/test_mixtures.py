"""Any mixture of options on awkward rows gives a sound measure, a reason or a clear error."""

import json
import warnings

import numpy as np
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.build.audits import audit_record
from pytest_fairgate.report.build.groups import breakdown_records
from tests.metrics.scores.tables import applicants

CHOICES = [
    [{}, {"threshold": [0.3, 0.5]}, {"select": {"top": [1, 4]}}, {"select": {"share": 0.4}}],
    [{}, {}, {"favorable": "lower", "tolerance": 0.01, "task": "regression"}, {"favorable": 0}],
    [{}, {"within": "site"}, {"within": "job"}],
    [{}, {}, {"adjust_for": "half"}],
    [{}, {}, {}, {"query": "job"}, {"per_class": True}],
    [{}, {"count": "n"}],
    [{}, {"weight": "w"}],
    [{}, {"missing": "drop"}],
    [{}, {"min_group_size": 3}, {"min_group_size": 0.3}],
    [{}, {"allow_constant": True}],
    [
        {},
        {"protected": Protected("g", reference="a")},
        {"protected": ["half", Protected("race", probabilities={"a": "p", "b": "q"})]},
    ],
]
NAMES = [name for name, metric in METRICS.items() if metric.rates or metric.reads_scores]


@pytest.mark.parametrize("seed", [*range(16), 107, 109])
def test_a_mixture(seed):
    random = np.random.default_rng(seed)
    size = random.choice([4, 12, 40, 200])
    rows = applicants(seed, size).assign(half=np.arange(size) % 2, p=random.random(size))
    rows = rows.assign(q=1 - rows.p, w=rows.w * (rows.job != 3), site=rows.site.where(rows.job > 0))
    rows.loc[0, ["g", "n", "w"]] = "a", 1, 1
    options = {"protected": "g", "favorable": 1, "label": "y", "features": ["s", "g"]}
    for some in CHOICES:
        options |= some[random.integers(len(some))]
    options["output"] = None if "task" in options else "probabilities"
    if options.keys() & {"select", "task"}:
        options.pop("per_class", None)
    audit = Audit(lambda r: 0.9 * r.s + 0.05 * (r.g == "b") + 0.01, rows, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        record = audit_record(audit, audit.evaluation, "any", in_full=True)
        json.dumps(record, allow_nan=False)
        results = [measure_or_refusal(audit, name) for name in NAMES]
    for result in results:
        if isinstance(result, str):
            never_compete = "No query" in result and rows.groupby("job").g.nunique().max() == 1
            assert "cannot honour" in result or "threshold" in result or never_compete
            continue
        json.dumps(breakdown_records(result), allow_nan=False)
        assert len(result.groups) or result.reason
        if result.exact is None:
            assert result.reason
        else:
            assert 0 <= result.interval[0] <= result.figure <= result.interval[1] < 1e9, result


def measure_or_refusal(audit, name):
    try:
        return audit.measure(name)
    except FairgateError as error:
        return str(error)
