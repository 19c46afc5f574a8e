"""The metrics of scores and selections, against scipy, scikit-learn, fairlearn and pandas."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ks_2samp
from sklearn.metrics import mean_absolute_error, roc_auc_score

from pytest_fairgate import Protected
from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.metrics.scores import ordering
from tests.metrics.scores.tables import SCORE_METRICS, applicants, group_means, scored, spread

SEEDS = pytest.mark.parametrize("seed", range(4))
WEIGHTS = pytest.mark.parametrize("weight", [None, "w"])


def close(value):
    return pytest.approx(value, abs=1e-11)


def weights_of(rows, weight):
    return rows[weight] if weight else pd.Series(1.0, rows.index)


def places_won(scores, sizes, places):
    """A plain loop: each row's share of what the better rows leave."""
    shares = [
        (places - sizes[scores > score].sum()) / sizes[scores == score].sum() for score in scores
    ]
    return pd.Series(shares, scores.index).clip(0, 1)


@SEEDS
@WEIGHTS
@pytest.mark.parametrize("favorable", [1, 0])
def test_the_metrics_of_scores(seed, weight, favorable):
    rows = applicants(seed)
    audit, w = scored(rows, weight=weight, favorable=favorable), weights_of(rows, weight)
    deviation = np.sqrt(np.cov(rows.s, aweights=w, ddof=0))
    assert audit.smd().value == close(spread(group_means(rows, rows.s, w)) / deviation)
    assert audit.calibration_gap().value == close(spread(group_means(rows, rows.y - rows.s, w)))
    gaps = [spread(group_means(rows, rows.s >= cut, w)) for cut in rows.s.unique()]
    assert audit.ks().value == close(max(gaps))
    parts = [part for _, part in rows.groupby("g", dropna=False)]
    aucs = [roc_auc_score(one.y, one.s, sample_weight=w[one.index]) for one in parts]
    assert audit.group_auc().groups["auc"].tolist() == close(aucs)
    assert audit.group_auc().value == close(min(aucs))


@SEEDS
def test_ks_is_scipys(seed):
    rows = applicants(seed)
    by_group = {name: part.s for name, part in rows.groupby("g")}
    distances = {
        pair: ks_2samp(*map(by_group.get, pair), method="asymp").statistic
        for pair in combinations(by_group, 2)
    }
    assert scored(rows, missing="drop").ks().value == close(max(distances.values()))
    for name in by_group:
        audit = scored(rows, missing="drop", protected=Protected("g", reference=name))
        assert audit.ks().value == close(max(d for pair, d in distances.items() if name in pair))


@SEEDS
@WEIGHTS
@pytest.mark.parametrize("query", [None, "job"])
def test_exposure_and_selection(seed, weight, query):
    rows = applicants(seed, 120)
    w = weights_of(rows, weight)
    lists = [part for _, part in rows.groupby(query)] if query else [rows]
    exposure = pd.concat(
        (1 / np.log2(1 + one.s.rank(ascending=False, method="first")))
        .groupby(one.s)
        .transform("mean")
        for one in lists
    )
    means = group_means(rows, exposure, w)
    audit = scored(rows, weight=weight, query=query)
    assert audit.exposure_ratio().value == close(means.min() / means.max())
    for select, won in [
        ({"top": 4}, lambda one: places_won(one.s, one.w * 0 + 1, 4)),
        ({"share": 0.3}, lambda one: places_won(one.s, w[one.index], 0.3 * w[one.index].sum())),
        (
            "above-median",
            lambda one: one.s > np.repeat(one.s, (4 * w[one.index]).astype(int)).median(),
        ),
    ]:
        shares = pd.concat(map(won, lists)).sort_index() * 1.0
        audit = scored(rows, weight=weight, query=query, select=select, allow_constant=True)
        assert audit.spd().value == close(spread(group_means(rows, shares, w)))
        assert audit.equal_opportunity().value == close(
            spread(group_means(rows, shares, w * rows.y))
        )
        wrong = abs(shares - rows.y)
        assert audit.error_gap().value == close(spread(group_means(rows, wrong, w)))
        assert audit.accuracy().value == close(1 - np.average(wrong, weights=w))
        precisions = group_means(rows, rows.y, w * shares)
        expected = spread(precisions) if precisions.notna().all() else np.nan
        assert audit.predictive_parity().value == pytest.approx(expected, nan_ok=True)


@WEIGHTS
def test_a_regression_agrees_with_fairlearn(weight):
    from fairlearn.metrics import MetricFrame

    rows = applicants(1).assign(s=lambda r: 900 * r.s, y=lambda r: r.s + 70 * r.n * (r.g == "b"))
    rows.loc[:9, "y"] = np.nan
    audit = scored(rows, favorable="lower", weight=weight, missing="drop")
    known = rows.dropna()
    w = weights_of(known, weight)
    frame = MetricFrame(
        metrics=mean_absolute_error,
        y_true=known.y,
        y_pred=known.s,
        sensitive_features=known.g,
        sample_params={"sample_weight": w},
    )
    assert audit.error_gap().value == pytest.approx(frame.difference(), rel=1e-11)
    residuals = group_means(known, known.y - known.s, w)
    assert audit.calibration_gap().value == pytest.approx(spread(residuals), rel=1e-11)
    assert audit.error_gap() <= 500


