"""An audit of each kind of model that version 0.1.0 could mitigate and save, for `write.py`."""

import lending
import numpy as np
import onnxruntime
import torch
from lending import CLASSES, FEATURES, encode
from lightgbm import LGBMClassifier
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from torch import nn
from xgboost import XGBClassifier

from pytest_fairgate import Audit


def with_decisions(rows):
    score = lending.chance(rows).round(3)
    return rows.assign(score=score, decision=np.where(score >= 0.5, "yes", "no"))


TRAIN = with_decisions(lending.training())
HOLDOUT = with_decisions(lending.applicants(300, seed=1))
INPUTS, REPAID = encode(TRAIN), (TRAIN["repaid"] == "yes").to_numpy(dtype=int)
ROLES = {"protected": "sex", "favorable": "yes", "label": "repaid", "classes": CLASSES}


def audit(model, **options):
    return Audit(model, HOLDOUT, features=FEATURES, **ROLES | options)


def network():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 2))
    optimizer = torch.optim.Adam(module.parameters(), lr=0.05)
    for _ in range(100):
        optimizer.zero_grad()
        nn.functional.cross_entropy(module(torch.tensor(INPUTS)), torch.tensor(REPAID)).backward()
        optimizer.step()
    return module.eval()


def pipeline(estimator):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sex"]), remainder=StandardScaler()
    )
    return make_pipeline(encoder, estimator).fit(TRAIN[FEATURES], TRAIN["repaid"])


def session(estimator):
    model = estimator.fit(INPUTS, REPAID)
    graph = to_onnx(model, INPUTS[:1], options={"zipmap": False})
    return onnxruntime.InferenceSession(graph.SerializeToString())


def audits():
    """By the name that begins each saved file's."""
    lightgbm = LGBMClassifier(n_estimators=15, num_leaves=6, verbose=-1).fit(INPUTS, REPAID)
    xgboost = XGBClassifier(n_estimators=15, max_depth=3).fit(INPUTS, REPAID)
    perceptron = MLPClassifier((6,), learning_rate_init=0.02, max_iter=500, random_state=0)
    scorecard = audit(lending.scorecard(), fit=lending.fit)
    torch_audit = audit(network(), transform=encode, threshold=0.4)
    return {
        "torch": torch_audit,
        "scorecard": scorecard,
        "function": audit(lending.chance, output="probabilities"),
        "onnx": audit(session(LogisticRegression()), transform=encode),
        "onnx-margins": audit(session(SVC()), transform=encode),
        "torchscript": audit(torch.jit.script(network()), transform=encode, output="logits"),
        "decisions": Audit.from_predictions(HOLDOUT, prediction="decision", **ROLES),
        "scores": Audit.from_predictions(HOLDOUT, score="score", threshold=0.5, **ROLES),
        "twice": scorecard.mitigate("reweighing", train=TRAIN),
        "torch-twice": torch_audit.mitigate("reweighing", train=TRAIN),
        "cut-twice": scorecard.mitigate("group-thresholds", train=TRAIN),
        "torch-repaired": torch_audit.mitigate("disparate-impact-remover", train=TRAIN),
        "intersection": audit(
            lending.scorecard(),
            fit=lending.fit,
            protected=[{"name": "sex", "privileged": "M"}, {"name": "age", "cuts": [45]}],
            weight="people",
            favorable="no",
        ),
        "lambda": audit(lambda rows: lending.chance(rows), output="probabilities"),
        "mlp": audit(pipeline(perceptron)),
        "pipeline": audit(pipeline(LogisticRegression())),
        "lightgbm": audit(lightgbm, transform=encode),
        "lightgbm-booster": audit(lightgbm.booster_, transform=encode),
        "xgboost": audit(xgboost, transform=encode),
        "xgboost-booster": audit(xgboost.get_booster(), transform=encode),
    }
