"""No error or traceback holds a row's values, unless the user asks."""

import traceback

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairgate import Audit, FairgateError, Protected
from tests.hiring import applicants, audit

ROWS = applicants(50).assign(name=[f"Zelda{n} Quimby" for n in range(50)], income=73519.25)


def shown(model, **options):
    with pytest.raises(BaseException) as caught:  # noqa: PT011
        Audit(model, ROWS, **{"protected": "sex", "favorable": 1, **options}).spd()
    as_pytest = caught.getrepr(showlocals=False, funcargs=True, style="long")
    return "".join([*traceback.format_exception(caught.value), str(as_pytest)])


def quoting(rows):
    raise ValueError(f"bad rows: {rows.head(3).to_dict()} {rows.name.str.upper().iloc[0]}")


class Stopped(BaseException):
    pass


def stopped(rows):
    raise Stopped("Timeout >5s")


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (quoting, {}),
        (len, {"transform": quoting}),
        (lambda rows: rows.name.astype(float), {}),
        (lambda rows: {}[rows.income.iloc[0]], {}),
        (lambda names: [int(name) for name in names], {"transform": lambda r: r.name.tolist()}),
        (lambda rows: np.asarray(rows, dtype=float), {"features": ["name"]}),
        (lambda rows: rows.income, {"output": "labels"}),
        (len, {"protected": Protected("name", cuts=[1])}),
        (stopped, {}),
        (lambda rows: float(ROWS.name[rows.index[0]]), {"features": ["skill"]}),
        (lambda rows: rows.skill > 0, {"label": "name", "favorable": "yes"}),
    ],
)
def test_a_failure_shows_no_value(model, options):
    text = shown(model, **options).lower()
    assert [value for value in ("zelda", "quimby", "73519", "73,519") if value in text] == []


def _learnt(**options):
    rows = applicants(400).assign(name="Zelda Quimby", income=73519.25)
    train = applicants(400, seed=9).assign(name="Zelda Quimby", income=73519.25)
    model = options.pop("model", LogisticRegression()).fit(train[["skill", "income"]], train.y)
    return Audit(model, rows, protected="sex", favorable=1, label="y", train=train, **options)


class Picky(LogisticRegression):
    def fit(self, rows, labels, sample_weight=None):
        if sample_weight is not None:
            raise ValueError(f"bad income: {rows.income.iloc[0]}")
        return super().fit(rows, labels)


def test_a_failing_explainer_shows_no_value():
    audit = _learnt(explainer=lambda rows: {}[rows.income.iloc[0]])
    with pytest.raises(FairgateError, match="The explainer failed with KeyError") as caught:
        audit.ref("sex")
    assert "73519" not in str(caught.value)


@pytest.mark.parametrize(
    "options", [{"fit": lambda model, rows, *_: quoting(rows)}, {"model": Picky()}]
)
def test_a_failing_training_shows_no_value_in_the_trial(options):
    text = repr(_learnt(**options).trial("sex", methods=["reweighing"])).lower()
    assert "failed with valueerror: bad" in text
    assert [value for value in ("zelda", "quimby", "73519") if value in text] == []


def test_the_cause_and_its_place_are_still_shown():
    text = shown(quoting)
    assert "The model failed with ValueError: bad rows" in text
    assert f"in quoting, at {__file__}" in text


def test_the_user_can_ask_for_everything(monkeypatch):
    monkeypatch.setenv("FAIRGATE_SHOW_ROWS", "1")
    assert "Zelda0" in shown(quoting)


@pytest.mark.parametrize("working_calls", [0, 2, 3])
def test_a_timeout_is_not_blamed_on_the_rows(working_calls):
    calls = []

    def model(rows):
        calls.append(None)
        if len(calls) > working_calls:
            raise TimeoutError("no answer from the server")
        return (rows.skill + (rows.sex == "Male") > 0) * 1

    with pytest.raises(
        FairgateError, match=r"^The model failed with TimeoutError: no an"
    ) as caught:
        audit(model, ROWS).spd()
    assert "transform" not in str(caught.value)


def test_the_index_is_hidden_too():
    rows = ROWS.set_axis([f"zelda{n}@example.org" for n in range(50)])
    with pytest.raises(FairgateError, match="KeyError") as caught:
        audit(lambda rows: ROWS.skill[rows.index], rows, features=["skill"]).spd()
    assert "zelda" not in str(caught.value)
