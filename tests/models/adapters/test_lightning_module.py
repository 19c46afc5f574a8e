"""A Lightning module decides as its own `predict_step` does."""

import numpy as np
import pytest

from pytest_fairgate import load_model
from tests.hiring import applicants, assert_refused, assert_true_spd, audit
from tests.models.kinds import NUMBERED, as_numbers, lightning_class, torch_call, torch_network

lightning, torch = pytest.importorskip("lightning"), pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = applicants(600)
INPUTS = torch.tensor(np.asarray(as_numbers(ROWS), dtype="float32"))


def bare(self, batch, batch_idx, dataloader_idx=0):
    return (self(batch) > 1).long()


def paired(self, batch):
    inputs, labels = batch
    return (self(inputs) > 1).long(), labels


def listed(self, batch, batch_idx):
    (inputs,) = batch
    return torch.sigmoid(self(inputs) - 1)


def module_with(step):
    module = type("Stepping", (lightning_class(),), {"predict_step": step})(1.0).eval()
    module.network = torch_network(1.5)
    return module


@pytest.mark.parametrize(
    ("step", "data"),
    [
        (bare, INPUTS),
        (paired, torch.utils.data.TensorDataset(INPUTS, torch.tensor(ROWS.y.to_numpy()))),
        (listed, torch.utils.data.TensorDataset(INPUTS)),
    ],
)
def test_the_decisions_are_the_trainers(step, data, tmp_path):
    module = module_with(step)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    (result,) = trainer.predict(module, torch.utils.data.DataLoader(data, len(ROWS)))
    expected = ((result[0] if step is paired else result) > 0.5).numpy().ravel() * 1
    assert (expected != torch_call(module)(as_numbers(ROWS))).any()
    made = audit(module, ROWS, train=applicants(600, seed=9), **NUMBERED)
    assert made.predict(ROWS).tolist() == expected.tolist()
    assert_true_spd(made, expected, ROWS.sex)


class Deployed(lightning.LightningModule):
    predict_step = bare

    def __init__(self):
        super().__init__()
        self.network = torch_network(1.5)

    def forward(self, inputs):
        return self.network(inputs)


def test_it_is_profiled_mitigated_and_saved(tmp_path):
    made = audit(Deployed(), ROWS, train=applicants(600, seed=9), **NUMBERED)
    assert len(made.profile("sex").attributes) == 3
    mitigated = made.mitigate("group-thresholds").model
    mitigated.save(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert np.array_equal(loaded.predict(ROWS), mitigated.predict(ROWS))


def test_a_step_that_cannot_be_called_is_not_passed_over():
    module = module_with(lambda self, batch: self(batch["inputs"]) > 1)
    assert_refused(audit(module, ROWS, **NUMBERED), "audit a function that calls it")


def test_a_threshold_is_applied_to_forward():
    module = module_with(bare)
    made = audit(module, ROWS, threshold=0.5, **NUMBERED)
    assert_true_spd(made, torch_call(module)(as_numbers(ROWS)), ROWS.sex)


def test_a_compiled_module_keeps_its_step():
    module = Deployed().eval()
    made = audit(torch.compile(module, backend="eager"), ROWS, **NUMBERED)
    assert made.predict(ROWS).tolist() == module.predict_step(INPUTS, 0).ravel().tolist()
    assert made.spd().value > 0.3


@pytest.mark.parametrize(
    "results",
    [
        lambda logits, decisions: {"logits": logits, "verdict": decisions.long()},
        lambda logits, decisions: {"prob": logits.sigmoid(), "preds": decisions.float()},
        lambda logits, decisions: {"logits": logits, "decision": decisions.ravel().tolist()},
        lambda logits, decisions: (logits, decisions),
    ],
)
def test_decisions_beside_scores_are_what_is_judged(results):
    module = module_with(lambda self, batch: results(self(batch), self(batch) > 1))
    expected = (module(INPUTS) > 1).ravel().numpy() * 1
    assert_true_spd(audit(module, ROWS, **NUMBERED), expected, ROWS.sex)


def test_scores_are_not_judged_beside_what_may_be_decisions():
    module = module_with(lambda self, batch: {"logits": self(batch), "ok": 1.0 * (self(batch) > 1)})
    assert_refused(audit(module, ROWS, **NUMBERED), "unclear which holds the decisions")


class Shifting(Deployed):
    predict_step = paired

    def on_after_batch_transfer(self, batch, dataloader_idx):
        inputs, labels = batch
        return [inputs * 0 if self.trainer.training else inputs + 0.2, labels]


@pytest.mark.parametrize(("threshold", "cut"), [(None, 1), (0.5, 0)])
def test_batch_hooks_run_as_they_do_in_prediction(threshold, cut):
    module = Shifting().eval()
    module.inner = Deployed()
    expected = (module(INPUTS + 0.2) > cut).ravel().numpy() * 1
    assert (expected != (module(INPUTS) > cut).ravel().numpy()).any()
    made = audit(module, ROWS, threshold=threshold, **NUMBERED)
    assert made.predict(ROWS).tolist() == expected.tolist()
    assert made.profile("sex").baseline == pytest.approx(made.spd().value)
    with pytest.raises(RuntimeError, match="not attached"):
        module.inner.trainer  # noqa: B018
