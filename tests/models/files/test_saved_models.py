"""Saved mitigated models keep opening: after an upgrade, and wherever our code has moved."""

import io
import json
import os
import pickle
import pickletools
import re
import shutil
import subprocess
import sys
import types
from importlib import import_module
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest

import pytest_fairgate
from pytest_fairgate import Audit, FairgateError, load_model
from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.conforming import Arranged, Conforming, Typed
from pytest_fairgate.models.files import format_1, pickling
from pytest_fairgate.models.files.stable_names import PLACES, is_ours, name_of, named
from pytest_fairgate.models.mitigated import Decider
from tests.mitigation.loans import HOLDOUT, network_audit, network_trial

STORED = Path(__file__).parents[2] / "stored"
PACKAGE = Path(pytest_fairgate.__file__).parent
ANSWERS = {
    f"{index.parent.name}/{name}": answer
    for index in sorted(STORED.glob("models-*/answers.json"))
    for name, answer in json.loads(index.read_text()).items()
}
LATEST = [name for name in ANSWERS if name.startswith(f"models-{pickling.FORMAT_VERSION}/")]
ROWS = pd.read_csv(STORED / "models-1/rows.csv")
SMALL = STORED / "models-2/scorecard.reweighing.pkl"

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")


@pytest.fixture(autouse=True)
def lending(monkeypatch):
    """The user's module that the stored files name."""
    monkeypatch.syspath_prepend(STORED)
    yield import_module("lending")
    del sys.modules["lending"]


def stored(name):
    if "/onnx" in name:
        pytest.importorskip("onnx")
        pytest.importorskip("onnxruntime")
    loaded = load_model(STORED / name, trusted=True)
    return loaded[-1] if "/wrapped" in name else loaded


def assert_answers(model, answer):
    assert model.method == answer["method"]
    assert model.classes_.tolist() == answer["classes"]
    assert model.feature_names_in_.tolist() == answer["features"]
    assert model.needs_protected == answer["needs_protected"]
    assert model.predict(ROWS).tolist() == answer["decisions"]
    assert model.gives_probabilities == (answer["probabilities"] is not None)
    if model.gives_probabilities:  # float32 sums differ a little between processors
        np.testing.assert_allclose(model.predict_proba(ROWS), answer["probabilities"], atol=1e-5)


def shapes(model):
    """The attributes that are pickled for each object of ours in `model`."""
    found = set()

    class Recorder(pickling._Pickler):
        def reducer_override(self, value):
            if is_ours(type(value).__module__) and name_of(type(value)):
                _, arguments, state, *_ = *value.__reduce_ex__(5), {}
                own = set(state or ())
                if "_modules" in own:  # the rest is torch's business
                    own = own - set(vars(sys.modules["torch"].nn.Module())) | set(state["_modules"])
                found.add((name_of(type(value)), len(arguments), tuple(sorted(own))))
            return super().reducer_override(value)

    Recorder(io.BytesIO()).dump(model)
    return found


def texts(content):
    """Every string in a pickle, and in the pickles inside it."""
    for _, argument, _ in pickletools.genops(content):
        if isinstance(argument, str):
            yield argument
        elif isinstance(argument, bytes) and argument.startswith(b"\x80\x05"):
            yield from texts(argument)


def assert_portable(file):
    found = set(texts(file.read_bytes()))
    assert "mitigated-model" in found
    assert {one for one in found if "fairgate" in one} == {"pytest_fairgate:restore_model"}
    assert not [one for one in found if re.match(r"scipy.*\._|CodeType", one)]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_model_gives_its_answers_and_is_saved_again(name, tmp_path):
    model = stored(name)
    assert_answers(model, ANSWERS[name])
    model.save(tmp_path / "again.pkl")
    assert_portable(tmp_path / "again.pkl")
    assert_answers(load_model(tmp_path / "again.pkl", trusted=True), ANSWERS[name])


