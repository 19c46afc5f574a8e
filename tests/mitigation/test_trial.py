"""How a trial scores, who may win it, and what it refuses."""

import logging
import math
import random

import numpy as np
import pandas as pd
import pytest
import torch
from fairlearn.metrics import demographic_parity_difference

from pytest_fairgate import Audit, FairgateError, Trial
from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.mitigation.aiming.point import is_near_constant
from tests.mitigation import loans
from tests.mitigation.loans import (
    HOLDOUT,
    ROLES,
    TRAIN,
    network_audit,
    network_trial,
    pipeline_audit,
)


def test_the_table_holds_what_fairlearn_measures_of_each_candidate():
    trial = network_trial()
    assert isinstance(trial, Trial)
    assert (trial.metric, trial.protected) == ("gds", ("sex",))
    assert list(trial.table.index) == list(METHODS) == list(trial.candidates)
    assert list(trial.table.columns) == list(trial.before)
    truth = HOLDOUT["loan"] == "granted"
    for method, row in trial.table.iterrows():
        granted = trial.candidates[method].model.predict(HOLDOUT) == "granted"
        gap = demographic_parity_difference(truth, granted, sensitive_features=HOLDOUT["sex"])
        accuracy = (granted == truth).mean()
        assert (row["gap"], row["group_gap"]) == pytest.approx((gap, gap))
        assert row["accuracy"] == pytest.approx(accuracy)
        lost = trial.before["accuracy"] - accuracy
        assert row["score"] == pytest.approx(trial.before["gap"] - gap - lost)
        assert row["reason"] is None
    allowed = trial.table[trial.table["barred"].isna() & trial.table["native"]]
    assert trial.table.loc[trial.best, "score"] > allowed["score"].max() - 0.03
    needing = trial.table.index[trial.table["needs_protected"]]
    assert set(trial.table.loc[needing, "category"]) == {"pre-processing", "post-processing"}


def test_the_code_makes_the_winner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audit = pipeline_audit()
    trial = audit.trial(
        "sex",
        metric="equalized_odds",
        methods=["equalized-odds"],
        seed=3,
        allow=["protected", "random"],
    )
    names = {"audit": audit}
    exec(trial.code, names)
    assert names["mitigated"].equalized_odds("sex").value == trial.table.loc[trial.best, "gap"]
    assert (tmp_path / "mitigated.pkl").is_file()


def test_a_trial_of_cds_or_of_a_ratio():
    methods = ["disparate-impact-remover", "group-thresholds", "prejudice-remover"]
    audit = network_audit()
    trial = audit.trial("sex", metric="cds", methods=methods, allow="protected")
    assert trial.best == "disparate-impact-remover"
    assert trial.table["gap"].equals(trial.table["cds"])
    assert trial.table.loc["group-thresholds", "cds"] < audit.cds("sex").value
    ratio = audit.trial("sex", metric="impact_ratio", methods="group-thresholds")
    assert ratio.before["gap"] == 1 - audit.impact_ratio("sex").value
    assert ratio.table["gap"].item() < 0.1


def test_a_method_that_fails_is_a_row_with_its_reason():
    def fit(*_):
        raise RuntimeError("<b>out of paper</b>")

    trial = pipeline_audit(fit=fit).trial(
        "sex", methods=["reweighing", "reject-option"], allow="protected"
    )
    failed = trial.table.loc["reweighing"]
    assert math.isnan(failed["gap"])
    assert failed["reason"].startswith("fit failed with RuntimeError: <b>out of paper</b>")
    assert (trial.best, list(trial.candidates)) == ("reject-option", ["reject-option"])
    assert "reject-option, which takes SPD by sex from 0." in repr(trial)
    assert "reweighing: fit failed" in repr(trial)
    assert "&lt;b&gt;out of paper" in trial._repr_html_()


@pytest.mark.parametrize("cut", [2.5, math.inf])
def test_a_near_constant_model_never_wins_however_it_scores(cut):
    def by(column, cut):
        return lambda rows: np.where(rows[column] > cut, "granted", "denied")

    model = loans.pipeline()
    options = {"train": TRAIN, "fit": lambda *_: by("savings", cut), "allow_constant": True}
    audit = Audit(lambda rows: model.predict(rows), HOLDOUT, **loans.ROLES, **options)
    trial = audit.trial(methods=["reweighing"])
    assert trial.table["score"].item() > 0
    assert "nearly constant" in trial.table["reason"].item()
    assert (trial.best, trial.code) == (None, None)


@pytest.mark.parametrize(
    ("after", "before", "expected"),
    [(0.09, 0.4, True), (0.97, 0.9, True), (0.12, 0.2, False), (0.004, 0.005, False), (0, 0, True)],
)
def test_near_constant_is_relative_to_the_original(after, before, expected):
    assert is_near_constant(after, before) is expected