@pytest.mark.parametrize("reference", [None, "b"])
def test_ratios_and_p_values(reference):
    rows = applicants(0).dropna()
    audit = scored(rows, threshold=0.5, protected=Protected("g", reference=reference))
    counts = pd.crosstab(rows.g, rows.s >= 0.5)
    rates = counts[True] / counts.sum(axis=1)
    base = reference or rates.idxmax()
    groups = audit.impact_ratio().groups
    assert groups["ratio"].tolist() == close((rates / rates[base]).tolist())
    expected = [fisher_exact(counts.loc[[name, base]]).pvalue for name in counts.index]
    assert groups["p_value"].tolist() == close(expected)
    assert audit.impact_ratio().value == close(rates.drop(base).min() / rates[base])
    assert audit.spd().value == close((rates - rates[base]).abs().max())


def test_cases_worked_by_hand():
    rows = pd.DataFrame({"s": [1, 2, 2, 2, 3, 4], "g": list("ababab")})
    assert scored(rows, select="above-median").spd().groups.rate.tolist() == [1 / 3, 1 / 3]
    half = scored(rows, select={"share": 0.5}).spd()
    assert half.groups.rate.tolist() == close([4 / 9, 5 / 9])
    assert half.exact == Fraction(1, 9)
    ranked = pd.DataFrame({"s": range(6, 0, -1), "g": list("MMMFFF")})
    assert round(scored(ranked).exposure_ratio(), 6) == 0.550810
    assert scored(ranked, favorable=0).exposure_ratio().groups["mean"].idxmax() == "F"


def test_many_queries_give_what_each_does_alone():
    random = np.random.default_rng(0)
    merit, queries = random.integers(0, 20, 300_000) * 1.0, random.integers(0, 10_000, 300_000)
    shares = ordering.Ordering(merit, queries, None, None).shares(Cut("top", 5))
    by_query = pd.Series(merit).groupby(queries)
    first, last = (by_query.rank(method=end, ascending=False) for end in ("min", "max"))
    np.testing.assert_allclose(shares, ((6 - first) / (last - first + 1)).clip(0, 1), atol=1e-12)


def test_the_exposure_of_very_many_tied_people(monkeypatch):
    def exposure():
        counts = np.array([3.0, 5000, 90_000])
        return ordering.Ordering(np.array([3.0, 2, 1]), None, counts, counts).exposure

    added_up = exposure()
    monkeypatch.setattr(ordering, "_PLACES_ADDED_UP", 4000)
    np.testing.assert_allclose(exposure(), added_up, rtol=1e-9)


MEASURES = [
    *((metric, {}) for metric in SCORE_METRICS),
    ("exposure_ratio", {"query": "job", "within": "site"}),
    ("smd", {"adjust_for": "site"}),
    ("impact_ratio", {"select": {"top": [3, 6]}, "query": "job", "min_group_size": 0.15}),
    ("equalized_odds", {"select": {"share": 0.4}, "within": "site"}),
    ("predictive_parity", {"select": {"share": 0.4}, "adjust_for": "site"}),
    ("accuracy", {"select": "above-median", "within": "site"}),
    ("error_gap", {"threshold": 0.5, "min_group_size": 50}),
]


@WEIGHTS
@pytest.mark.parametrize(("metric", "options"), MEASURES)
def test_counts_are_their_expanded_rows(metric, options, weight):
    rows = applicants(2)
    counted = scored(rows, count="n", weight=weight, **options).measure(metric)
    expanded = scored(rows.loc[rows.index.repeat(rows.n)], weight=weight, **options).measure(metric)
    assert counted.value == close(expanded.value)
    assert counted.interval == close(expanded.interval)
    assert counted.notes == expanded.notes
    pd.testing.assert_frame_equal(counted.groups, expanded.groups, check_dtype=False)


@pytest.mark.parametrize(("metric", "options"), MEASURES)
def test_row_order_and_chunks_change_nothing(metric, options, monkeypatch):
    rows = applicants(3)
    whole = scored(rows, weight="w", **options).measure(metric)
    monkeypatch.setattr("pytest_fairgate.data.tables.Table.ROWS_PER_CHUNK", 37)
    audit = scored(rows.sample(frac=1, random_state=0), weight="w", **options)
    assert len(list(audit.dataset.table.chunks(["s"]))) > 1
    assert whole.reason is None
    assert audit.measure(metric).exact == whole.exact
    assert audit.measure(metric).interval == close(whole.interval)
