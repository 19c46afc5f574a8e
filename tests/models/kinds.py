"""One small model of each supported kind, fitted on the hiring rows, with its library's answers."""

import atexit
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pytest_fairgate import load_model
from tests.hiring import FEATURES, TEXT, applicants, encoder, pipeline

REGIONS = ["east", "north", "south", "west"]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "male", "female", "weak", "able", "strong"]
KINDS = {}


@dataclass
class Fitted:
    model: object
    decide: Callable  # from clean rows to the library's own decisions, or their chances
    options: dict = field(default_factory=dict)
    call: Callable | None = None  # from the model to a function of its input, as a user writes it
    through_file: Callable | None = None  # from a folder to the model, saved and loaded
    draws: bool = False

    def reloaded(self, folder):
        if self.through_file:
            return self.through_file(folder)
        (folder / "model.pkl").write_bytes(cloudpickle.dumps(self.model))
        return load_model(folder / "model.pkl", trusted=True)


def kind(build):
    KINDS[build.__name__] = build
    return build


@cache
def fitted(name, bias=1.5):
    """Shared between tests, so never to be changed."""
    with warnings.catch_warnings(action="ignore"):
        return KINDS[name](applicants(1000, seed=1, bias=bias), bias)


atexit.register(fitted.cache_clear)  # a booster must be freed before its library is


def saved(name, save, **options):
    def through_file(folder):
        save(str(folder / name))
        return load_model(folder / name, **options)

    return through_file


def as_numbers(rows):
    male = (rows["sex"] == "Male").astype(float)
    hours = rows["hours"].astype(float) / 40
    return pd.DataFrame({"skill": rows["skill"], "hours": hours, "male": male}).astype("float32")


def as_categories(rows):
    types = {"sex": pd.CategoricalDtype(["Female", "Male"]), "region": pd.CategoricalDtype(REGIONS)}
    return rows[FEATURES].astype(types)


def as_text(rows):
    level = pd.cut(rows["skill"], [-9, -0.5, 0.5, 9], labels=["weak", "able", "strong"])
    return level.astype(str) + " " + rows["sex"].astype(str)


NUMBERED = {"transform": as_numbers, "features": FEATURES}


@dataclass
class Cut:
    bias: float

    def __call__(self, rows):
        return (rows["skill"] + self.bias * np.where(rows["sex"] == "Male", 0.5, -0.5) > 0).astype(
            int
        )


def estimator(model, select=lambda rows: rows[FEATURES], **more):
    return Fitted(
        model, lambda rows: model.predict(select(rows)), call=lambda one: one.predict, **more
    )


@kind
def function(rows, bias):
    return Fitted(Cut(bias), Cut(bias), {"features": FEATURES}, call=lambda one: one)


@kind
def scikit_learn(rows, bias):
    return estimator(pipeline().fit(rows[FEATURES], rows.y))


def lightgbm_model(rows):
    library = pytest.importorskip("lightgbm")
    model = library.LGBMClassifier(n_estimators=15, num_leaves=4, verbose=-1, n_jobs=1)
    return model.fit(as_categories(rows), rows.y)


@kind
def lightgbm(rows, bias):
    return estimator(lightgbm_model(rows), as_categories)


@kind
def lightgbm_booster(rows, bias):
    booster = lightgbm_model(rows).booster_
    return Fitted(
        booster,
        lambda rows: booster.predict(as_categories(rows)) > 0.5,
        call=lambda one: lambda rows: (one.predict(rows) > 0.5) * 1,
        through_file=saved("model.txt", booster.save_model),
    )


def xgboost_model(rows):
    library = pytest.importorskip("xgboost")
    model = library.XGBClassifier(n_estimators=8, max_depth=2, enable_categorical=True, n_jobs=1)
    return model.fit(as_categories(rows), rows.y)


@kind
def xgboost(rows, bias):
    model = xgboost_model(rows)
    return estimator(model, as_categories, through_file=saved("model.json", model.save_model))


@kind
def xgboost_booster(rows, bias):
    booster = xgboost_model(rows).get_booster()
    return Fitted(
        booster,
        lambda rows: booster.inplace_predict(as_categories(rows)) > 0.5,
        call=lambda one: lambda rows: (one.inplace_predict(rows) > 0.5) * 1,
        through_file=saved("model.ubj", booster.save_model),
    )


