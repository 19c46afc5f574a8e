import pandas as pd
import pytest

from benchmarks import poster, poster_plot
from benchmarks.poster_setup import STUDIES, Split, Study
from pytest_fairgate.mitigation.inprocessing import cfa_training
from tests.helpers import people


@pytest.fixture
def split(tmp_path, monkeypatch):
    monkeypatch.setattr(cfa_training, "STEPS", 2)
    rows = people(240)
    rows.assign(y=(rows["x"] + rows["z"] > 0.5) * 1).to_csv(tmp_path / "rows.csv", index=False)
    return Split(Study("rows.csv", "y", "g", 60, ("k",)), tmp_path, seed=0)


def test_a_split_shares_no_row_and_is_scaled(split):
    rows = pd.concat([split.train, split.validation, split.test])
    assert rows.index.is_unique
    assert split.train["y"].value_counts().tolist() == [30, 30]
    assert split.features == ["g", "x", "z"]
    assert rows.abs().max().max() == 1


def test_every_method_offers_as_many_candidates():
    offered = len(cfa_training.STRENGTHS) * cfa_training.CHECKPOINTS
    assert len(poster.FURTHER_STEPS) == len(poster.CONSTRAINTS_AND_STEPS) == offered


def test_the_test_rows_choose_nothing(split, monkeypatch):
    monkeypatch.setattr(poster, "FURTHER_STEPS", (0, 20))
    monkeypatch.setattr(poster, "CONSTRAINTS_AND_STEPS", [("spd", 3)])
    first = pd.DataFrame(poster.compare(split, poster.STARTS[:1]))
    split.test = split.test.assign(y=1 - split.test["y"])
    flipped = pd.DataFrame(poster.compare(split, poster.STARTS[:1]))
    assert flipped["validation"].equals(first["validation"])
    assert (flipped["accuracy"] + first["accuracy"]).tolist() == pytest.approx([100] * 4)
    records = pd.concat([first.assign(seed=0), flipped.assign(seed=1)])
    assert "| accuracy | 50.00 ± " in poster.table("Por", records)


def test_the_plot_has_a_line_for_each_term(split):
    figure = poster_plot.plot({"rows": list(poster_plot.sweep(split, (0, 1)))})
    assert [len(axes.lines[0].get_ydata()) for axes in figure.axes] == [2, 2, 2]


def test_the_published_tables_split_as_the_authors_split_them(shared):
    splits = [Split(study, shared / "data", seed=0) for study in STUDIES.values()]
    sizes = [(len(one.train), len(one.test), len(one.features)) for one in splits]
    assert sizes == [(100, 4719, 18), (100, 4719, 17), (324, 163, 32)]
