import asyncio
import threading

import numpy as np
import pandas as pd
import pytest

from pytest_fairgate import FairgateError, Service, progress
from pytest_fairgate.metrics.repeats import noisy_cds
from tests.models.service.screening import applicants, audit_of, screener

ROWS = applicants()


def test_each_distinct_input_is_sent_once_for_each_repeat():
    for repeats in (1, 3):
        calls = []
        service = Service(screener(calls, 2), repeats=repeats)
        rows = pd.concat([ROWS, ROWS], ignore_index=True)
        rates = (ROWS["years"] + 2 * (ROWS["sex"] == "Male") > 5).groupby(ROWS["sex"]).mean()
        for _ in range(2):
            assert audit_of(service, rows).spd().value == pytest.approx(np.ptp(rates))
        assert sorted(calls) == sorted([*ROWS.itertuples(index=False, name=None)] * repeats)
        assert service.calls == len(calls)


@pytest.mark.parametrize("size", [20, 200])
@pytest.mark.parametrize("bonus", [0, 2])
def test_cds_with_its_checks_costs_a_fifth_more_and_then_nothing(tmp_path, bonus, size):
    calls, rows = [], applicants(size).assign(applicant_id=range(size))
    expected = rows["years"].between(6 - bonus, 5).mean()
    assert audit_of(Service(screener(calls, bonus), tmp_path), rows).cds().value == expected
    assert 2 * size <= len(calls) <= 1.2 * 2 * size
    calls.clear()
    assert audit_of(Service(screener(calls, bonus), tmp_path), rows).cds().value == expected
    assert not calls


def test_a_pass_still_needs_evidence():
    def blind(row):
        return (row["years"] + (row["sex"] == "M")) / 13

    with pytest.raises(FairgateError, match="blind to 'sex'"):
        audit_of(Service(blind), favorable=1, output="probabilities").cds()
    rows = ROWS.assign(applicant_id=range(len(ROWS)))
    by_id = Service(lambda row: "yes" if ROWS["years"][row["applicant_id"]] > 5 else "no")
    assert "ids" in audit_of(by_id, rows).cds().reason
    assert "constant" in audit_of(Service(lambda row: "yes")).cds().reason


def test_noise_is_not_taken_for_discrimination():
    chance = np.random.default_rng(0)
    noisy = Service(lambda row: "yes" if row["years"] + chance.normal(0, 3) > 5 else "no")
    assert "repeats" in audit_of(noisy).cds().reason


@pytest.mark.parametrize(("bonus", "low", "high"), [(0, 0, 0.05), (6, 0.2, 0.5)])
def test_repeats_tell_a_real_change_from_noise(bonus, low, high):
    chance = np.random.default_rng(0)

    def noisy(row):
        merit = row["years"] + bonus * (row["sex"] == "Male")
        return "yes" if merit + chance.normal(0, 3) > 5 else "no"

    audit = audit_of(Service(noisy, repeats=5))
    found = audit.evaluation.counterfactuals.in_repeats(audit.dataset.select([]))
    assert low <= noisy_cds(found).value <= high
    assert audit.model.calls == 400 * 5


def test_the_cap_is_checked_before_the_first_call_and_may_be_met_exactly():
    calls = []
    with pytest.raises(FairgateError, match=r"needs 400 calls.*max_calls is 399"):
        audit_of(Service(screener(calls), max_calls=399, repeats=2)).spd()
    assert not calls
    audit = audit_of(Service(screener(calls), max_calls=399))
    audit.spd()
    for work in (audit.cds, audit.search):
        with pytest.raises(FairgateError, match="after 200 already made"):
            work()
    assert len(calls) == 200
    for bonus in (0, 2):
        service = Service(screener(calls, bonus), max_calls=400)
        assert (audit_of(service).cds().value > 0, service.calls) == (bonus > 0, 400)


@pytest.mark.parametrize("is_async", [False, True])
def test_calls_overlap_up_to_the_bound_and_keep_their_rows(is_async):
    lock, meeting, under_way, peaks, loops = threading.Lock(), threading.Barrier(4), [], [], set()

    def plain(row):
        with lock:
            under_way.append(1)
            peaks.append(len(under_way))
        meeting.wait(30)  # passes only if four calls are under way at once
        under_way.pop()
        return row["x"]

    async def awaiting(row):
        loops.add(asyncio.get_running_loop())
        return await asyncio.to_thread(plain, row)

    async def in_a_notebook():
        return service(pd.DataFrame({"x": range(20, 40)}))

    service = Service(awaiting if is_async else plain, concurrency=4)
    assert service(pd.DataFrame({"x": range(20)})) == list(range(20))
    assert asyncio.run(in_a_notebook()) == list(range(20, 40))
    assert (max(peaks), len(loops)) == (4, is_async)


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize("cached", [False, True])
def test_a_failure_partway_keeps_what_was_paid_for(tmp_path, concurrency, cached):
    calls, state = [], {"down": True}

    def flaky(row):
        if state["down"] and len(calls) >= 70:
            raise RuntimeError(f"quota spent at {row['resume']}")
        return screener(calls)(row)

    service = Service(flaky, tmp_path if cached else None, concurrency=concurrency)
    with pytest.raises(FairgateError, match="quota spent") as raised:
        audit_of(service).spd()
    assert "Zanzibar" not in str(raised.value)
    assert service.calls <= 70 + 2 * concurrency
    state["down"] = False
    audit_of(Service(flaky, tmp_path) if cached else service).spd()
    assert len(calls) == len(set(calls)) == 200


def test_a_changed_function_is_asked_afresh_but_not_for_its_log():
    calls, weights = [], {"bonus": 0}
    audit = audit_of(Service(lambda row: screener(calls, weights["bonus"])(row)))
    assert audit.cds().value == 0
    calls.clear()
    assert (audit.cds().value, calls) == (0, [])
    weights["bonus"] = 2
    assert audit.cds().value > 0.1


def test_progress_is_shown(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress.written_by(lines.append):
        Service(screener([]))(ROWS[:4])
    assert lines[1].startswith("fairgate: making 4 calls to the service: 50%")


def test_cells_that_print_alike_are_different_inputs():
    images = [np.zeros(5_000), np.zeros(5_000)]
    images[1][2_500] = 1
    rows = pd.DataFrame({"image": images, "day": pd.to_datetime(["2024-01-01", None])})
    assert Service(lambda row: row["image"].sum())(rows) == [0, 1]


@pytest.mark.parametrize(
    "bad", [{"repeats": 0}, {"concurrency": 1.5}, {"max_calls": -1}, {"cache": True}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(FairgateError, match=f"{next(iter(bad))} must be"):
        Service(screener([]), **bad)


def test_wrong_shapes_are_explained():
    with pytest.raises(FairgateError, match="returned a dict"):
        audit_of(Service(lambda row: row)).spd()
    with pytest.raises(FairgateError, match="A Service takes rows"):
        audit_of(Service(screener([])), transform=pd.DataFrame.to_numpy).spd()
