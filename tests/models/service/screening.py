"""Applicants, and a model that takes one of them at a time and logs its calls."""

import numpy as np
import pandas as pd

from pytest_fairgate import Audit


def applicants(size=200):
    chance = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": chance.choice(["Female", "Male"], size),
            "years": chance.integers(0, 12, size),
            "resume": [f"Wrote report number {at} for Zanzibar Ltd" for at in range(size)],
        }
    )


def screener(calls, bonus=0):
    def screen(row):
        calls.append(tuple(row.values()))
        return "yes" if row["years"] + bonus * (row["sex"] == "Male") > 5 else "no"

    return screen


def audit_of(service, rows=None, **options):
    rows = applicants() if rows is None else rows
    options = {"protected": ["sex"], "favorable": "yes", "features": list(rows), **options}
    return Audit(service, rows, **options)
