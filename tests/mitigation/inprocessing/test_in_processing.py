"""The methods that change what the model learns."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.neural_network import MLPClassifier
from torch import nn

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.mitigation.inprocessing.prejudice_remover import prejudice_index
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.training.trainer import Trainer
from tests.mitigation import loans
from tests.mitigation.loans import HOLDOUT, TRAIN, network_audit, pipeline_audit, problem_of

PENALISED = ["adversarial-debiasing", "prejudice-remover"]


@pytest.mark.parametrize("method", [*PENALISED, "exponentiated-gradient"])
def test_the_decision_no_longer_tells_the_group(method):
    before, after = network_audit(), loans.network_trial().candidates[method]
    told = [mutual_info_score(HOLDOUT["sex"], one.predict(HOLDOUT)) for one in (before, after)]
    assert told[1] < told[0] / 30
    assert after.accuracy() > 0.78
    assert after.model.needs_protected == []


@pytest.mark.parametrize("method", [*PENALISED, "exponentiated-gradient"])
def test_intersections_and_error_rates(method):
    audit = network_audit()
    assert audit.mitigate(method).gds().value < audit.gds().value / 3
    odds = audit.mitigate(method, "sex", metric="equalized_odds").equalized_odds("sex")
    assert odds.value < audit.equalized_odds("sex").value / 2


def test_the_prejudice_index_is_mutual_information():
    random = np.random.default_rng(0)
    groups = random.integers(0, 3, 500)
    decisions = random.random(500) < 0.2 + 0.2 * groups
    ours = prejudice_index(
        torch.tensor(decisions).double(), torch.tensor(groups), torch.ones(500).double(), (1, 3)
    )
    assert ours.item() == pytest.approx(mutual_info_score(groups, decisions), abs=1e-6)


def test_the_reduction_is_as_good_as_fairlearns_own_run():
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    granted = [rows["loan"] == "granted" for rows in (TRAIN, HOLDOUT)]
    with isolated(0):
        theirs = ExponentiatedGradient(LogisticRegression(), DemographicParity())
        theirs.fit(loans.encode(TRAIN), granted[0], sensitive_features=TRAIN["sex"])
        decisions = theirs.predict(loans.encode(HOLDOUT), random_state=0)
    ours = pipeline_audit().mitigate("exponentiated-gradient", "sex")
    assert ours.spd("sex") < 0.05
    assert ours.accuracy().value == pytest.approx((decisions == granted[1]).mean(), abs=0.015)


def test_the_reduction_gives_fit_the_new_labels():
    relabelled = []

    def fit(model, rows, weights, seed):
        relabelled.append((rows["loan"] != TRAIN["loan"]).any())
        columns = rows[loans.FEATURES]
        return model.fit(columns, rows["loan"], logisticregression__sample_weight=weights)

    assert pipeline_audit(fit=fit).mitigate("exponentiated-gradient", "sex").spd("sex") < 0.05
    assert any(relabelled)


@pytest.mark.parametrize("favorable", loans.CLASSES)
@pytest.mark.parametrize("build", [network_audit, pipeline_audit])
def test_meta_fair_narrows_the_gap_and_decides_as_aif360(build, favorable):
    audit = build(favorable=favorable)
    mitigated = audit.mitigate("meta-fair", "sex")
    assert mitigated.spd("sex").value < audit.spd("sex").value * 0.7
    assert mitigated.accuracy() > 0.65
    from aif360.algorithms.inprocessing.celisMeta import StatisticalRate

    decider = mitigated.model.decider
    shift, features = decider.shift, decider.summary(HOLDOUT)
    with np.errstate(invalid="ignore"):
        theirs = StatisticalRate().getValueForX(
            shift.gaussian, 0, 0, shift.multipliers, shift.second_share, features
        )
    known = ~np.isnan(theirs)
    assert known.mean() > 0.99
    assert ((mitigated.predict(HOLDOUT) == favorable) == (theirs > 0))[known].all()


def test_methods_say_why_they_do_not_apply():
    with pytest.raises(FairgateError, match="two groups, and there are 3"):
        network_audit().mitigate("meta-fair", "region")
    with pytest.raises(FairgateError, match="not a torch module or an MLPClassifier"):
        pipeline_audit().mitigate("prejudice-remover")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_scikit_learn_network_is_trained_through_its_torch_twin():
    mlp = MLPClassifier((8,), learning_rate_init=0.03, max_iter=10, random_state=0)
    mitigated = pipeline_audit(mlp).mitigate("prejudice-remover", "sex")
    assert mitigated.spd("sex") < 0.06
    assert len(mitigated.profile("sex", steps=2).neurons) == 8


def test_a_frozen_network_with_a_sigmoid_and_a_threshold():
    model = nn.Sequential(*loans.network(outputs=1), nn.Sigmoid()).requires_grad_(False)
    mitigated = network_audit(model, threshold=0.7).mitigate("prejudice-remover", "sex")
    assert mitigated.spd("sex") < 0.05
    granted = mitigated.predict(HOLDOUT) == "granted"
    assert (granted == (mitigated.model.predict_proba(HOLDOUT)[:, 1] >= 0.7)).all()
    assert (
        mitigated.classifier.network.predict(mitigated.dataset.table) == "granted"
    ).tolist() == (granted.tolist())
    assert len(mitigated.profile("sex", steps=2).neurons) == 12
    assert not any(weight.requires_grad for weight in model.parameters())


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.network, self.dropout = loans.network(), nn.Dropout(0.5)

    def forward(self, flags, numbers):
        return {"logits": self.dropout(self.network(torch.cat([flags.float(), numbers], dim=1)))}


def test_a_network_of_several_inputs():
    audit = network_audit(TwoInputs(), transform=lambda r: tuple(np.hsplit(loans.encode(r), 2)))
    assert audit.mitigate("adversarial-debiasing", "sex").spd("sex") < 0.06


def test_a_penalty_sees_the_last_hidden_layer_and_can_train_it():
    trainer = Trainer(problem_of(network_audit()))
    before = trainer.forward(trainer.inputs, len(TRAIN))[1]
    assert before.equal(trainer.module[:2](trainer.inputs))
    trainer.train(50, lambda batch: 100 * batch.hidden.mean())
    assert trainer.forward(trainer.inputs, len(TRAIN))[1].mean() < before.mean() * 0.9


def test_a_network_that_returns_decisions_has_no_gradient():
    class Deciding(TwoInputs):
        def forward(self, inputs):
            return self.network(inputs).argmax(dim=1)

    audit = Audit(Deciding(), HOLDOUT, **loans.ROLES, classes=loans.CLASSES, transform=loans.encode)
    with pytest.raises(FairgateError, match="no gradient"):
        audit.mitigate("reweighing", train=TRAIN)
