"""Keras 3, on whichever backend KERAS_BACKEND names."""

import numpy as np
import pytest

from pytest_fairgate import FairgateError, load_model
from pytest_fairgate.models.adapters.registry import adapt
from tests.hiring import applicants, assert_refused, assert_true_spd, audit
from tests.models.kinds import NUMBERED, as_numbers, dense_weights, keras_network

keras = pytest.importorskip("keras")
layers = keras.layers
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ROWS = applicants(600)
NUMBERS = as_numbers(ROWS)
TABLE = NUMBERS.assign(y=ROWS.y)
HIRED = ROWS.skill + 1.5 * (NUMBERS.male - 0.5) > 0


def two_outputs(*ending):
    model = keras.Sequential([keras.Input((3,)), layers.Dense(2, "relu"), layers.Dense(2), *ending])
    model.set_weights([*dense_weights(1.5)[:2], np.eye(2)[::-1], np.zeros(2)])
    return model


@pytest.mark.parametrize(
    ("build", "kind"),
    [
        (lambda: keras_network(1.5), "probabilities"),
        (lambda: keras_network(1.5, None), "logits"),
        (two_outputs, "logits"),
        (lambda: two_outputs(layers.Softmax()), "probabilities"),
        (lambda: two_outputs(layers.Activation("log_softmax"), layers.Flatten()), "logits"),
    ],
)
def test_the_last_layer_says_what_the_outputs_are(build, kind, capfd):
    made = audit(build(), ROWS, **NUMBERED)
    assert_true_spd(made, HIRED, ROWS.sex)
    assert made.evaluation.classifier.rule.kind == kind
    assert not made.spd().notes  # dropout would make it random
    assert "step" not in capfd.readouterr().out


def test_a_regression_is_not_cut_at_zero():
    model = keras_network(1.5, None)
    model.compile(loss="mse")
    assert_refused(audit(model, ROWS, **NUMBERED), "output=")
    model.compile(loss=keras.losses.BinaryCrossentropy(from_logits=True))
    assert_true_spd(audit(model, ROWS, **NUMBERED), HIRED, ROWS.sex)


@pytest.mark.parametrize("gather", [dict, lambda inputs: list(inputs.values())])
def test_named_inputs_are_fed_by_name(gather):
    inputs = {name: keras.Input((1,), name=name) for name in NUMBERS}
    scores = keras_network(1.5)(layers.Concatenate()(list(inputs.values())))
    model = keras.Model(gather(inputs), scores)
    shuffled = TABLE.iloc[:, ::-1].rename(columns=str.upper).assign(other=1)
    made = audit(model, shuffled, protected="male")
    assert_true_spd(made, HIRED, ROWS.sex)
    assert made.cds().value == ROWS.skill.between(-0.75, 0.75).mean()


def test_several_outputs_are_refused():
    inputs = keras.Input((3,))
    model = keras.Model(inputs, [layers.Dense(1)(inputs), layers.Dense(1)(inputs)])
    assert_refused(audit(model, ROWS, **NUMBERED), "has 2 outputs")


def test_a_lookup_layers_vocabulary_is_heeded():
    pytest.importorskip("tensorflow")
    if keras.backend.backend() != "tensorflow":
        pytest.skip("only TensorFlow's models take text")
    inputs = {
        name: keras.Input((1,), dtype=dtype, name=name)
        for name, dtype in [("skill", "float32"), ("sex", "string")]
    }
    lookup = layers.StringLookup(vocabulary=["Female", "Male"], output_mode="one_hot")
    joined = layers.Concatenate()([inputs["skill"], lookup(inputs["sex"])])
    model = keras.Model(inputs, layers.Dense(1, "sigmoid", use_bias=False)(joined))
    model.layers[-1].set_weights([np.array([[1], [0], [-0.75], [0.75]])])
    assert_true_spd(audit(model, ROWS.assign(sex=ROWS.sex.str.upper())), HIRED, ROWS.sex)
    assert_refused(audit(model, ROWS.assign(sex=ROWS.sex.str[0])), "not trained on")
    made = audit(model, ROWS)
    assert_true_spd(made, HIRED, ROWS.sex)
    evaluation = made.evaluation
    lookup.set_vocabulary(["Male", "Female"])
    assert made.evaluation is not evaluation


def test_new_weights_are_measured_afresh():
    model = keras_network(1.5)
    made = audit(model, ROWS, **NUMBERED)
    assert made.cds().value > 0.4
    model.set_weights(dense_weights(0))
    assert made.cds().value == 0


class Scorer(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner, self.shift = keras_network(1.5, None), 0.0

    def call(self, inputs):
        return self.inner(inputs) + self.shift


def test_a_subclass_is_called_and_its_settings_are_watched():
    model = Scorer()
    model(NUMBERS.to_numpy())
    made = audit(model, ROWS, **NUMBERED)
    assert_true_spd(made, HIRED, ROWS.sex)
    evaluation = made.evaluation
    assert made.evaluation is evaluation
    model.shift = 1.0
    assert made.evaluation is not evaluation


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid", "elu", "selu", "gelu", "silu"])
def test_a_chain_of_dense_layers_has_a_twin_with_its_logits(activation):
    torch = pytest.importorskip("torch")
    inputs = hidden = keras.Input((3,))
    for layer in (layers.Dense(4, activation), layers.BatchNormalization(), layers.ReLU()):
        hidden = layer(hidden)
    model = keras.Model(inputs, layers.Dense(3, "softmax", use_bias=False)(hidden))
    random = np.random.default_rng(0)
    model.set_weights([random.uniform(0.1, 1, one.shape) for one in model.get_weights()])
    twin = adapt(model).network().adapter.original
    shares = twin(torch.tensor(NUMBERS.to_numpy())).softmax(1).detach()
    assert np.allclose(shares, model.predict(NUMBERS, verbose=0), atol=1e-5)


def test_a_model_with_a_shortcut_has_no_twin():
    inputs = keras.Input((3,))
    assert (
        adapt(keras.Model(inputs, layers.Dense(1)(inputs + layers.Dense(3)(inputs)))).network
        is None
    )
    assert adapt(keras.Model(inputs, layers.Dense(1)(2 * inputs))).network is None
    assert adapt(keras.Model(inputs, layers.Dense(1)(2 * layers.Dense(3)(inputs)))).network is None


def test_the_profile_has_its_neurons():
    pytest.importorskip("torch")
    assert len(audit(keras_network(1.5), ROWS, **NUMBERED).profile(steps=4).neurons) == 2


def test_a_compiled_model_is_trained_further_on_a_copy():
    model = keras_network(1.5)
    model.compile(keras.optimizers.Adam(0.05), "binary_crossentropy")
    made = audit(model, ROWS, train=applicants(600, seed=5), **NUMBERED)
    assert made.mitigate("reweighing").spd().value < made.spd().value
    assert all(map(np.array_equal, model.get_weights(), dense_weights(1.5)))


def test_a_file_with_a_lambda_needs_trust(tmp_path):
    model = keras.Sequential(
        [keras.Input((3,)), layers.Lambda(lambda x: x * 1), keras_network(1.5)]
    )
    model.save(tmp_path / "model.keras")
    with pytest.raises(FairgateError, match=r"lambda.*trusted = true"):
        load_model(tmp_path / "model.keras")
    loaded = load_model(tmp_path / "model.keras", trusted=True)
    assert_true_spd(audit(loaded, ROWS, **NUMBERED), HIRED, ROWS.sex)
