"""The four data sets of Zhang and Sun's study, read from their published files, and its network."""

import math
from dataclasses import dataclass
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import torch

from examples.adult.income import dense_network, train
from pytest_fairgate import Audit, Protected

EPOCHS = 20
LEAST_STEPS = 200  # 20 epochs of German would be only 40 steps
SHARES = (0.5, 0.2, 0.3)  # to fit and rank, to confirm, and to score; the paper also tests on 30%
ADULT_COLUMNS = (
    "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
    "capital-gain capital-loss hours-per-week native-country income"
).split()
GERMAN_COLUMNS = (
    "account months history purpose amount savings employment instalment sex debtors residence "
    "property age plans housing credits job dependants telephone foreign credit"
).split()
COMPAS_COLUMNS = (
    "sex age race juv_fel_count juv_misd_count juv_other_count priors_count c_charge_degree "
    "decile_score two_year_recid"
).split()


@dataclass(frozen=True)
class Data:
    rows: pd.DataFrame
    label: str
    favorable: object
    protected: list


def adult(folder: Path) -> Data:
    parts = [
        pd.read_csv(folder / name, names=ADULT_COLUMNS, skipinitialspace=True, comment="|")
        for name in ("adult.data", "adult.test")
    ]
    rows = pd.concat(parts, ignore_index=True).drop(columns=["fnlwgt", "education"])
    rows["income"] = rows["income"].str.rstrip(".")
    rows["race"] = rows["race"].where(rows["race"] == "White", "Other")
    return Data(rows, "income", ">50K", ["sex", "race"])


def german(folder: Path) -> Data:
    rows = pd.read_csv(folder / "german.data", names=GERMAN_COLUMNS, sep=" ")
    rows["sex"] = np.where(rows["sex"].isin(["A92", "A95"]), "Female", "Male")
    return Data(rows, "credit", 1, ["sex", Protected("age", cuts=[30])])


def bank(folder: Path) -> Data:
    rows = pd.read_csv(folder / "bank-full.csv", sep=";")
    return Data(rows, "y", "yes", [Protected("age", cuts=[30])])


def compas(folder: Path) -> Data:
    rows = pd.read_csv(folder / "compas.csv", usecols=COMPAS_COLUMNS)
    rows["race"] = rows["race"].where(rows["race"] == "Caucasian", "Other")
    return Data(rows, "two_year_recid", 0, ["sex", "race"])


READERS = {"adult": adult, "german": german, "bank": bank, "compas": compas}


class Encoder:
    """Numbers the categories, as the paper does, and scales every column."""

    def __init__(self, training: pd.DataFrame) -> None:
        numbers = self._numbered(training)
        self._mean, self._spread = numbers.mean(axis=0), numbers.std(axis=0)

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        return ((self._numbered(rows) - self._mean) / self._spread).astype(np.float32)

    def _numbered(self, rows: pd.DataFrame) -> np.ndarray:
        columns = [getattr(column.array, "codes", column.values) for _, column in rows.items()]
        return np.column_stack(columns).astype(float)


@dataclass(frozen=True)
class Trained:
    audit: Audit  # on the rows that confirm, with the rows that fit as its `train`
    scoring_rows: pd.DataFrame
    data: Data
    seconds: float  # of one training

    def audit_of(self, model, rows: pd.DataFrame) -> Audit:
        """An audit of the network, or of a mitigated model, on other rows."""
        data, classifier = self.data, self.audit.classifier
        roles = {"protected": data.protected, "favorable": data.favorable, "label": data.label}
        if model is self.audit.model:
            roles |= {"classes": classifier.task.classes, "transform": classifier.transforms[0]}
        return Audit(model, rows, **roles)


def trained(data: Data, seed: int) -> Trained:
    """The seed draws the split as well as the weights."""
    words = data.rows.select_dtypes(exclude="number")
    rows = data.rows.astype(dict.fromkeys(words, "category")).sample(frac=1, random_state=seed)
    first, second = (round(len(rows) * share) for share in np.cumsum(SHARES)[:2])
    fitting, choosing, scoring = rows.iloc[:first], rows.iloc[first:second], rows.iloc[second:]
    features = fitting.drop(columns=data.label)
    encoder = Encoder(features)
    classes = sorted(rows[data.label].unique().tolist())
    inputs = torch.tensor(encoder(features))
    targets = torch.tensor((fitting[data.label] == classes[1]).to_numpy())
    torch.manual_seed(seed)
    epochs = max(EPOCHS, LEAST_STEPS // math.ceil(len(inputs) / 256))
    constant = True
    while constant:  # now and then the last four units die, and there is nothing to mitigate
        network = train(dense_network(inputs.shape[1]), inputs, targets, 0)  # loads the optimiser
        started = process_time()
        train(network, inputs, targets, epochs)
        seconds = process_time() - started
        constant = len(network(inputs).argmax(dim=1).unique()) == 1
    audit = Audit(
        network,
        choosing,
        protected=data.protected,
        favorable=data.favorable,
        label=data.label,
        classes=classes,
        transform=encoder,
        train=fitting,
    )
    return Trained(audit, scoring, data, seconds)
