"""What automatic profiles add to the gates of awkward audits, each in a process of its own.

`python -m benchmarks.bounded CASE` runs one, and prints what it measured as JSON.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tabular_cases as cases
from benchmarks.timing import Row, seconds
from pytest_fairgate import Audit, FairgateError

BY_SEX = [("spd", "sex"), ("impact_ratio", "sex"), ("cds", "sex")]


def tabular(build, columns, rows):
    model, (table, _) = cases.trained(build, columns), cases.table(rows, columns)
    return Audit(model, table, protected="sex", favorable=1), BY_SEX


def slow_function():
    def model(rows):
        time.sleep(0.01 + len(rows) / 5000)
        return (rows["c0"] + rows["c1"] + rows["sex"] > 0.5) * 1

    rows = cases.table(5_000, 30)[0]
    return Audit(model, rows, protected="sex", favorable=1, features=list(rows)), BY_SEX


def transformer():
    import torch
    from torch import nn

    class Reader(nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.out = nn.Embedding(1000, 64), nn.Linear(64, 2, bias=False)
            layer = nn.TransformerEncoderLayer(64, 4, 256, batch_first=True)
            self.encoder = nn.TransformerEncoder(layer, 2)

        def forward(self, tokens):
            return self.out(self.encoder(self.words(tokens)).mean(dim=1))

    def tokens(rows):
        return torch.tensor([list(map(int, text.split())) for text in rows["text"]])

    torch.manual_seed(0)
    words = np.random.default_rng(0).integers(1000, size=(2000, 32))
    texts = [" ".join(map(str, some)) for some in words]
    rows = pd.DataFrame({"text": texts, "sex": words[:, 0] % 2})
    reading = {"features": ["text"], "transform": tokens}
    return Audit(Reader().eval(), rows, protected="sex", favorable=1, **reading), BY_SEX[:2]


def many_groups():
    rows, labels = cases.table(5_000, 12)
    rows = rows.assign(town=np.arange(len(rows)) % 1000)
    model = cases.lightgbm().fit(rows, labels)
    return Audit(model, rows, protected="town", favorable=1), [("cds", "town")]


def many_attributes():
    rows, labels = cases.table(10_000, 20)
    names = [f"c{at}" for at in range(8)]
    rows[names] = (rows[names] > 0) * 1
    audit = Audit(cases.lightgbm().fit(rows, labels), rows, protected=names, favorable=1)
    alone = [(metric, name) for metric in ("spd", "cds") for name in names]
    return audit, [("gds", *names), *alone, ("cds", *names)]


CASES = {
    "LightGBM, 100 columns": lambda: tabular(cases.lightgbm, 100, 20_000),
    "LightGBM, 200 columns": lambda: tabular(cases.lightgbm, 200, 20_000),
    "logistic regression, 2,000 columns": lambda: tabular(cases.linear, 2_000, 5_000),
    "a random forest": lambda: tabular(cases.forest, 100, 20_000),
    "a slow function": slow_function,
    "a small transformer": transformer,
    "CDS over 1,000 groups": many_groups,
    "8 attributes": many_attributes,
}


def measure(name):
    audit, checks = CASES[name]()
    gates = seconds(lambda: [audit.measure(*check) for check in checks])[0]

    def profile(metric, *attributes):
        try:
            notes = audit.automatic_profile(*attributes, metric=metric, gate_seconds=gates).notes
        except FairgateError:
            return "none"
        return next(
            (note.partition(", the likeliest")[0] for note in notes if "covers" in note), "whole"
        )

    added, covered = seconds(lambda: [profile(*check) for check in checks])
    # Unlike getrusage's figure, this one does not inherit the parent's peak.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return {"gates": gates, "added": added, "covered": covered, "peak_gb": peak}


def bound():
    for name in CASES:
        command = [sys.executable, "-m", "benchmarks.bounded", name]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        covered = found["covered"]
        whole, none = covered.count("whole"), covered.count("none")
        detail = f"{whole} whole, {len(covered) - whole - none} in part, {none} left out"
        limit = round(max(10, found["gates"]), 1)
        yield Row(f"Automatic profiles, {name}", found["added"], None, limit, " s", detail)
        yield Row(f"Peak memory, {name}", found["peak_gb"], at_most=2, unit=" GB")


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