@pytest.mark.parametrize(
    ("name", "method", "has_neurons"),
    [
        ("torch.cfa", "prejudice-remover", True),
        ("torch-repaired.prejudice-remover", "prejudice-remover", True),
        ("scorecard.meta-fair", "group-thresholds", False),
        ("function.reject-option", "equalized-odds", False),
    ],
)
def test_a_released_model_is_audited_profiled_and_mitigated(name, method, has_neurons, lending):
    model, rows = stored(f"models-1/{name}.pkl"), lending.applicants(300, seed=1)
    audit = Audit(model, rows, protected="sex", favorable="yes", label="repaid")
    rates = pd.Series(model.predict(rows) == "yes").groupby(rows["sex"]).mean()
    assert audit.spd("sex").value == pytest.approx(rates.max() - rates.min())
    assert bool(len(audit.profile("sex", steps=2).neurons)) == has_neurons
    again = audit.mitigate(method, train=lending.training()).model
    assert (pickle.loads(pickling.pickled(again)).predict(rows) == again.predict(rows)).all()


@pytest.mark.parametrize(
    "name", ["function.reject-option", "scores.group-thresholds", "torch-repaired.reject-option"]
)
def test_the_releases_bytecode_is_never_built(name, monkeypatch):
    file = f"models-1/{name}.pkl"
    assert "CodeType" in texts((STORED / file).read_bytes())
    monkeypatch.setattr(format_1, "CodeType", None)
    assert_answers(stored(file), ANSWERS[file])


def test_the_migration_keeps_a_users_own_lambda_and_leaves_joblib_as_it_was(tmp_path):
    usual, released = joblib.numpy_pickle.NumpyUnpickler, STORED / "models-1/wrapped.pickle"
    both = released.read_bytes()[:-1] + cloudpickle.dumps(lambda x: x + 1, 2)[:-1]
    (tmp_path / "both.pkl").write_bytes(both + pickle.TUPLE2 + pickle.STOP)
    (_, model), function = load_model(tmp_path / "both.pkl", trusted=True)
    assert (model.method, function(1)) == ("disparate-impact-remover", 2)
    assert joblib.numpy_pickle.NumpyUnpickler is usual


@pytest.mark.parametrize("method", METHODS)
def test_no_method_saves_where_our_code_lives(method, tmp_path):
    network_trial().candidates[method].model.save(tmp_path / "fair.pkl")
    assert_portable(tmp_path / "fair.pkl")


def test_a_saved_model_opens_after_its_modules_have_moved(tmp_path):
    moves = {"mitigation.deciders.cuts": "mitigation.lots", "models.classifier": "models.deployed"}
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=lambda *_: ["__pycache__"])
    for old, new in moves.items():
        (copy / f"{old.replace('.', '/')}.py").rename(copy / f"{new.replace('.', '/')}.py")
        for file in copy.rglob("*.py"):
            file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    name = "models-1/function.reject-option.pkl"
    stored(name).save(tmp_path / "fair.pkl")
    script = f"""
from pytest_fairgate import load_model
for file in ("fair.pkl", {str(STORED / name)!r}):
    model = load_model(file, trusted=True)
    print(type(model.decider).__module__, *model.predict({str(STORED / "models-1/rows.csv")!r}))
"""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, STORED]))}
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    line = " ".join(["pytest_fairgate.mitigation.lots", *ANSWERS[name]["decisions"]])
    assert printed.splitlines() == [line, line]


def test_every_decider_adapter_and_transform_has_a_stable_name():
    for file in [*PACKAGE.glob("mitigation/**/*.py"), *PACKAGE.glob("models/**/*.py")]:
        parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
        import_module(".".join(parts).removesuffix(".__init__"))
    kinds = [Decider, Adapter, Conforming]
    for kind in kinds:
        kinds += [one for one in kind.__subclasses__() if is_ours(one.__module__)]
    assert [one for one in kinds[3:] if not name_of(one)] == [], "Add them to stable_names.py."
    assert [name_of(named(name)) for name in PLACES] == list(PLACES)


def test_a_class_without_a_stable_name_is_never_saved(tmp_path):
    model = load_model(SMALL, trusted=True)
    model.decider = type("Novel", (), {"__module__": "pytest_fairgate.mitigation.novel"})()
    with pytest.raises(FairgateError, match="Novel has no stable name"):
        model.save(tmp_path / "fair.pkl")


