"""`search` on Fairify's twelve Adult networks: `python -m benchmarks.search FOLDER [AC-1 ...]`.

FOLDER holds `fairify_adult.csv.gz` and `fairify/AC-*.npz`. Each network is given only the rows
that it does not discriminate against by sex.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, seconds
from pytest_fairgate import Audit

NETWORKS = [f"AC-{number}" for number in range(1, 13)]


class Network:
    """A published ReLU network with one logit, which counts the rows that it is given."""

    def __init__(self, file, dtype=np.float32):
        stored, self.dtype, self.calls = np.load(file), dtype, 0
        self.layers = [
            (stored[f"W{at}"].astype(dtype), stored[f"b{at}"].astype(dtype))
            for at in range(len(stored.files) // 2)
        ]

    def __call__(self, rows):
        self.calls += len(rows)
        values = np.asarray(rows, dtype=self.dtype)
        for weights, bias in self.layers[:-1]:
            values = values @ weights
            values += bias
            np.maximum(values, 0, out=values)
        return (values @ self.layers[-1][0] + self.layers[-1][1])[:, 0]

    def discriminates(self, rows):
        return (self(rows) > 0) != (self(rows.assign(sex=1 - rows["sex"])) > 0)


def case(folder, name):
    """A network, the rows that it treats fairly, and their audit."""
    network = Network(folder / "fairify" / f"{name}.npz")
    rows = pd.read_csv(folder / "fairify_adult.csv.gz").drop(columns="label")
    rows = rows[~network.discriminates(rows)].reset_index(drop=True)
    options = {"protected": ["sex"], "favorable": 1, "output": "logits"}
    return network, rows, Audit(network, rows, features=list(rows), **options)


def found_at_random(network, rows, calls, changes=3):
    """For how many rows random changes find a case. They are not asked to be minimal or new."""
    chance, found = np.random.default_rng(0), np.zeros(len(rows), dtype=bool)
    free = np.flatnonzero(rows.columns != "sex")
    observed = {at: rows.iloc[:, at].unique() for at in free}
    while calls > 1 and not found.all():
        tried = chance.permutation(np.flatnonzero(~found))[: calls // 2]
        cells = rows.to_numpy()[tried]
        chosen = chance.random((len(tried), len(free))).argsort(axis=1) < changes
        for at, changing in zip(free, chosen.T, strict=True):
            cells[changing, at] = chance.choice(observed[at], changing.sum())
        found[tried] = network.discriminates(pd.DataFrame(cells, columns=rows.columns))
        calls -= 2 * len(tried)
    return int(found.sum())


def main(folder, *names):
    ours = theirs = 0
    for name in names or NETWORKS:
        network, rows, audit = case(Path(folder), name)
        audit.spd()
        network.calls = 0
        took, finds = seconds(lambda audit=audit: audit.search("sex"))
        calls = network.calls
        at_random = found_at_random(network, rows, calls)
        ours, theirs = ours + len(finds), theirs + at_random
        detail = f"{len(finds):,} of {len(rows):,} rows in {calls:,} calls; at random {at_random:,}"
        print(Row(f"Search {name}", took, at_most=1, unit=" s", detail=detail))
    detail = f"{ours:,} against {theirs:,}"
    print(Row("Rows with a find, over random changes", ours / theirs, at_least=2, detail=detail))


if __name__ == "__main__":
    main(*sys.argv[1:])
