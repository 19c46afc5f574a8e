"""A user's module, which the stored files name. Put this folder on `sys.path` to open them."""

import numpy as np
import pandas as pd

FEATURES = ["sex", "age", "income", "debt"]
CLASSES = ["no", "yes"]


def applicants(count, seed):
    """Invented people, among whom men repay more often."""
    random = np.random.RandomState(seed)  # unlike a Generator's, its stream never changes
    male = random.randint(0, 2, count)
    income, debt = random.normal(0.6 * male, 1), random.normal(0, 1, count)
    merit = income - debt + 0.9 * male + random.normal(0, 0.8, count)
    return pd.DataFrame(
        {
            "sex": np.array(["F", "M"])[male],
            "age": random.randint(20, 70, count),
            "income": income.round(2),
            "debt": debt.round(2),
            "people": random.randint(1, 4, count),
            "repaid": np.array(CLASSES)[(merit > 0.7).astype(int)],
        }
    )


def training():
    return applicants(600, seed=0)


def encode(rows):
    columns = [rows["sex"] == "M", (rows["age"] - 45) / 15, rows["income"], rows["debt"]]
    return np.column_stack(columns).astype(np.float32)


def chance(rows):
    """A model that is a plain function."""
    return scorecard().predict_proba(rows)[:, 1]


class Scorecard:
    """A logistic regression of the user's own, so that no library's pickle format is involved."""

    def __init__(self, points):
        self.points = list(points)

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)

    def predict_proba(self, rows):
        yes = 1 / (1 + np.exp(-_design(rows) @ self.points))
        return np.column_stack([1 - yes, yes])


def fit(model, rows, weights, seed):
    inputs, repaid = _design(rows), (rows["repaid"] == "yes").to_numpy()
    points = np.array(model.points)
    for _ in range(200):
        errors = 1 / (1 + np.exp(-inputs @ points)) - repaid
        points -= 2 * inputs.T @ (errors * weights) / np.sum(weights)
    return Scorecard(points.tolist())


def scorecard():
    return Scorecard([1.5, 0.1, 1.8, -1.8, -1.2])


def _design(rows):
    return np.column_stack([encode(rows), np.ones(len(rows))])
