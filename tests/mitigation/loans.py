"""Made-up applicants whose history favours men, and models that have learnt it."""

import copy
from functools import cache

import numpy as np
import pandas as pd
import torch
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn

from pytest_fairgate import Audit

FEATURES = ["sex", "region", "age", "income", "savings"]
CLASSES = ["denied", "granted"]
ROLES = {"protected": ["sex", "region"], "favorable": "granted", "label": "loan"}


def applicants(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    male, region = random.random(rows) < 0.6, random.integers(0, 3, rows)
    income, savings = random.normal(0.6 * male + 0.2 * region), random.normal(size=rows)
    granted = income + savings + 0.7 * male + random.normal(0, 0.8, rows) > 1.2
    return pd.DataFrame(
        {
            "sex": np.where(male, "M", "F"),
            "region": np.array(["east", "north", "west"])[region],
            "age": random.integers(18, 70, rows),
            "income": income,
            "savings": savings,
            "loan": np.where(granted, "granted", "denied"),
        }
    )


TRAIN, HOLDOUT = applicants(), applicants(seed=1)


def encode(rows):
    flags = [rows["sex"] == "M", rows["region"] == "north", rows["region"] == "west"]
    numbers = [rows["age"] / 50, rows["income"], rows["savings"]]
    return np.column_stack([*flags, *numbers]).astype(np.float32)


@cache
def _network(outputs):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(6, 12), nn.ReLU(), nn.Linear(12, outputs))
    inputs, granted = torch.tensor(encode(TRAIN)), torch.tensor((TRAIN["loan"] == "granted").values)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(80):
        optimiser.zero_grad()
        scores = model(inputs)
        margin = scores[:, 0] if outputs == 1 else scores[:, 1] - scores[:, 0]
        nn.functional.binary_cross_entropy_with_logits(margin, granted.float()).backward()
        optimiser.step()
    return model


def network(outputs=2):
    return copy.deepcopy(_network(outputs))


def network_audit(model=None, data=HOLDOUT, **options):
    options = {**ROLES, "classes": CLASSES, "transform": encode, "train": TRAIN, **options}
    return Audit(network() if model is None else model, data, **options)


def pipeline(last=None, rows=TRAIN):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sex", "region"]), remainder=StandardScaler()
    )
    last = LogisticRegression() if last is None else last
    return make_pipeline(columns, last).fit(rows[FEATURES], rows["loan"])


def pipeline_audit(last=None, data=HOLDOUT, **options):
    return Audit(pipeline(last), data, **{**ROLES, "train": TRAIN, **options})


def problem_of(audit, *attributes, metric="gds"):
    return audit._problem(audit._aim(attributes, metric))


@cache
def network_trial():
    return network_audit().trial("sex")
