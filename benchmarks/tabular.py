"""The profile of trees and linear models beside the plain loop, as they grow, and when shared."""

from functools import partial

from benchmarks import tabular_cases as cases
from benchmarks.plain_loop import largest_difference, plain_columns
from benchmarks.timing import Row, median_and_result, medians_in_turn
from pytest_fairgate import Audit

SEVEN_CHECKS = [
    ("spd", "sex"),
    ("spd", "race"),
    ("gds", "sex", "race"),
    ("impact_ratio", "sex"),
    ("impact_ratio", "race"),
    ("equal_opportunity", "sex"),
    ("equalized_odds", "race"),
]


def profile(model, rows):
    """From a new audit, so that nothing is cached."""
    return Audit(model, rows, protected="sex", favorable=1).profile(metric="spd")


def versus_plain_loop(work, target, build, columns, count):
    model, (rows, _) = cases.trained(build, columns), cases.table(count, columns)
    theirs, plain = median_and_result(partial(plain_columns, model, rows, "sex"))
    taken, ours = median_and_result(partial(profile, model, rows))
    return Row(
        f"Profile, {work}, {columns} columns, {count:,} rows",
        theirs / taken,
        at_least=target,
        detail=f"{taken:.2f} s, plain loop {theirs:.1f} s",
        difference=largest_difference(ours, plain),
    )


def boosted():
    yield versus_plain_loop("LightGBM", 20, cases.lightgbm, 100, 20_000)


def other_boosters():
    yield versus_plain_loop("XGBoost", 20, cases.xgboost, 100, 20_000)
    yield versus_plain_loop("CatBoost", 20, cases.catboost, 100, 20_000)


def forest():
    yield versus_plain_loop("random forest", 10, cases.forest, 100, 5_000)


def linear():
    yield versus_plain_loop("linear pipeline", 30, cases.linear, 200, 20_000)


def tenfold():
    def job(build, columns, rows, *arguments):
        model = cases.trained(build, columns, *arguments)
        return partial(profile, model, cases.table(rows, columns)[0])

    usual = job(cases.lightgbm, 100, 20_000)
    pairs = {
        "LightGBM, ten times the columns": (job(cases.lightgbm, 1000, 20_000), usual),
        "LightGBM, ten times the trees": (job(cases.lightgbm, 100, 20_000, 1000), usual),
        "LightGBM, ten times the rows": (job(cases.lightgbm, 100, 200_000), usual),
        "linear, ten times the columns": (
            job(cases.linear, 2000, 5000),
            job(cases.linear, 200, 5000),
        ),
    }
    for work, jobs in pairs.items():
        large, small = medians_in_turn(jobs, 3)
        detail = f"{large:.2f} s, {small:.2f} s"
        yield Row(f"Profile, {work}", large / small, at_most=12, detail=detail)


def seven_checks():
    model, (rows, labels) = cases.trained(cases.lightgbm, 100), cases.table(20_000, 100)
    rows = rows.assign(label=labels)

    def profiles(checks):
        audit = Audit(model, rows, protected=["sex", "race"], favorable=1, label="label")
        return [audit.profile(*attributes, metric=metric) for metric, *attributes in checks]

    seven, one = medians_in_turn([partial(profiles, SEVEN_CHECKS[:count]) for count in (7, 1)], 3)
    pairs = zip(profiles(SEVEN_CHECKS), SEVEN_CHECKS, strict=True)
    gaps = [(shared.attributes - profiles([alone])[0].attributes).abs() for shared, alone in pairs]
    yield Row(
        "Profiles of seven group checks, over one",
        seven / one,
        at_most=2,
        detail=f"{seven:.2f} s, {one:.2f} s",
        difference=max(gap.max() for gap in gaps),
    )
