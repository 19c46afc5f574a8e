"""The tables and models on which the trial is measured, and the fixes to compare it with."""

from dataclasses import dataclass
from time import process_time

import numpy as np
import pandas as pd
import torch
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from benchmarks.study_cases import EPOCHS, LEAST_STEPS, READERS, Encoder
from examples.adult.income import dense_network, train
from pytest_fairgate import Audit

SHARES = (0.6, 0.2, 0.2)  # to train on, to audit, and fresh rows
ATTRIBUTES = {"adult": "sex", "bank": "age", "compas": "race"}


def table(name, folder):
    """With a label `y` that is 1 where it is favourable, and two groups of the attribute."""
    data = READERS[name](folder)
    rows = data.rows.drop(columns=data.label).assign(
        y=(data.rows[data.label] == data.favorable) * 1
    )
    if name == "bank":
        rows["age"] = np.where(rows["age"] < 30, "under 30", "30 or more")
    return rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))


def lightgbm(features, labels, seed):
    return LGBMClassifier(random_state=seed, verbose=-1).fit(features, labels), None


def xgboost(features, labels, seed):
    model = XGBClassifier(
        max_depth=4, learning_rate=0.15, enable_categorical=True, random_state=seed
    )
    return model.fit(features, labels), None


def pipeline(features, labels, seed):
    words = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    columns = make_column_transformer(words, remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(features, labels), None


def network(features, labels, seed):
    encoder = Encoder(features)
    inputs, targets = torch.tensor(encoder(features)), torch.tensor(labels.to_numpy())
    torch.manual_seed(seed)
    epochs = max(EPOCHS, LEAST_STEPS // -(-len(inputs) // 256))
    while True:  # now and then the last four units die
        model = train(dense_network(inputs.shape[1]), inputs, targets, epochs)
        if len(model(inputs).argmax(dim=1).unique()) > 1:
            return model, encoder


MODELS = {kind.__name__: kind for kind in (lightgbm, xgboost, pipeline, network)}


@dataclass(frozen=True)
class Case:
    audit: Audit
    fresh: pd.DataFrame
    attribute: str
    seconds: float  # of one training

    def scores(self, rows):
        return self.audit.classifier.probabilities(rows)[:, 1]

    def judged(self, favored, rows):
        """The gap and the accuracy of some decisions."""
        rates = pd.Series(favored).groupby(rows[self.attribute].to_numpy()).mean()
        return float(rates.max() - rates.min()), float((favored == rows["y"].to_numpy()).mean())


def case(rows, attribute, kind, seed):
    rows = rows.sample(frac=1, random_state=seed).reset_index(drop=True)
    first, second = (round(len(rows) * share) for share in np.cumsum(SHARES)[:2])
    training, audited, fresh = rows.iloc[:first], rows.iloc[first:second], rows.iloc[second:]
    features = training.drop(columns="y")
    started = process_time()
    model, transform = MODELS[kind](features, training["y"], seed)
    seconds = process_time() - started
    roles = {"protected": attribute, "favorable": 1, "label": "y", "features": list(features)}
    audit = Audit(model, audited, transform=transform, train=training, **roles)
    return Case(audit, fresh, attribute, seconds)


def yardstick(one: Case):
    """The gap and the accuracy on the fresh rows of Menon and Williamson's rule, for each λ.

    It favours a row when p(x) − λ·b(x) > ½, where b tells the group from the other features.
    """
    training = one.audit.train
    others = [name for name in one.audit.features if name != one.attribute]
    groups = training[one.attribute].to_numpy()
    favored = groups == pd.Series(one.scores(training) > 0.5).groupby(groups).mean().idxmax()
    target = favored / favored.mean() - ~favored / (1 - favored.mean())
    leaning = LGBMRegressor(verbose=-1).fit(training[others], target).predict(one.fresh[others])
    scores = one.scores(one.fresh)
    weights = np.r_[0, np.geomspace(0.002, 3, 150)]
    curve = np.array([one.judged(scores - each * leaning > 0.5, one.fresh) for each in weights])
    closed = np.flatnonzero(curve[:, 0] < 0.003)  # past parity it only overshoots
    return curve[: (closed[0] if len(closed) else curve[:, 0].argmin()) + 1]


def oxonfair(one: Case):
    """The same for each point of OxonFair's frontier, with groups inferred from the features.

    It needs rows that the model was not trained on, and is given the audit's.
    """
    from oxonfair import FairPredictor, group_metrics

    training, rows = one.audit.train, one.audit.dataset.table.read()
    others = [name for name in one.audit.features if name != one.attribute]
    guesser = LGBMClassifier(verbose=-1).fit(training[others], training[one.attribute].cat.codes)
    both = pd.concat([rows, one.fresh], ignore_index=True)
    scores, chances = one.scores(both), guesser.predict_proba(both[others])
    own, fresh = np.split(np.arange(len(both))[:, None], [len(rows)])
    groups = rows[one.attribute].cat.codes.to_numpy()
    predictor = FairPredictor(
        lambda at: np.c_[1 - scores[at[:, 0]], scores[at[:, 0]]],
        {"data": own, "target": rows["y"].to_numpy(), "groups": groups},
        inferred_groups=lambda at: chances[at[:, 0]],
    )
    found = []
    for limit in np.linspace(0, 1, 21) * one.audit.spd().value:
        predictor.fit(
            group_metrics.accuracy, group_metrics.demographic_parity, limit, recompute=not found
        )
        found.append(one.judged(np.asarray(predictor.predict({"data": fresh})), one.fresh))
    return np.array(found)


def accuracy_at(curve, gap):
    """Of a curve of gaps and accuracies, between the two points whose gaps are nearest `gap`."""
    order = np.argsort(curve[:, 0])
    return float(np.interp(gap, curve[order, 0], curve[order, 1]))