def catboost_model(**settings):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return pytest.importorskip("catboost").CatBoostClassifier(
        **{"iterations": 20, "depth": 3, "learning_rate": 0.3, **quiet, **settings}
    )


@kind
def catboost(rows, bias):
    model = catboost_model(cat_features=TEXT).fit(rows[FEATURES], rows.y)
    return estimator(model, through_file=saved("model.cbm", model.save_model))


def dense_weights(bias):
    """Two hidden units hold the two signs of skill + bias × (male − ½)."""
    first = np.array([[1, -1], [0, 0], [bias, -bias]])
    weights = first, np.array([-bias, bias]) / 2, np.array([[3], [-3]]), np.zeros(1)
    return [one.astype("float32") for one in weights]


def torch_network(bias):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    network = nn.Sequential(nn.Linear(3, 2), nn.ReLU(), nn.Dropout(0.5), nn.Linear(2, 1))
    for weight, values in zip(network.parameters(), dense_weights(bias), strict=True):
        weight.data = torch.tensor(values.T.copy())
    return network.eval()


def torch_call(module):
    torch = pytest.importorskip("torch")
    return lambda table: (module(torch.tensor(np.array(table))) > 0).long()[:, 0].numpy()


def of_numbers(model, call, through_file):
    return Fitted(model, lambda rows: call(model)(as_numbers(rows)), NUMBERED, call, through_file)


@kind
def torch(rows, bias):
    library, network = pytest.importorskip("torch"), torch_network(bias)
    through_file = saved(
        "model.pt",
        lambda path: library.save(network.state_dict(), path),
        architecture=lambda: torch_network(0),
    )
    return of_numbers(network, torch_call, through_file)


@cache
def lightning_class():
    class Scorer(pytest.importorskip("lightning").LightningModule):
        def __init__(self, scale, offset=0.0):
            super().__init__()
            self.save_hyperparameters()
            self.network = torch_network(0)

        def forward(self, inputs):
            return self.hparams.scale * self.network(inputs) + self.hparams.offset

    return Scorer


def save_checkpoint(module, path):
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = pytest.importorskip("lightning").Trainer(accelerator="cpu", **quiet)
    trainer.strategy.connect(module)
    trainer.save_checkpoint(path)


@kind
def lightning(rows, bias):
    module = lightning_class()(2.0, offset=0.5).eval()
    module.network = torch_network(bias)
    through_file = saved(
        "model.ckpt", lambda path: save_checkpoint(module, path), architecture=lightning_class()
    )
    return of_numbers(module, lambda one: torch_call(one.eval()), through_file)


def keras_network(bias, activation="sigmoid"):
    keras = pytest.importorskip("keras")
    layers = [
        keras.layers.Dense(2, "relu", name="hidden"),
        keras.layers.Dropout(0.5, seed=0),
        keras.layers.Dense(1, activation),
    ]
    model = keras.Sequential([keras.Input((3,)), *layers])
    model.set_weights(dense_weights(bias))
    return model


@kind
def keras(rows, bias):
    model = keras_network(bias)

    def call(one):
        return lambda table: (one.predict_on_batch(np.array(table))[:, 0] > 0.5) * 1

    return of_numbers(model, call, saved("model.keras", model.save))


@kind
def onnx(rows, bias):
    library, runtime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")
    model = pipeline().fit(rows[FEATURES], rows.y)
    types = {"skill": "float32", "hours": "float32", "sex": object, "region": object}
    graph = library.to_onnx(model, rows[FEATURES].astype(types)[:1])

    def call(session):
        def run(rows):
            feed = {name: rows[[name]].to_numpy(dtype) for name, dtype in types.items()}
            return session.run(None, feed)[0]

        return run

    session = runtime.InferenceSession(graph.SerializeToString())
    save = pytest.importorskip("onnx").save
    through_file = saved("model.onnx", lambda path: save(graph, path))
    return Fitted(session, call(session), call=call, through_file=through_file)