@pytest.mark.usefixtures("on_training_rows")
def test_nothing_wins_when_nothing_beats_doing_nothing():
    rows = pd.DataFrame({"g": list("ab") * 40, "x": np.repeat(np.arange(40), 2)})
    rows["y"] = (rows["x"] >= 20).astype(int)
    audit = Audit(lambda r: r["x"] - 19.5, rows, protected="g", favorable=1, label="y", train=rows)
    trial = audit.trial()
    assert trial.candidates
    assert trial.best is None
    assert "No method that is allowed gains more than it costs" in repr(trial)


def test_the_model_and_the_process_are_left_as_they_were():
    def state():
        weights = [(w.tolist(), w.grad, w.requires_grad) for w in audit.model.parameters()]
        generators = random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002
        settings = torch.get_num_threads(), list(logging.root.handlers), audit.model.training
        return weights, generators, settings, TRAIN.to_dict("list")

    audit = network_audit()
    audit.model.zero_grad()
    before = state()
    audit.trial("sex", methods=["reweighing", "meta-fair", "adversarial-debiasing"])
    assert state() == before


def test_train_is_not_read_until_it_is_needed(tmp_path):
    audit = pipeline_audit(train=tmp_path / "train.csv")
    assert audit.spd("sex") > 0.3
    with pytest.raises(FairgateError, match="In train: There is no data file"):
        audit.mitigate("reject-option")
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    assert audit.mitigate("reject-option", "sex").spd("sex") < 0.05


def test_unlabelled_training_rows_are_dropped_only_on_request():
    train = TRAIN.assign(loan=TRAIN["loan"].mask(TRAIN.index < 9))
    with pytest.raises(FairgateError, match="missing in 9 rows"):
        pipeline_audit(train=train).mitigate("reweighing")
    dropped = pipeline_audit(train=train, missing="drop").mitigate("reweighing")
    without = pipeline_audit(train=TRAIN.iloc[9:]).mitigate("reweighing")
    assert (dropped.model.predict_proba(HOLDOUT) == without.model.predict_proba(HOLDOUT)).all()


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"train": None}, {}, "needs training rows"),
        ({"label": None}, {}, "audit has no label"),
        ({"fit": "train.py"}, {}, "fit must be a function"),
        ({}, {"methods": ["reweighting"]}, "Did you mean 'reweighing'"),
        ({}, {"methods": []}, "methods is empty"),
        ({}, {"metric": "accuracy"}, "Unknown metric to mitigate"),
        ({}, {"seed": -1}, "seed must be a whole number"),
        ({}, {"train": TRAIN.drop(columns="age")}, "In train: Unknown column 'age'"),
        ({}, {"train": TRAIN[TRAIN["sex"] == "F"]}, "fewer than two groups"),
        ({}, {"train": TRAIN.assign(loan="denied")}, "both favourable and unfavourable"),
        ({"data": HOLDOUT[HOLDOUT["sex"] == "F"]}, {}, "There is no trial"),
    ],
)
def test_bad_input(options, arguments, message):
    with pytest.raises(FairgateError, match=message):
        pipeline_audit(**options).trial("sex", **arguments)


def test_plain_thresholds_serve_where_rows_are_too_alike_for_a_lottery():
    rows = pd.DataFrame(
        {"sex": list("FFFFMMMM"), "points": [1, 2, 4, 6, 4, 6, 8, 9], "able": [0, 0, 1, 1] * 2}
    ).assign(offer=[1, 0, 0, 0, 1, 1, 1, 0])
    roles = {"protected": "sex", "favorable": 1, "label": "able", "features": ["points", "offer"]}
    audit = Audit(lambda rows: rows.points, rows, output="scores", threshold=5, **roles)
    fixed = audit.mitigate("group-thresholds", train=pd.concat([rows] * 100, ignore_index=True))
    assert fixed.spd().value == 0
    assert not fixed.model.decider.draws_lots


def test_the_post_processing_methods_share_the_models_answers():
    def rows_asked(methods):
        asked = []
        inner = pipeline_audit()

        def model(rows):
            asked.append(len(rows))
            return inner.model.predict_proba(rows)

        roles = {**ROLES, "features": inner.features, "classes": inner.model.classes_}
        audit = Audit(model, HOLDOUT, train=TRAIN, **roles)
        return audit.trial("sex", methods=methods).table, sum(asked)

    alone, few = rows_asked(["reject-option"])
    together, more = rows_asked(["group-thresholds", "equalized-odds", "reject-option"])
    assert more < 1.2 * few
    figures = ["gap", "cds", "accuracy", "auc"]
    assert together.loc["reject-option", figures].equals(alone.loc["reject-option", figures])
