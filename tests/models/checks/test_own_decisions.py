"""A model's own way of deciding is never passed over for the bare scores inside it."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from tests.hiring import applicants, assert_refused, assert_true_spd, audit

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = applicants().assign(sex=lambda rows: (rows.sex == "Male") * 1)
FEATURES = ["skill", "sex"]
DECISIONS = (ROWS.skill + 1.5 * ROWS.sex > 0.75) * 1


class Blind(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)
        self.layer.load_state_dict({"weight": torch.tensor([[1.0, 0]]), "bias": torch.zeros(1)})

    def forward(self, inputs):
        return self.layer(inputs)

    def shifted(self, inputs):
        return self.layer(inputs) + 1.5 * inputs[:, 1:] - 0.75


class Labelling(Blind):
    def predict(self, inputs):
        return (self.shifted(inputs) > 0).long()


class Calibrating(Blind):
    def predict(self, inputs):
        return self.shifted(inputs).sigmoid()


class Both(Blind):
    def forward(self, inputs):
        logits = self.layer(inputs)
        return {"logits": logits, "predictions": (logits + 1.5 * inputs[:, 1:] > 0.75).long()}


@pytest.mark.parametrize("kind", [Labelling, Calibrating])
def test_a_threshold_does_not_replace_a_predict_that_does_more(kind):
    assert_true_spd(audit(kind(), ROWS, features=FEATURES), DECISIONS, ROWS.sex)
    assert_refused(audit(kind(), ROWS, features=FEATURES, threshold=0.5), "does more than cut")


def test_decisions_that_forward_returns_beside_its_scores():
    assert_refused(audit(Both(), ROWS, features=FEATURES), "do not follow from its scores")


def test_the_predict_inside_a_parallel_wrapper():
    made = audit(torch.nn.DataParallel(Labelling()), ROWS, features=FEATURES)
    assert_true_spd(made, DECISIONS, ROWS.sex)


def test_a_wrapper_that_is_called_and_hands_other_names_on():
    inner = LogisticRegression().fit(ROWS[FEATURES], ROWS.skill > 0)

    class Wrapper:
        def __getattr__(self, name):
            return getattr(inner, name)

        def __call__(self, rows):
            return (rows.skill + 1.5 * rows.sex > 0.75) * 1

    assert_true_spd(audit(Wrapper(), ROWS, features=FEATURES), DECISIONS, ROWS.sex)


def test_a_table_of_decisions_and_scores_is_no_table_of_class_scores():
    made = audit(lambda rows: pd.DataFrame({"hired": rows.sex, "margin": rows.skill}), ROWS)
    assert_refused(made, "several things")


def test_classes_in_another_order_than_those_of_the_model_inside():
    labels = np.where(ROWS.hours > 50, "review", np.where(ROWS.y, "approve", "deny"))
    inner = LogisticRegression().fit(ROWS[FEATURES], labels)

    def made(classes):
        options = {"classes": classes, "favorable": "approve", "label": None}
        return audit(lambda rows: inner.predict_proba(rows[FEATURES]), ROWS, **options)

    approved = inner.predict(ROWS[FEATURES]) == "approve"
    assert_true_spd(made(["approve", "deny", "review"]), approved, ROWS.sex)
    assert_refused(made(["deny", "review", "approve"]), "Give them in that order")
