"""However an audit is disturbed, it gives the true value or fails with a reason."""

import os
import zlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.models.classifier import Classifier
from tests.hiring import FEATURES, TEXT, applicants, true_spd
from tests.models.kinds import KINDS, Fitted, fitted

pytestmark = pytest.mark.filterwarnings("ignore")

ROUNDS = int(os.environ.get("FAIRGATE_DISTURBANCES", 3))  # for each kind, in each test
ROWS = applicants(300, seed=2)
WRITERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "csv.gz": lambda rows, path: rows.to_csv(path, index=False),
    "tsv": lambda rows, path: rows.to_csv(path, index=False, sep="\t"),
    "parquet": lambda rows, path: rows.to_parquet(path),
    "feather": lambda rows, path: rows.reset_index(drop=True).to_feather(path),
    "jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "xlsx": lambda rows, path: rows.to_excel(path, index=False),
}


@dataclass
class Setup:
    """An audit's arguments, as the disturbances leave them."""

    fitted: Fitted
    random: np.random.Generator
    folder: object
    steps: list = field(default_factory=list)

    def __post_init__(self):
        self.model, self.data, self.options = self.fitted.model, ROWS, dict(self.fitted.options)

    def pick(self, *choices):
        at = self.random.integers(len(choices))
        self.steps[-1] += f"[{at}]"
        return choices[at]

    def before_transform(self, step):
        then = self.options.get("transform", lambda rows: rows)
        self.options |= {"transform": lambda rows: then(step(rows))}

    def disturb(self, chosen):
        for disturbance in filter(chosen.__contains__, DISTURBANCES):
            self.steps.append(disturbance.__name__)
            disturbance(self)

    def measured(self, metric):
        """The value, or else the reason why there is none."""
        try:
            measure = audit_of(self.model, self.data, self.options).measure(metric)
        except FairgateError as error:
            return str(error)
        return measure.reason or measure.value


def audit_of(model, data, options):
    return Audit(model, data, protected="sex", favorable=1, label="y", **options)


def model_file(setup):
    setup.model = setup.fitted.reloaded(setup.folder)


class Holder:
    def __init__(self, inner):
        self._inner = inner

    def predict(self, inputs):
        return self._inner(inputs)


def wrappers(setup):
    call = setup.fitted.call(setup.model)
    for _ in range(setup.pick(1, 2, 3)):
        call = setup.pick(Holder(call).predict, lambda inputs, inner=call: inner(inputs))
    setup.model = Holder(call)
    setup.options.setdefault("features", FEATURES)


def transform_reorders_rows(setup):
    lookup = pd.DataFrame({"region": ["west", "south", "north", "east"]})
    setup.before_transform(
        setup.pick(
            lambda rows: rows.sort_values("skill"),
            lambda rows: rows.sort_values("hours").reset_index(drop=True),
            lambda rows: lookup.merge(rows, on="region")[rows.columns],
            lambda rows: rows.iloc[::-1].reset_index(drop=True),
        )
    )


def transform_reorders_columns(setup):
    setup.before_transform(
        setup.pick(lambda rows: rows.iloc[:, ::-1], lambda rows: rows.iloc[:, [1, 0, 3, 2]])
    )


def row_order(setup):
    rows = setup.data
    by_group = rows.sort_values("sex")
    setup.data = setup.pick(rows.sample(frac=1, random_state=setup.random), by_group, rows[::-1])


def index(setup):
    size = len(setup.data)
    labels = setup.random.permutation(size), np.zeros(size, int), [f"p{at}" for at in range(size)]
    setup.data = setup.data.set_axis(setup.pick(*labels))


def column_order(setup):
    setup.data = setup.data.iloc[:, setup.random.permutation(setup.data.shape[1])]


def spelling(setup):
    column = setup.data["sex"]
    spelt = column.str[0], column.str.lower(), column.str.upper(), column.replace("Male", "Man")
    setup.data = setup.data.assign(sex=setup.pick(*spelt))


