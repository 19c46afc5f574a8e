"""What a default trial on Adult costs, beside one training of the user's model."""

from functools import partial

from benchmarks import fix_cases as cases
from benchmarks.timing import Row, median_seconds
from examples.adult import income

MOST_TRAININGS, ALWAYS_ALLOWED = 15, 10  # the second in seconds


def trials(rows=None):
    if rows is None:
        rows = income.people().assign(y=lambda all_: (all_.pop("income") == ">50K") * 1)
        rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    for kind, train in cases.MODELS.items():
        audit = cases.case(rows, "sex", kind, 0).audit
        training = median_seconds(partial(train, audit.train[audit.features], audit.train["y"], 0))
        taken = median_seconds(partial(audit.trial, metric="spd", limit=0.1))
        most = round(max(ALWAYS_ALLOWED, MOST_TRAININGS * training), 1)
        detail = f"one training on {len(audit.train):,} rows takes {training:.2f} s"
        yield Row(f"A default trial on Adult, {kind}", taken, None, most, " s", detail)
