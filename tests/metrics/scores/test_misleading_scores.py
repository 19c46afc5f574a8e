"""Scores and options under which a wide gap could read as none, or a sound model as broken."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError
from pytest_fairgate.report.build.groups import breakdown_records

ROWS = pd.DataFrame({"sex": ["F", "M"] * 200, "x": np.random.default_rng(0).random(400)})
USUAL = {"protected": "sex", "favorable": 1}


def modelled(model, rows=ROWS, **options):
    return Audit(model, rows, features=["sex", "x"], **USUAL | options)


def recorded(rows, **options):
    return Audit.from_predictions(rows, **USUAL | {"score": "x"} | options)


def smd_of(rows):
    return np.ptp(rows.groupby("sex").x.mean().to_numpy()) / rows.x.std(ddof=0)


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_a_cut_inside_a_querys_first_or_last_row_can_be_crossed(share):
    def model(rows):
        return (0.1 * rows.x + 0.8 * (rows.sex == "M")).to_numpy()

    rows = ROWS.assign(job=np.arange(400) // 4)
    audit = modelled(model, rows, select={"share": share}, query="job", output="scores")
    assert audit.cds().value >= 0.25  # at least the row at each query's cut


@pytest.mark.parametrize("options", [{}, {"select": {"share": 0.3}}])
def test_points_are_not_taken_for_logits(options):
    def points(rows):
        return (500 + 100 * rows.x + 80 * (rows.sex == "M") - 700 * (rows.x < 0.03)).to_numpy()

    for model in (points, lambda rows: np.c_[np.zeros(len(rows)), points(rows)]):
        with pytest.raises(FairgateError, match="output='scores'"):
            modelled(model, **options).smd()
    assert modelled(points, **options).ks().value > 0.7
    said = modelled(points, output="scores", **options).smd()
    assert said.value == pytest.approx(smd_of(ROWS.assign(x=points(ROWS))))


def test_the_means_of_a_few_people_are_not_recorded():
    rows = ROWS.assign(team=["legal"] * 2 + ["sales"] * 398)
    measure = recorded(rows, within="team").smd()
    assert breakdown_records(measure) == []
    assert any("means are not shown" in note for note in measure.notes)
    assert len(breakdown_records(recorded(rows).smd())[0]["groups"]) == 2


def test_a_short_list_is_held_against_chance_by_the_scores():
    rows = ROWS.assign(y=((ROWS.x > 0.5) & (ROWS.x.rank(ascending=False) > 3)).astype(int))
    options = {"label": "y", "select": {"top": [3, 50]}}
    assert "chance" not in (recorded(rows, **options).impact_ratio().reason or "")
    assert "chance" in recorded(rows.assign(y=1 - rows.y), **options).impact_ratio().reason


@pytest.mark.parametrize("option", ["within", "adjust_for"])
def test_strata_that_are_left_out_must_not_hold_most_people(option):
    def reason(least):
        rows = ROWS.assign(team=np.where(ROWS.index < 100, "mixed", ROWS.sex))
        return recorded(rows, threshold=0.5, min_group_size=least, **{option: "team"}).spd().reason

    assert "most of the people, 300 of 400" in reason(5)
    assert "every stratum is left out" in reason(60)


def test_dropped_rows_have_no_say_in_the_spread():
    rows = pd.concat([ROWS, pd.DataFrame({"sex": [None] * 4, "x": -999.0})], ignore_index=True)
    assert recorded(rows, missing="drop").smd().value == pytest.approx(smd_of(ROWS))


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_scores_whose_squares_a_float_cannot_hold(scale):
    with pytest.raises(FairgateError, match="Multiply them"):
        recorded(ROWS.assign(x=ROWS.x * scale)).smd()


def test_options_under_which_no_gap_could_show():
    with pytest.raises(FairgateError, match="No query has two groups of sex"):
        recorded(ROWS, query="sex", select={"share": 0.3}).impact_ratio()
    rows = ROWS.assign(p=(ROWS.x > 0.5).astype(int))
    for option in ("within", "adjust_for"):
        with pytest.raises(FairgateError, match="the model's own answer"):
            recorded(rows, score=None, prediction="p", **{option: "p"}).spd()


def test_per_class_says_where_it_changes_nothing():
    rows = ROWS.assign(y=(ROWS.x > 0.4).astype(int))
    measure = recorded(rows, label="y", threshold=0.5, per_class=True).error_gap()
    assert any("per_class does not change" in note for note in measure.notes)
