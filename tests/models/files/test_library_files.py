"""The files that each library writes for itself, against that library's own predictions."""

import subprocess
import sys

import joblib
import numpy as np
import pytest

from pytest_fairgate import Audit, FairgateError, load_model
from tests.hiring import FEATURES, applicants, assert_true_spd, audit, pipeline
from tests.models.kinds import (
    NUMBERED,
    as_categories,
    as_numbers,
    fitted,
    lightning_class,
    save_checkpoint,
    torch_call,
    torch_network,
)

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = applicants(600)


@pytest.mark.parametrize("suffix", [".json", ".ubj"])
@pytest.mark.parametrize("saver", [lambda model: model, lambda model: model.get_booster()])
def test_xgboost_keeps_its_categories_and_its_best_iteration(suffix, saver, tmp_path):
    xgboost, inputs = pytest.importorskip("xgboost"), as_categories(ROWS)
    model = xgboost.XGBClassifier(enable_categorical=True, early_stopping_rounds=20, n_jobs=1)
    model.fit(inputs, ROWS.y, eval_set=[(inputs, ROWS.y ^ (ROWS.index % 4 == 0))], verbose=False)
    assert (model.predict(inputs) != model.predict(inputs, iteration_range=(0, 20))).any()
    saver(model).save_model(tmp_path / f"model{suffix}")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    made = audit(tmp_path / f"model{suffix}", tmp_path / "rows.csv")
    assert made.predict(ROWS).tolist() == model.predict(inputs).tolist()


def test_lightgbm_as_git_checks_it_out_on_windows_or_cut_short(tmp_path):
    one, file = fitted("lightgbm_booster"), tmp_path / "model.txt"
    text = one.model.model_to_string()
    file.write_text(text, newline="\r\n")
    assert_true_spd(audit(file, ROWS), one.decide(ROWS), ROWS.sex)
    file.write_text(text[: len(text) // 2])
    with pytest.raises(FairgateError, match="cut short"):
        load_model(file)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("config.json", "not an XGBoost model"),
        ("model.ubj", "not an XGBoost model"),
        ("notes.txt", "not a LightGBM model"),
        ("model.cbm", "Cannot load"),
        ("model.keras", "Cannot load"),
    ],
)
def test_a_file_that_is_something_else(name, cause, tmp_path):
    (tmp_path / name).write_text('{"layers": 3}')
    with pytest.raises(FairgateError, match=cause):
        load_model(tmp_path / name)


def test_a_lightning_checkpoint_has_its_saved_arguments(tmp_path):
    module = lightning_class()(-1.0, offset=2.0).eval()
    module.network = torch_network(1.5)
    save_checkpoint(module, tmp_path / "last.ckpt")
    loaded = load_model(tmp_path / "last.ckpt", architecture=lightning_class())
    assert dict(loaded.hparams) == {"scale": -1.0, "offset": 2.0}
    made = audit(loaded, ROWS, label=None, **NUMBERED)
    assert_true_spd(made, torch_call(module)(as_numbers(ROWS)), ROWS.sex)
    evaluation = made.evaluation
    loaded.hparams.offset = 0.0
    assert made.evaluation is not evaluation


def test_onnx_with_its_weights_in_a_second_file(tmp_path):
    onnx, torch = pytest.importorskip("onnx"), pytest.importorskip("torch")
    network, file = torch_network(1.5), tmp_path / "model.onnx"
    torch.onnx.export(network, (torch.zeros(2, 3),), file, dynamo=False)
    second = {"location": "model.onnx.data", "size_threshold": 0}
    onnx.save(onnx.load(file), file, save_as_external_data=True, **second)
    made = audit(file, ROWS, train=applicants(600, seed=9), **NUMBERED)
    assert_true_spd(made, torch_call(network)(as_numbers(ROWS)), ROWS.sex)
    mitigated = made.mitigate("reject-option").model
    mitigated.save(tmp_path / "fair.pkl")
    (tmp_path / "model.onnx.data").unlink()
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert np.array_equal(loaded.predict(ROWS), mitigated.predict(ROWS))
    with pytest.raises(FairgateError, match=r"model\.onnx\.data"):
        load_model(file)