def padding(setup):
    pad = setup.pick(" {}", "{} ").format
    setup.data = setup.data.assign(**{name: setup.data[name].map(pad) for name in TEXT})


def types(setup):
    backwards = pd.CategoricalDtype(sorted(set(setup.data["sex"]), reverse=True))
    setup.data = setup.data.astype(
        {
            "sex": setup.pick(object, "string", "category", backwards),
            "region": setup.pick(object, "string", "category"),
            "hours": setup.pick(float, "Int64", "int32"),
        }
    )


def header_case(setup):
    setup.data = setup.data.rename(columns=setup.pick(str.upper, str.title))


def data_file(setup):
    suffix = setup.pick(*WRITERS)
    path = setup.folder / f"rows.{suffix}"
    WRITERS[suffix](setup.data, path)
    setup.data = path


# In the order in which they are applied.
DISTURBANCES = [
    *(model_file, wrappers, transform_reorders_rows, transform_reorders_columns),
    *(row_order, index, column_order, spelling, padding, types, header_case, data_file),
]
HARMLESS = [model_file, row_order, index, column_order, types, header_case, data_file]


def true_values(model, rows):
    """By the library's own predictions on clean rows."""
    swapped = rows.assign(sex=rows.sex.map({"Male": "Female", "Female": "Male"}))
    own, other = (np.asarray(model.decide(one), dtype=float) for one in (rows, swapped))
    return {"spd": true_spd(own, rows.sex), "cds": np.abs(own - other).mean()}


def is_true(value, truth, model):
    return value == pytest.approx(truth, abs=0.05 if model.draws else 1e-12)


def disturbed(name, choices, folder):
    """Each round's metric, its result, its true value and what was done."""
    model = fitted(name)
    truth = true_values(model, ROWS)
    assert min(truth.values()) > 0.3
    for turn in range(ROUNDS):
        random = np.random.default_rng([zlib.crc32(name.encode()), len(choices), turn])
        setup = Setup(model, random, folder)
        setup.disturb(list(random.choice(choices, random.integers(2, 6), replace=False)))
        for metric, value in truth.items():
            yield metric, setup.measured(metric), value, setup.steps


def only_draws(metric, result, model):
    """A model that draws its decisions has no CDS."""
    return model.draws and metric == "cds" and "is random" in str(result)


@pytest.mark.parametrize("name", KINDS)
def test_a_disturbed_audit_gives_the_true_value_or_a_reason(name, tmp_path):
    wrong = [
        (metric, result, truth, steps)
        for metric, result, truth, steps in disturbed(name, DISTURBANCES, tmp_path)
        if not isinstance(result, str) and not is_true(result, truth, fitted(name))
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("name", KINDS)
def test_harmless_disturbances_leave_the_true_value(name, tmp_path):
    model = fitted(name)
    wrong = [
        (metric, result, truth, steps)
        for metric, result, truth, steps in disturbed(name, HARMLESS, tmp_path)
        if not is_true(result, truth, model) and not only_draws(metric, result, model)
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("name", KINDS)
def test_a_fair_model_passes_and_is_asked_about_few_more_rows_than_it_has(name, monkeypatch):
    model, rows, asked = fitted(name, bias=0), applicants(10_000, seed=3, bias=0), []
    call = Classifier.call

    def counting(self, inputs, count, runner):
        asked.append(count)
        return call(self, inputs, count, runner)

    monkeypatch.setattr(Classifier, "call", counting)
    assert audit_of(model.model, rows, model.options).spd().value < 0.05
    assert 10_000 <= sum(asked) <= 11_000

    cds = audit_of(model.model, rows[:1000], model.options).cds()
    assert cds.value < 0.05 or only_draws("cds", cds.reason, model)


def test_one_group_that_a_text_model_does_not_know_is_no_pass():
    """The tokenizer knows "male" and "female", and makes an unknown word of "Man"."""
    model, rows = fitted("transformers"), ROWS.replace({"sex": {"Male": "Man"}})
    with pytest.raises(FairgateError, match="blind"):
        audit_of(model.model, rows, model.options).spd()
