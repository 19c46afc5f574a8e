"""Made-up policyholders, and a regression that predicts what each will cost in a year."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

FEATURES = ["sex", "conditions", "visits"]


def policyholders(seed=1, size=6000):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"sex": random.integers(2, size=size)})
    rows["age"] = random.integers(18, 80, size)
    rows["conditions"] = random.poisson(rows["age"] / 40)
    rows["visits"] = random.poisson(2 + rows["conditions"])
    cost = 1500 + 700 * rows["conditions"] + 150 * rows["visits"] + random.normal(0, 400, size)
    return rows.assign(cost=cost.round())


def model():
    rows = policyholders(seed=0)
    return LinearRegression().fit(rows[FEATURES], rows["cost"])