def test_onnx_inputs_that_the_converter_renamed(tmp_path):
    skl2onnx = pytest.importorskip("skl2onnx")
    inputs = ROWS[FEATURES].rename(columns={"hours": "hours-per-week", "skill": "test score"})
    inputs = inputs.astype({"hours-per-week": "float32", "test score": "float32"})
    model = pipeline().fit(inputs, ROWS.y)
    graph = skl2onnx.to_onnx(model, inputs.astype({"sex": object, "region": object})[:1])
    assert "hours_per_week" in [one.name for one in graph.graph.input]
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    made = audit(tmp_path / "model.onnx", inputs.assign(y=ROWS.y))
    assert_true_spd(made, model.predict(inputs), ROWS.sex)


WITHOUT_LIBRARIES = """
import pathlib, sys
from pytest_fairgate import FairgateError, load_model

class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "catboost", "keras", "lightgbm", "xgboost"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
for file in sorted(pathlib.Path().iterdir()):
    try:
        load_model(file, trusted=True)
    except FairgateError as error:
        print(file.suffix, str(error).split()[-2])
"""


def test_each_file_says_which_extra_it_needs(tmp_path):
    for name in ("torch", "catboost", "keras", "lightgbm_booster", "xgboost"):
        fitted(name).reloaded(tmp_path)
    joblib.dump(torch_network(0), tmp_path / "model.pkl")
    pytest.importorskip("safetensors.torch").save_model(
        torch_network(0), tmp_path / "model.safetensors"
    )
    command = [sys.executable, "-c", WITHOUT_LIBRARIES]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert dict(map(str.split, said.splitlines())) == {
        **dict.fromkeys([".pt", ".pkl", ".safetensors"], "[torch]"),
        ".cbm": "[catboost]",
        ".keras": "[keras]",
        ".txt": "[lightgbm]",
        ".json": "[xgboost]",
    }


def test_a_checkpoint_that_names_its_builder_as_lightnings_cli_does_needs_trust(tmp_path):
    """The key is private to Lightning, which calls the function that it names."""
    module = lightning_class()(1.0)
    module.hparams["_instantiator"] = "tests.models.kinds.absent"
    save_checkpoint(module, tmp_path / "last.ckpt")
    with pytest.raises(FairgateError, match="names a function that builds its model"):
        load_model(tmp_path / "last.ckpt", architecture=lightning_class())
    with pytest.raises(FairgateError, match="absent"):
        load_model(tmp_path / "last.ckpt", architecture=lightning_class(), trusted=True)


@pytest.mark.parametrize("loss", ["Poisson", "Tweedie:variance_power=1.5", "RMSE"])
def test_a_catboost_regressor_keeps_its_scale(loss, tmp_path):
    from catboost import CatBoostRegressor

    rows = applicants(300)
    model = CatBoostRegressor(10, loss_function=loss, verbose=0, allow_writing_files=False)
    model.fit(rows[["skill"]], 50 + 20 * rows.y).save_model(str(tmp_path / "m.cbm"))
    found = Audit(tmp_path / "m.cbm", rows, protected="sex", favorable="higher").predict(rows)
    assert found == pytest.approx(model.predict(rows[["skill"]]))


def test_an_xgboost_classifier_of_raw_logits_keeps_its_cut(tmp_path):
    from xgboost import XGBClassifier

    rows = applicants(300)
    model = XGBClassifier(n_estimators=3, objective="binary:logitraw").fit(rows[["skill"]], rows.y)
    model.save_model(tmp_path / "m.ubj")
    found = Audit(tmp_path / "m.ubj", rows, protected="sex", favorable=1).predict(rows)
    assert found.tolist() == model.predict(rows[["skill"]]).tolist()
