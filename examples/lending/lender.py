"""Made-up loan applications, and boosted trees that predict who repays."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

RACES = np.array(["White", "Black", "Other"])
FEATURES = ["income", "debt", "late_payments", "home_values"]


def applications(seed=1, size=12_000):
    random = np.random.default_rng(seed)
    # As BISG would estimate them from a name and an address.
    chances = random.dirichlet([0.30, 0.15, 0.10], size)
    race = RACES[(random.random((size, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)]
    rows = pd.DataFrame(chances.round(3), columns=["p_white", "p_black", "p_other"])
    rows["income"] = random.normal(60, 15, size).round()
    rows["debt"] = random.beta(2, 5, size).round(2)
    rows["late_payments"] = random.poisson(1, size)
    # The neighbourhood says a little about repayment, and a lot about race.
    rows["home_values"] = random.normal(300 - 110 * (race == "Black"), 45).round()
    odds = rows.income / 15 - 5 * rows.debt - 0.7 * rows.late_payments + rows.home_values / 170
    rows["repaid"] = (odds + random.logistic(size=size) > 2.5).astype(int)
    return rows.assign(race=race)


def without_race():
    """Most applicants are never asked."""
    return applications().drop(columns="race")


def training_rows():
    return applications(seed=0)


def model():
    rows = training_rows()
    trees = HistGradientBoostingClassifier(max_iter=40, max_depth=3, random_state=0)
    return trees.fit(rows[FEATURES], rows["repaid"])
