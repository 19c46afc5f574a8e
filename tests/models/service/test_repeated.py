from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import Audit, FairgateError, Service
from tests.models.service.screening import applicants, audit_of, screener

# Each row's four answers.
ROWS = pd.DataFrame({"sex": list("FFMM"), "says": ["1000", "1100", "1111", "1110"]})
ROWS["label"] = [1, 0, 1, 0]


def scripted(rows=ROWS, meaning=int, **options):
    asked = Counter()

    def answer(row):
        asked[key := tuple(row.values())] += 1
        return meaning(row["says"][asked[key] - 1])

    options = {"protected": "sex", "favorable": 1, "label": "label", **options}
    return Audit(Service(answer, repeats=4), rows, **options)


def noisy(seed, bonus=0):
    chance = np.random.default_rng(seed)

    def screen(row):
        rate = 0.15 + 0.05 * row["years"] + bonus * (row["sex"] == "Male")
        return "yes" if chance.random() < rate else "no"

    return audit_of(Service(screen, repeats=5))


def test_group_metrics_use_each_rows_share_of_favourable_answers():
    audit = scripted()
    assert audit.spd() == 7 / 8 - 3 / 8
    assert audit.equal_opportunity() == 3 / 4
    assert audit.accuracy() == (1 + 2 + 4 + 1) / 16
    assert "the model is random" in audit.spd().notes[-1]
    assert audit.model.calls == 16


def test_several_classes_strata_and_each_class():
    rows = ROWS.assign(says=["1222", "0020", "1111", "2001"], shop=list("abab"))
    assert scripted(rows).accuracy() == (1 + 3 + 4 + 2) / 16
    assert scripted(rows, within="shop").accuracy() == 5 / 8
    assert scripted(rows, per_class=True).spd().slices == {
        "class 0": 1 / 8,
        "class 1": 4 / 8,
        "class 2": 3 / 8,
    }


def test_each_cut_off_has_its_own_shares_and_a_score_is_the_mean():
    rows = ROWS.assign(says=["1159", "1555", "9999", "5599"])
    audit = scripted(rows, lambda digit: int(digit) / 10, output="scores", threshold=[0.3, 0.7])
    assert list(audit.spd().slices.values()) == [1 - 5 / 8, 6 / 8 - 1 / 8]
    assert list(audit.smd().groups["mean"]) == pytest.approx([0.4, 0.8])


def test_cds_is_less_its_noise_floor():
    fair, unfair = noisy(0).cds(), noisy(0, bonus=0.6).cds()
    assert fair <= 0.05
    assert fair.noise_floor > 0.15
    assert f"less a noise floor of {fair.noise_floor:.3f}" in fair.notes[0]
    assert unfair.interval[0] > 0.2
    with pytest.raises(FairgateError, match="no one decision"):
        _ = unfair.pairs


def test_repeats_change_nothing_for_a_model_that_repeats_itself():
    once, thrice = (audit_of(Service(screener([], 2), repeats=n)) for n in (1, 3))
    for metric in ("cds", "spd"):
        assert once.measure(metric).exact == thrice.measure(metric).exact > 0
    assert thrice.cds().noise_floor == 0


@pytest.mark.parametrize("ask", [Audit.search, Audit.profile, Audit.ref])
def test_what_would_read_one_repeat_alone_refuses(ask):
    with pytest.raises(FairgateError, match="cannot honour a service's repeats"):
        ask(scripted())


def test_cds_refuses_repeats_where_rows_get_no_class():
    audit = scripted(meaning=float, task="regression", favorable="higher", tolerance=0.1)
    with pytest.raises(FairgateError, match="With repeats, CDS"):
        audit.cds()


@pytest.mark.parametrize("ask", [Audit.cds, lambda audit: audit.search(max_calls=150)])
def test_work_past_the_cap_is_refused_before_the_first_call(ask):
    calls = []
    with pytest.raises(FairgateError, match="max_calls is 300"):
        ask(audit_of(Service(screener(calls), max_calls=300), applicants(200)))
    assert not calls
