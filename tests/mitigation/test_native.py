"""A fix is a model of the user's own kind, in a file that opens without this package."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pytest_fairgate import Audit, FairgateError, load_model
from tests.hiring import true_spd
from tests.mitigation import loans
from tests.mitigation.loans import FEATURES, HOLDOUT, ROLES, TRAIN, network_audit, pipeline_audit

pytestmark = pytest.mark.filterwarnings("ignore")
INPUTS, LABELS = loans.encode(TRAIN), (TRAIN["loan"] == "granted").to_numpy(dtype=int)
WORDS = {"sex": "category", "region": "category"}


def xgboost_stopped_early():
    model = pytest.importorskip("xgboost").XGBClassifier(max_depth=3, early_stopping_rounds=3)
    held = [(INPUTS[2000:], LABELS[2000:])]
    return model.fit(INPUTS[:2000], LABELS[:2000], eval_set=held, verbose=False)


def xgboost_from_a_file():
    xgboost = pytest.importorskip("xgboost")
    trained = xgboost.XGBClassifier(n_estimators=60, max_depth=2, learning_rate=0.1).fit(
        INPUTS, LABELS
    )
    return xgboost.Booster(model_file=trained.get_booster().save_raw())


def lightgbm_booster():
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"objective": "binary", "num_leaves": 6, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(INPUTS, LABELS), 40)


def keras_with_dropout():
    keras = pytest.importorskip("keras")
    keras.utils.set_random_seed(0)
    dense, dropout = keras.layers.Dense, keras.layers.Dropout
    model = keras.Sequential(
        [keras.Input((6,)), dense(8, "relu"), dropout(0.1), dense(1, "sigmoid")]
    )
    model.compile(keras.optimizers.Adam(0.03), "binary_crossentropy")
    model.fit(INPUTS, LABELS, epochs=4, batch_size=256, verbose=0)
    return model


KINDS = {
    "xgboost": (xgboost_stopped_early, ".json"),
    "xgboost's file": (xgboost_from_a_file, ".ubj"),
    "lightgbm": (lightgbm_booster, ".txt"),
    "boosting": (
        lambda: HistGradientBoostingClassifier(max_iter=20).fit(INPUTS, LABELS),
        ".joblib",
    ),
    "perceptron": (
        lambda: MLPClassifier(8, learning_rate_init=0.05, max_iter=8, random_state=0).fit(
            INPUTS, LABELS
        ),
        ".skops",
    ),
    "float16": (lambda: loans.network().half(), ".joblib"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_model_file_changes(kind, tmp_path):
    build, suffix = KINDS[kind]
    if suffix == ".skops":
        pytest.importorskip("skops")
    model, options = build(), {"features": FEATURES}
    fixed = network_audit(model, **options).mitigate("constrained-training", "sex", limit=0.2)
    assert type(fixed.model.native) is type(model)
    fixed.model.save(tmp_path / f"fair{suffix}")
    again = network_audit(load_model(tmp_path / f"fair{suffix}", trusted=True), **options)
    assert (again.predict(HOLDOUT) == fixed.predict(HOLDOUT)).all()
    assert 0.08 < again.spd("sex").value <= 0.2
    assert again.cds("sex") == 0
    # The labels depend on sex, and doing without it costs the network 6 to 7.6 points, by seed.
    assert again.accuracy() >= network_audit(model).accuracy().value - 0.08


def test_xgboosts_file_is_refused_where_it_would_forget_what_is_missing(tmp_path):
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=10, missing=-999)
    fixed = network_audit(model.fit(INPUTS, LABELS)).mitigate("reweighing", "sex")
    with pytest.raises(FairgateError, match=r"cannot be saved as fair\.json.*joblib"):
        fixed.model.save(tmp_path / "fair.json")


def test_the_fix_of_a_search_is_the_estimator_that_it_chose():
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2).fit(INPUTS, LABELS)
    fixed = network_audit(search).mitigate("reweighing", "sex")
    assert type(fixed.model.native) is LogisticRegression


def test_keras_with_dropout_is_retrained(tmp_path):
    audit = network_audit(keras_with_dropout())
    fixed = audit.mitigate("reweighing", "sex")
    fixed.model.save(tmp_path / "fair.keras")
    again = network_audit(load_model(tmp_path / "fair.keras"))
    assert again.spd("sex").value == fixed.spd("sex").value < audit.spd("sex").value - 0.1


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_catboost_with_categories_is_retrained(in_pipeline):
    options = {"cat_features": list(WORDS), "verbose": 0, "allow_writing_files": False}
    model = pytest.importorskip("catboost").CatBoostClassifier(20, **options)
    model = make_pipeline(FunctionTransformer(), model) if in_pipeline else model
    audit = Audit(model.fit(TRAIN[FEATURES], TRAIN["loan"]), HOLDOUT, train=TRAIN, **ROLES)
    assert audit.mitigate("reweighing", "sex").spd("sex") < audit.spd("sex").value - 0.1


def test_saved_files_decide_alike_where_this_package_cannot_be_imported(tmp_path):
    network = network_audit().mitigate("neuron-repair", "sex", limit=0.2)
    pipeline = pipeline_audit().mitigate("constrained-training", "sex", limit=0.2)
    network.model.save(tmp_path / "network.pt")
    pipeline.model.save(tmp_path / "pipeline.joblib")
    HOLDOUT.to_pickle(tmp_path / "rows.pkl")
    np.save(tmp_path / "inputs.npy", loans.encode(HOLDOUT))
    script = """if True:
        import sys; sys.modules["pytest_fairgate"] = sys.modules["pytest"] = None
        import joblib, numpy, pandas, torch
        net = torch.nn.Sequential(torch.nn.Linear(6, 12), torch.nn.ReLU(), torch.nn.Linear(12, 2))
        net.load_state_dict(torch.load("network.pt"))
        print(*net(torch.tensor(numpy.load("inputs.npy"))).argmax(dim=1).tolist())
        said = joblib.load("pipeline.joblib").predict(pandas.read_pickle("rows.pkl"))
        print(*(said == "granted") * 1)
    """
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    for line, fixed in zip(lines.splitlines(), (network, pipeline), strict=True):
        assert list(map(int, line.split())) == (fixed.predict(HOLDOUT) == "granted").tolist()


def test_safetensors(tmp_path):
    pytest.importorskip("safetensors")
    fixed = network_audit().mitigate("drop-features", "sex", limit=0.3)
    fixed.model.save(tmp_path / "fair.safetensors")
    loaded = load_model(tmp_path / "fair.safetensors", architecture=loans.network)
    assert (network_audit(loaded).predict(HOLDOUT) == fixed.predict(HOLDOUT)).all()


def test_a_format_that_does_not_suit_is_refused_and_nothing_is_written(tmp_path):
    audit = pipeline_audit()
    with pytest.raises(FairgateError, match=r"End the name in one of '\.joblib'"):
        audit.mitigate("reweighing", "sex").model.save(tmp_path / "fair.json")
    cuts = audit.mitigate("group-thresholds", "sex").model
    assert cuts.native is None
    with pytest.raises(FairgateError, match=r"Name it fair\.pkl"):
        cuts.save(tmp_path / "fair.joblib")
    assert not list(tmp_path.iterdir())


def test_neuron_repair_changes_only_the_weights_of_a_tenth_of_the_neurons():
    audit = network_audit()
    fixed = audit.mitigate("neuron-repair", "sex", limit=0.25)
    old, new = audit.model.state_dict(), fixed.model.native.state_dict()
    changed = {name: old[name] != new[name] for name in old}
    touched = changed["0.weight"].any(dim=1) | changed["0.bias"] | changed["2.weight"].any(dim=0)
    assert (touched.sum(), changed["2.bias"].any()) == (1, torch.tensor(False))
    assert fixed.spd("sex") <= 0.25 < 0.35 < audit.spd("sex")


def test_drop_features_drops_the_proxy_that_the_profile_finds():
    def with_proxy(rows):
        return rows.assign(age=np.where((rows.sex == "M") ^ (rows.index % 10 == 0), 60, 20))

    train, rows = with_proxy(TRAIN), with_proxy(HOLDOUT)
    features = ["age", "income", "savings"]
    model = LogisticRegression(max_iter=500).fit(train[features], train["loan"])
    fixed = Audit(model, rows, train=train, **ROLES).mitigate("drop-features", "sex", limit=0.26)
    assert (fixed.model.native.coef_[0] == 0).tolist() == [True, False, False]
    assert true_spd(fixed.predict(rows) == "granted", rows.sex) <= 0.26


def test_weights_reach_a_pipeline_inside_a_calibrator():
    model = CalibratedClassifierCV(loans.pipeline(), cv=2).fit(TRAIN[FEATURES], TRAIN["loan"])
    gaps = [
        one.mitigate("reweighing", "sex").spd("sex").value
        for one in (Audit(model, HOLDOUT, train=TRAIN, **ROLES), pipeline_audit())
    ]
    assert gaps[0] == pytest.approx(gaps[1], abs=0.03)


def test_a_frozen_estimator_is_said_not_to_learn():
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator(loans.pipeline())
    model = CalibratedClassifierCV(frozen).fit(TRAIN[FEATURES], TRAIN["loan"])
    with pytest.raises(FairgateError, match="FrozenEstimator never learns"):
        Audit(model, HOLDOUT, train=TRAIN, **ROLES).mitigate("reweighing", "sex")
