"""The search for segments: `python -m benchmarks.segments [RUNS]`.

It counts false alarms and finds in simulated runs, and is timed beside SliceLine, which needs
`pip install sliceline`.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.timing import Row, median_seconds
from pytest_fairgate.metrics.segments.finding import find_segments

PLANTED = "region is north and age > 60"  # a quarter of a fifth of the rows


def population(seed, size=40_000, columns=20, shares=(0.5, 0.5)):
    """Rows, their groups, and the chance of a favourable decision, which ignores the group."""
    chance = np.random.default_rng(seed)
    rows = {
        "region": chance.choice(["north", "east", "south", "west"], size),
        "age": chance.integers(21, 71, size),
        "skill": chance.normal(size=size),
    }
    for at in range(columns - len(rows)):
        rows[f"x{at}"] = chance.choice(list("abcde"), size) if at % 2 else chance.normal(size=size)
    groups = chance.choice(len(shares), size, p=shares)
    return pd.DataFrame(rows), groups, 0.5 + 0.2 * np.tanh(rows["skill"]), chance


def fair(seed, scale=1.0, weighted=False, **options):
    rows, groups, rates, chance = population(seed, **options)
    weights = chance.lognormal(size=len(rows)) if weighted else None
    return find_segments(rows, groups, chance.random(len(rows)) < scale * rates, weights=weights)


def unfair(seed, cancelled=False, **options):
    """Group 1 loses 0.25 in the planted segment and, if `cancelled`, gains as much in another."""
    rows, groups, rates, chance = population(seed, **options)
    gaps = ((rows["region"] == "north") & (rows["age"] > 60)).to_numpy() * 0.25
    gaps -= ((rows["region"] == "south") & (rows["age"] > 60)).to_numpy() * 0.25 * cancelled
    return rows, groups, chance.random(len(rows)) < rates - gaps * (groups == 1)


def is_found(findings):
    """With the planted conditions, of which the cut may be a few years off."""
    near = [f"region is north and age > {age}" for age in range(57, 64)]
    return any(one.words in near and one.gap.lower == 1 for one in findings.segments)


def simulations(runs):
    settings = {
        "40,000 rows": {},
        "500 rows": {"size": 500},
        "5,000 rows, 2% favourable": {"size": 5_000, "scale": 0.04},
        "5,000 rows, five uneven groups": {"size": 5_000, "shares": (0.6, 0.25, 0.1, 0.04, 0.01)},
        "5,000 weighted rows": {"size": 5_000, "weighted": True},
    }
    for name, options in settings.items():
        alarms = sum(fair(seed, **options).interval[0] > 0 for seed in range(runs))
        yield Row(f"False alarms, {name}", 100 * alarms / runs, at_most=5, unit="%")
    for name, options in {
        "alone": {},
        "cancelled overall": {"cancelled": True},
        "against a group of 20%": {"shares": (0.8, 0.2)},
    }.items():
        finds = sum(is_found(find_segments(*unfair(seed, **options))) for seed in range(runs))
        yield Row(f"A planted gap is found, {name}", 100 * finds / runs, at_least=90, unit="%")


def speeds():
    rows, groups, favored = unfair(0)
    ours = median_seconds(lambda: find_segments(rows, groups, favored))
    yield Row("Segments of 20 columns, 40,000 rows", ours, at_most=1, unit=" s")
    from sliceline.slicefinder import Slicefinder

    # It takes only categories. It is given fewer bands than ours, and is not timed making them.
    binned = rows.apply(lambda x: pd.qcut(x, 10, labels=False) if x.dtype.kind in "if" else x)
    codes = binned.apply(lambda column: pd.factorize(column)[0]).to_numpy()
    harmed = (favored == (groups == 0)).astype(float)
    finder = Slicefinder(alpha=0.95, k=10, max_l=2, min_sup=20, verbose=False)
    theirs = median_seconds(lambda: finder.fit(codes, harmed))
    yield Row("Beside SliceLine at depth 2", theirs / ours, at_least=2, detail=f"{theirs:.2f} s")


if __name__ == "__main__":
    for row in (*speeds(), *simulations(int(sys.argv[1]) if sys.argv[1:] else 100)):
        print(row, flush=True)