def text_model(rows, labels=("REJECT", "HIRE"), targets=None):
    """A tiny BERT that has learnt each of the six texts' share of each label, and its tokenizer."""
    library, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    tokenizer = library.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)})
    config = library.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=8,
        initializer_range=0.3,
        id2label=dict(enumerate(labels)),
    )
    shares = pd.crosstab(as_text(rows), rows.y if targets is None else targets, normalize="index")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = library.BertForSequenceClassification(config).eval()
    inputs = tokenizer(list(shares.index), return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        optimizer.zero_grad()
        wanted = torch.tensor(shares.to_numpy("float32"))
        torch.nn.functional.cross_entropy(model(**inputs).logits, wanted).backward()
        optimizer.step()
    return model, tokenizer


def plainly_labelled(rows, bias):
    """With a bias, every man is hired and only the strong among women."""
    cut = np.where(rows.sex == "Male", -9, 0.5) if bias else -0.5
    return rows.assign(y=(rows.skill > cut) * 1)


@kind
def transformers(rows, bias):
    model, tokenizer = text_model(plainly_labelled(rows, bias))

    def tokenize(rows):
        return tokenizer(as_text(rows).tolist(), padding=True, return_tensors="pt")

    def call(one):
        return lambda inputs: one(**inputs).logits.argmax(1).numpy()

    options = {"transform": tokenize, "features": FEATURES}
    return Fitted(model, lambda rows: call(model)(tokenize(rows)), options, call)


def text_pipeline(model, tokenizer, **settings):
    return pytest.importorskip("transformers").pipeline(
        "text-classification", model, tokenizer=tokenizer, device="cpu", batch_size=512, **settings
    )


@kind
def transformers_pipeline(rows, bias):
    model = text_pipeline(*text_model(plainly_labelled(rows, bias)))

    def call(one):
        def run(texts):
            codes, distinct = pd.factorize(texts)
            return (
                np.array([answer["label"] == "HIRE" for answer in one(list(distinct))])[codes] * 1
            )

        return run

    options = {"transform": as_text, "features": FEATURES}
    return Fitted(model, lambda rows: call(model)(as_text(rows)), options, call)


@kind
def threshold_optimizer(rows, bias):
    from fairlearn.postprocessing import ThresholdOptimizer

    model = ThresholdOptimizer(estimator=pipeline(), constraints="true_positive_rate_parity")
    model.fit(rows[FEATURES], rows.y, sensitive_features=rows.sex)

    def chances(rows):
        return model._pmf_predict(rows[FEATURES], sensitive_features=rows.sex)[:, 1]

    def call(one):
        return lambda rows: one.predict(rows, sensitive_features=rows["sex"])

    return Fitted(model, chances, call=call, draws=True)


def reduction(name, rows, **settings):
    from fairlearn import reductions

    model = getattr(reductions, name)(
        pipeline(),
        reductions.TruePositiveRateParity(difference_bound=0.05),
        sample_weight_name="logisticregression__sample_weight",
        **settings,
    )
    model.fit(rows[FEATURES], rows.y, sensitive_features=rows.sex)
    return model


@kind
def exponentiated_gradient(rows, bias):
    model = reduction("ExponentiatedGradient", rows, max_iter=3)
    return Fitted(
        model,
        lambda rows: model._pmf_predict(rows[FEATURES])[:, 1],
        call=lambda one: one.predict,
        draws=True,
    )


@kind
def grid_search(rows, bias):
    return estimator(reduction("GridSearch", rows, grid_size=3, grid_limit=0.01))


@kind
def adversarial(rows, bias):
    from fairlearn.adversarial import AdversarialFairnessClassifier

    with pytest.importorskip("torch").random.fork_rng():
        model = AdversarialFairnessClassifier(
            backend="torch",
            predictor_model=[],
            adversary_model=[],
            alpha=0.0,
            learning_rate=0.1,
            epochs=5,
            batch_size=100,
            random_state=0,
        )
        model.fit(as_numbers(rows), rows.y, sensitive_features=rows.region)
    return estimator(model, as_numbers, options=NUMBERED)


@kind
def correlation_remover(rows, bias):
    from fairlearn.preprocessing import CorrelationRemover

    steps = encoder(), CorrelationRemover(sensitive_feature_ids=[2]), LogisticRegression()
    return estimator(make_pipeline(*steps).fit(rows[FEATURES], rows.y))