def test_pickled_attributes_change_only_with_the_format_version():
    """A loaded sample has the attributes that it was saved with; a new model has today's."""
    samples = set().union(*(shapes(stored(name)) for name in LATEST if "/onnx" not in name))
    repaired = network_audit(threshold=0.4).mitigate("disparate-impact-remover", "sex")
    steps = [named("respelt")({}), Arranged({}), Typed({}, [])]
    recorded = Audit.from_predictions(
        ROWS, prediction="decision", protected="sex", favorable="yes", label="repaid"
    )
    today = shapes(
        [
            *(one.model for one in network_trial().candidates.values()),
            repaired.mitigate("prejudice-remover", "sex").model,
            recorded.mitigate(
                "group-thresholds", train=ROWS.iloc[2:].assign(age=lambda x: x.age + 0.5)
            ).model,
            *steps,
        ]
    )
    migrated = shapes([stored(name) for name in ANSWERS if "/onnx" not in name])
    advice = "Raise FORMAT_VERSION and migrate; for a new class, add a sample in stored/write.py."
    assert today | migrated <= samples, advice
    classes = {name for name in PLACES if isinstance(named(name), type)}
    stateful = {name for name in classes if not issubclass(named(name), Adapter | Exception)}
    assert stateful <= {name for name, *_ in today}, "Build a model that holds them, above."


def test_the_steps_that_an_audit_adds_are_saved(lending, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    train = lending.training()
    inputs = train[lending.FEATURES].astype({"sex": "category"})
    model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(inputs, train["repaid"])
    roles = {"protected": "sex", "favorable": "yes", "label": "repaid"}
    audit = Audit(model, lending.applicants(300, seed=1), features=lending.FEATURES[::-1], **roles)
    mitigated = audit.mitigate("group-thresholds", train=train).model
    mitigated.save(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert {"arranged", "typed"} <= {name for name, *_ in shapes(loaded)}
    assert (loaded.predict_proba(train) == mitigated.predict_proba(train)).all()


def test_a_function_that_calls_a_mitigated_model_is_saved(tmp_path):
    scores = network_trial().candidates["reweighing"].model.predict_proba
    assert isinstance(scores, types.MethodType)
    model = network_audit(scores, transform=None).mitigate("reject-option", "sex").model
    model.save(tmp_path / "fair.pkl")
    assert_portable(tmp_path / "fair.pkl")
    loaded = load_model(tmp_path / "fair.pkl", trusted=True)
    assert (loaded.predict(HOLDOUT) == model.predict(HOLDOUT)).all()


@pytest.mark.parametrize("load", [joblib.load, lambda file: pickle.loads(file.read_bytes())])
def test_any_reader_of_pickles_opens_a_saved_model(load):
    assert_answers(load(SMALL), ANSWERS[f"models-2/{SMALL.name}"])


def test_a_newer_format_or_class_asks_for_an_upgrade(monkeypatch, tmp_path):
    newer = pickling._public_call("pytest_fairgate:restore_model", 3, "anything")
    (tmp_path / "fair.pkl").write_bytes(pickle.dumps(newer))
    with pytest.raises(FairgateError, match=r"fair.pkl: .* format 3, .* up to 2. Upgrade pytest-"):
        load_model(tmp_path / "fair.pkl", trusted=True)
    monkeypatch.delitem(PLACES, "retrained")
    with pytest.raises(FairgateError, match=r"holds a 'retrained', .* Upgrade pytest-fairgate"):
        load_model(SMALL, trusted=True)


@pytest.mark.parametrize("file", [SMALL, STORED / "models-1" / SMALL.name])
def test_a_file_that_is_cut_short_says_so(file, tmp_path):
    content = file.read_bytes()
    for size in [*range(16), *range(16, len(content), 41), len(content) - 1]:
        (tmp_path / "fair.pkl").write_bytes(content[:size])
        with pytest.raises(FairgateError, match=r"fair.pkl: It is damaged or cut short"):
            load_model(tmp_path / "fair.pkl", trusted=True)


def test_a_changed_byte_is_noticed(tmp_path):
    content = SMALL.read_bytes()
    for at in range(120, len(content) - 10, 37):
        changed = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        (tmp_path / "fair.pkl").write_bytes(changed)
        with pytest.raises(FairgateError, match="It is damaged"):
            load_model(tmp_path / "fair.pkl", trusted=True)


def test_a_failed_save_leaves_the_old_file_whole(monkeypatch, tmp_path):
    def full(_):
        raise OSError("No space left on device")

    file = Path(shutil.copy(SMALL, tmp_path))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FairgateError, match="No space left"):
        stored("models-2/scorecard.meta-fair.pkl").save(file)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], SMALL.read_bytes())
