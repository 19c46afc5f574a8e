from datetime import date, timedelta

import pytest

from tests.conftest import LOANS


def waiver(days=1, **changes):
    keys = {
        "audit": '"loan"',
        "limit": '"max_spd"',
        "attribute": '"sex"',
        "reason": '"retraining is planned"',
        "expires": date.today() + timedelta(days),
        "ceiling": 0.4,
    } | changes
    return "\n[[tool.fairgate.waivers]]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items() if v)


@pytest.mark.parametrize(
    ("text", "status", "shown"),
    [
        (waiver(), "waived", "WAIVED"),
        (waiver(days=0), "waived", "WAIVED"),
        (waiver(attribute=None, expires='"2999-01-01"'), "waived", "WAIVED"),
        (waiver(days=-9) + waiver(), "waived", "Unused in this run"),
        (waiver(days=-1), "failed", "expired on"),
        (waiver(ceiling=0.39), "failed", "Not excused"),
        (waiver(attribute='"age"'), "failed", "Unused in this run"),
        (waiver(audit='"other"'), "failed", "Unused in this run"),
        (waiver(limit='"max_cds"'), "failed", "Unused in this run"),
    ],
)
def test_what_a_waiver_excuses(project, text, status, shown):
    project.configure("max_spd = { sex = 0.1 }", more=text)
    result, report = project.report()
    assert (result.ret, report["checks"][0]["status"]) == (int(status == "failed"), status)
    assert shown in result.stdout.str()
    assert "retraining is planned" in result.stdout.str()
    assert report["waivers"][0]["reason"] == "retraining is planned"


@pytest.mark.parametrize(("days", "status", "shown"), [(1, 0, "Not needed"), (-1, 1, "remove it")])
def test_a_waiver_on_a_gate_that_passes(project, days, status, shown):
    project.configure("max_spd = { sex = 0.5 }", more=waiver(days))
    result = project.run()
    assert result.ret == status
    assert shown in result.stdout.str()


@pytest.mark.parametrize(("ceiling", "status"), [(0.3, 0), (0.34, 1)])
def test_for_a_minimum_the_ceiling_is_the_lowest_value_excused(project, ceiling, status):
    project.configure("", more=waiver(limit='"min_impact_ratio"', ceiling=ceiling))
    project.tests("@pytest.mark.fairgate(min_impact_ratio=0.8)\ndef test_it(loan): ...")
    assert project.run().ret == status


def test_no_waiver_excuses_a_constant_model(project):
    project.configure("max_spd = { sex = 0.1 }", more=waiver(ceiling=1))
    project.write("loans.py", LOANS.replace("> 5", "> 50"))
    assert project.run().ret == 1


@pytest.mark.parametrize(
    "changes",
    [
        *({key: None} for key in ("audit", "limit", "reason", "expires", "ceiling")),
        {"reason": '" "'},
        {"expires": '"01/02/2030"'},
        {"limit": '"spd"'},
        {"ceiling": 40},
        {"until": 1},
    ],
)
def test_an_incomplete_waiver_stops_the_run(project, changes):
    project.configure("max_spd = 0.1", more=waiver(**changes))
    assert project.run().ret == pytest.ExitCode.USAGE_ERROR
