"""The data, splits and network of Zhao, Wang and Derr's experiments."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from pytest_fairgate import Audit
from pytest_fairgate.mitigation.inprocessing.cfa_training import CfaTraining


@dataclass(frozen=True)
class Study:
    file: str
    label: str
    protected: str
    training_rows: int | None = None  # half from each class; by default half of all rows
    without: tuple[str, ...] = ()


STUDIES = {
    "Recidivism": Study("recidivism.csv", "RECID", "WHITE", 100),
    "Recidivism without TIME": Study("recidivism.csv", "RECID", "WHITE", 100, ("TIME",)),
    "Por": Study("por-encoded.csv", "G3", "sex"),
}


class Split:
    """One seed's training, validation and test rows, with features scaled to −1..1."""

    def __init__(self, study, folder, seed, explainer="occlusion"):
        self.study, self.seed, self.explainer = study, seed, explainer
        table = pd.read_csv(Path(folder) / study.file).drop(columns=list(study.without))
        features = table.drop(columns=study.label)
        self.features = list(features)
        rows = 2 * (features - features.min()) / (features.max() - features.min()) - 1
        rows[study.label] = table[study.label]
        random, parts = np.random.default_rng(seed), []
        for _, alike in rows.groupby(study.label):
            order = random.permutation(alike.index)
            train, validation, test = np.split(order, [len(order) // 2, len(order) * 3 // 4])
            parts.append(
                (train[: study.training_rows and study.training_rows // 2], validation, test)
            )
        self.train, self.validation, self.test = (
            rows.loc[np.concatenate(part)] for part in zip(*parts, strict=True)
        )

    def audit(self, model, rows, **options):
        """The authors take F1 and equal opportunity for the label 1."""
        return Audit(
            model,
            rows,
            label=self.study.label,
            protected=self.study.protected,
            favorable=1,
            train=self.train,
            explainer=self.explainer,
            **options,
        )

    def score(self, model, rows):
        return self.audit(model, rows).measure("overall_score", self.study.protected)

    def network(self, decay, dropout, steps=400):
        """A plain network, trained for as long as the authors train before CFA begins."""
        torch.manual_seed(self.seed)
        network = nn.Sequential(
            nn.Linear(len(self.features), 8, bias=False),
            nn.LeakyReLU(),
            nn.Dropout(dropout),
            nn.Linear(8, 2, bias=False),
        )
        return self.trained_further(network, decay, steps)

    def trained_further(self, network, decay, steps):
        weights = np.ones(len(self.train))
        return self.fit(copy.deepcopy(network), self.train, weights, self.seed, decay, steps)

    def fit(self, network, rows, weights, seed, decay, steps):
        """Full-batch Adam on weighted cross-entropy."""
        torch.manual_seed(seed)
        inputs = torch.tensor(rows[self.features].to_numpy(), dtype=torch.float32).contiguous()
        labels = torch.tensor(rows[self.study.label].to_numpy())
        shares = torch.tensor(weights / weights.sum(), dtype=torch.float32)
        optimiser = torch.optim.Adam(network.parameters(), 1e-2, weight_decay=decay, fused=True)
        network.train()
        for _ in range(steps):
            optimiser.zero_grad()
            errors = nn.functional.cross_entropy(network(inputs), labels, reduction="none")
            (errors @ shares).backward()
            optimiser.step()
        return network.eval()


def cfa_training(split, network):
    audit = split.audit(network, split.validation)
    return CfaTraining(audit._problem(audit._aim([], "overall_score"), split.train, split.seed))
