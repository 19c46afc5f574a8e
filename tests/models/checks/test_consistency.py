"""Each answer belongs to its row."""

import math

import numpy as np
import pandas as pd
import pytest
import torch
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
from torch import nn

from pytest_fairgate import FairgateError
from pytest_fairgate.data.tables import Table
from tests.hiring import applicants, assert_refused, assert_true_spd, audit, by_rule, true_spd

ROWS = applicants()
LOOKUP = pd.DataFrame({"region": ["west", "south", "north", "east"], "wage": [1, 2, 3, 4]})
INDEXES = {
    "default": ROWS,
    "shuffled": ROWS.sample(frac=1, random_state=0),
    "offset": ROWS.iloc[500:],
    "words": ROWS.set_axis([f"id{n}" for n in range(len(ROWS))]),
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize(
    "model",
    [
        lambda rows: pd.concat([by_rule(part) for _, part in rows.groupby("region")]),
        lambda rows: rows.groupby("region")[["skill", "sex"]].apply(by_rule),
        lambda rows: by_rule(rows.sort_values("hours")).to_frame(),
        lambda rows: by_rule(rows).sort_index(),
        lambda rows: pd.Series(by_rule(rows).to_numpy()),
    ],
)
def test_an_output_with_an_index_is_aligned_by_it(model, index):
    rows = INDEXES[index]
    assert_true_spd(audit(model, rows), by_rule(rows), rows.sex)


def test_a_transform_that_keeps_the_index_is_aligned_by_it():
    made = audit(
        lambda rows: by_rule(rows).to_numpy(), ROWS, transform=lambda r: r.sort_values("hours")
    )
    assert_true_spd(made, by_rule(ROWS), ROWS.sex)
    assert made.cds().value == (ROWS.skill.abs() <= 0.75).mean()


@pytest.mark.parametrize("index", ["default", "shuffled"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda rows: LOOKUP.merge(rows, on="region"),
        lambda rows: rows.sort_values("hours").reset_index(drop=True),
        lambda rows: rows.iloc[::-1].reset_index(drop=True),
        lambda rows: rows.sample(frac=1, random_state=0, ignore_index=True),
        lambda rows: rows.assign(skill=rows.skill - rows.skill.mean()),
    ],
)
def test_lost_order_and_learning_from_the_batch_are_refused(transform, index):
    assert_refused(audit(by_rule, INDEXES[index], transform=transform), "shuffled")


def test_a_later_chunk_is_checked_too(monkeypatch):
    monkeypatch.setattr(Table, "ROWS_PER_CHUNK", 500)
    rows = ROWS.assign(region=ROWS.region.where(ROWS.index >= 500, "west"))
    made = audit(by_rule, rows, transform=lambda rows: LOOKUP.merge(rows, on="region"))
    assert_refused(made, "shuffled")


def test_lost_order_is_seen_where_one_decision_is_rare():
    rows = applicants(20_000)
    made = audit(lambda r: (r.sort_values("hours").skill > 2.6).to_numpy() * 1, rows, label=None)
    assert_refused(made, "shuffled")


def test_code_that_counts_on_a_default_index_is_right_for_group_metrics():
    def transform(rows):
        return pd.concat([rows, pd.DataFrame({"twice": 2 * rows.skill.to_numpy()})], axis=1)

    assert_true_spd(audit(by_rule, ROWS, transform=transform), by_rule(ROWS), ROWS.sex)


def noisy(rows):
    return by_rule(rows.assign(skill=rows.skill + np.random.normal(0, 0.5, len(rows))))  # noqa: NPY002


def test_a_random_model_has_one_value_and_is_called_random():
    np.random.seed(7)  # noqa: NPY002
    before = np.random.get_state()[1].tolist()  # noqa: NPY002
    first, second = audit(noisy, ROWS), audit(noisy, ROWS)
    assert (
        first.spd().value
        == second.spd().value
        == pytest.approx(true_spd(first.predict(ROWS), ROWS.sex))
    )
    assert "random" in first.spd().notes[-1]
    assert "random" in first.cds().reason
    with pytest.raises(FairgateError, match="random"):
        first.profile()
    assert np.random.get_state()[1].tolist() == before  # noqa: NPY002


def test_randomness_does_not_excuse_lost_order():
    made = audit(noisy, ROWS, transform=lambda rows: LOOKUP.merge(rows, on="region"))
    assert_refused(made, "shuffled")


def test_a_generator_that_no_seed_reaches_is_named():
    random = np.random.default_rng(0)
    made = audit(lambda rows: by_rule(rows) ^ (random.random(len(rows)) < 0.1), ROWS)
    assert "no seed can repeat" in made.spd().notes[-1]


def test_a_model_that_draws_for_a_few_rows_has_no_cds():
    def model(rows):
        toss = np.random.random(len(rows)) < 0.5  # noqa: NPY002
        return np.where(rows.skill.abs() < 0.01, toss, rows.skill > 0) * 1

    assert math.isnan(audit(model, ROWS, features=["skill", "sex"]).cds().value)


NUMBERS = ROWS[["skill", "y"]].assign(sex=(ROWS.sex == "Male") * 1)


def test_fairlearns_lottery():
    model = ExponentiatedGradient(LogisticRegression(), DemographicParity(difference_bound=0.1))
    model.fit(NUMBERS[["skill", "sex"]], NUMBERS.y, sensitive_features=NUMBERS.sex)
    assert audit(model, NUMBERS).spd().value == audit(model, NUMBERS).spd().value
    assert "random" in audit(model, NUMBERS).cds().reason


def test_a_program_that_was_exported_in_training_mode():
    network = nn.Sequential(nn.Dropout(0.2), nn.Linear(2, 1))
    network[1].load_state_dict({"weight": torch.tensor([[1, 1.5]]), "bias": torch.tensor([-0.75])})
    program = torch.export.export(
        network.train(), (torch.zeros(4, 2),), dynamic_shapes=[{0: torch.export.Dim("rows")}]
    )
    first, second = audit(program, NUMBERS), audit(program, NUMBERS)
    assert first.spd().value == second.spd().value
    assert "random" in first.cds().reason


def test_the_checks_add_under_a_tenth_to_the_rows_that_the_model_sees(tmp_path):
    seen = []

    def model(rows):
        seen.append(len(rows))
        return (rows.skill > 0) * 1

    rows = applicants(10_000, bias=0)
    rows.assign(sex=" " + rows.sex, region=rows.region.replace("east", "NA")).to_csv(
        tmp_path / "rows.csv", index=False
    )
    made = audit(model, tmp_path / "rows.csv", protected=["sex", "region"])
    assert made.spd() <= 0.1
    assert made.gds() <= 0.1
    assert 10_000 < sum(seen) <= 11_000


def test_a_model_that_needs_a_kind_of_row_that_few_are():
    def model(rows):
        assert (rows.skill == ROWS.skill.max()).any()
        return by_rule(rows)

    assert_true_spd(audit(model, ROWS), by_rule(ROWS), ROWS.sex)


@pytest.mark.parametrize("label", ["y", None])
@pytest.mark.parametrize("seed", range(5))
def test_a_loader_that_shuffles_is_no_lottery(label, seed):
    def model(rows):
        decisions = torch.tensor(by_rule(rows).to_numpy())
        return torch.cat(list(torch.utils.data.DataLoader(decisions, 64, shuffle=True)))

    made = audit(model, applicants(500, seed), label=label, features=["skill", "sex"])
    assert_refused(made, "belong to their rows")
