import io
import pickle
import warnings
import zipfile
from pathlib import Path

import joblib
import pytest
import skops.io
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn

from pytest_fairgate import FairgateError, load_model
from tests.causal.torch.test_torch_styles import exported
from tests.helpers import audit_of, linear, people

ROWS = people()
Y = (ROWS.x > 0.5) * 1


def architecture():
    return nn.Sequential(nn.Linear(4, 1), nn.ReLU(), nn.Linear(1, 1))


def network():
    return nn.Sequential(linear([[0, 1, 0, 0]]), nn.ReLU(), linear([[1]], [-0.5]))


def quietly(save):
    def saving(path):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            save(path)

    return saving


def estimator():
    return LogisticRegression(C=1e6).fit(ROWS, Y)


WEIGHTS = {"architecture": architecture}
SAFE = {
    "weights.pt": (lambda path: torch.save(network().state_dict(), path), WEIGHTS),
    "checkpoint.pth": (
        lambda path: torch.save({"epoch": 3, "state_dict": network().state_dict()}, path),
        WEIGHTS,
    ),
    "weights.safetensors": (lambda path: save_file(network().state_dict(), path), WEIGHTS),
    "script.pt": (quietly(lambda path: torch.jit.script(network()).save(path)), {}),
    "program.pt2": (quietly(lambda path: torch.export.save(exported(network()), path)), {}),
    "model.skops": (lambda path: skops.io.dump(estimator(), path), {}),
}
RUNS_CODE = {
    "whole.pt": lambda path: torch.save(network(), path),
    "model.pkl": lambda path: path.write_bytes(pickle.dumps(estimator())),
    "model.joblib": lambda path: joblib.dump(estimator(), path, compress=3),
    "custom.skops": lambda path: skops.io.dump(
        make_pipeline(FunctionTransformer(same), estimator()), path
    ),
}


def same(rows):
    return rows


@pytest.mark.parametrize("name", SAFE)
def test_formats_that_need_no_trust(tmp_path, name):
    save, options = SAFE[name]
    save(tmp_path / name)
    audit = audit_of(load_model(tmp_path / name, **options), ROWS)
    assert audit.predict(ROWS).tolist() == Y.tolist()
    assert len(audit.profile(steps=2).neurons) == (name != "model.skops")


@pytest.mark.parametrize("name", RUNS_CODE)
def test_formats_that_need_trust(tmp_path, name):
    RUNS_CODE[name](tmp_path / name)
    with pytest.raises(FairgateError, match="trusted = true"):
        audit_of(tmp_path / name, ROWS)
    assert (
        audit_of(load_model(tmp_path / name, trusted=True), ROWS).predict(ROWS).tolist()
        == Y.tolist()
    )


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("name", ["m.pt", "m.pkl", "m.safetensors", "m.onnx", "m.skops", "m.pt2"])
def test_a_pickle_under_any_name_is_never_run(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(Touches(tmp_path / "ran"), protocol=2))
    with pytest.raises(FairgateError):
        load_model(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "member", ["sample_inputs/model.pt", "weights_config.json", "models/model.json"]
)
def test_an_exported_program_with_code_inside_needs_trust(tmp_path, member):
    SAFE["program.pt2"][0](tmp_path / "clean.pt2")
    pickled = io.BytesIO()
    torch.save(Touches(tmp_path / "ran"), pickled)
    with (
        zipfile.ZipFile(tmp_path / "clean.pt2") as clean,
        zipfile.ZipFile(tmp_path / "m.pt2", "w") as altered,
    ):
        for name in clean.namelist():
            content = clean.read(name)
            if name.endswith(member):
                content = content.replace(b'"use_pickle": false', b'"use_pickle": true')
                content = (
                    content.replace(b"Symbol(", b"print(")
                    if "json" in member
                    else pickled.getvalue()
                )
            altered.writestr(name, content)
    with pytest.raises(FairgateError, match="trusted = true"):
        load_model(tmp_path / "m.pt2")
    assert not (tmp_path / "ran").exists()


def test_a_program_exported_for_a_fixed_number_of_rows(tmp_path):
    quietly(
        lambda path: torch.export.save(
            torch.export.export(nn.Sequential(network(), nn.Flatten(0)), (torch.zeros(3, 4),)), path
        )
    )(tmp_path / "m.pt2")
    assert audit_of(tmp_path / "m.pt2", ROWS).predict(ROWS).tolist() == Y.tolist()


@pytest.mark.parametrize(
    "stored",
    [
        lambda weights: weights,
        lambda weights: {"decay": 0.99, "shadow": weights},
        lambda weights: {f"module.{name}": one for name, one in weights.items()},
    ],
)
def test_a_checkpoint_with_two_sets_of_weights_is_refused(tmp_path, stored):
    last = network().state_dict()
    torch.save({"model_state_dict": last, "best": stored(last), "epoch": 3}, tmp_path / "m.pt")
    assert isinstance(load_model(tmp_path / "m.pt", architecture=architecture), nn.Module)
    average = {name: one / 2 for name, one in last.items()}
    torch.save({"model_state_dict": last, "ema": stored(average)}, tmp_path / "m.pt")
    with pytest.raises(FairgateError, match="different weights under 'model_state_dict', 'ema'"):
        load_model(tmp_path / "m.pt", architecture=architecture)


def test_weights_need_the_right_architecture(tmp_path):
    torch.save(network().state_dict(), tmp_path / "m.pt")
    with pytest.raises(FairgateError, match="architecture = "):
        load_model(tmp_path / "m.pt")
    with pytest.raises(FairgateError, match="Missing key"):
        load_model(tmp_path / "m.pt", architecture=lambda: architecture().append(nn.Linear(1, 1)))


@pytest.mark.parametrize(
    ("name", "keys", "status"),
    [
        ("weights.safetensors", f'architecture = "{__name__}:architecture"', 0),
        ("model.joblib", "trusted = true", 0),
        ("model.joblib", "", 1),
    ],
)
def test_model_files_in_configuration(project, name, keys, status):
    (RUNS_CODE.get(name) or SAFE[name][0])(project.path / name)
    ROWS.assign(y=Y).to_parquet("rows.parquet")
    keys += (
        f'\nmodel = "{name}"\ndata = "rows.parquet"\nlabel = "y"\nprotected = "g"\nfavorable = 1'
    )
    project.configure("min_accuracy = 1", keys)
    result = project.run()
    assert result.ret == status
    assert ("trusted = true" in result.stdout.str()) == bool(status)
