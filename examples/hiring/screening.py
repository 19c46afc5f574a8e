"""Made-up candidates for three jobs, with the scores that a screening tool gave them."""

import numpy as np
import pandas as pd


def candidates(size=24_000):
    random = np.random.default_rng(0)
    races = {"White": 0.45, "Black": 0.2, "Hispanic": 0.19, "Asian": 0.15, "Pacific Islander": 0.01}
    rows = pd.DataFrame(
        {
            "job": random.choice(["analyst", "driver", "nurse"], size),
            "sex": random.choice(["Female", "Male"], size),
            "race": random.choice(list(races), size, p=list(races.values())),
        }
    )
    rows["score"] = random.normal(60 + 0.5 * (rows["sex"] == "Male"), 12).round().clip(0, 100)
    rows.loc[random.random(size) < 0.04, "race"] = None  # they declined to say
    return rows
