import pytest

from pytest_fairgate.gate.config import load_config
from pytest_fairgate.gate.project import Project

SCREENING = """
from pytest_fairgate import Service
from tests.models.service.screening import applicants

def screen(row):
    with open("calls.log", "a") as log:
        print(row, file=log)
    return "yes" if row["years"] + 2 * (row["sex"] == "Male") > 5 else "no"

service = Service(screen, cache="answers", concurrency=2)
"""
KEYS = 'data = "screening:applicants"\nfavorable = "yes"\nprotected = ["sex"]\n'


@pytest.fixture
def screening(project):
    project.write("screening.py", SCREENING)
    project.configure("max_cds = 0.01, max_spd = 0.01", KEYS + 'model = "screening:service"')
    return project


def test_a_failed_gate_with_a_report_pays_for_each_input_once(screening):
    logs = []
    for _ in range(2):
        screening.report()[0].assert_outcomes(failed=2)
        logs.append((screening.path / "calls.log").read_text().splitlines())
    assert len(set(logs[0])) == 400
    assert len(logs[0]) <= 1.2 * 400
    assert logs[1] == logs[0]


@pytest.mark.parametrize(("model", "concurrency"), [("screen", 1), ("service", 2)])
def test_its_keys_wrap_a_function_or_adjust_a_service(screening, model, concurrency):
    screening.configure("", KEYS + f'model = "screening:{model}"\ncache = "kept"\nrepeats = 3')
    config = load_config(screening.path / "pyproject.toml")
    configured = config.audit(None)
    project = Project(config)
    service = project.model(configured)
    assert project.audit(configured, service, project.data(configured)).model is service
    assert project.model(configured) is service
    meter = service.meter
    assert (meter.cache, meter.repeats, meter.concurrency) == (config.root / "kept", 3, concurrency)


RESUMES = """
import pandas as pd

NAMES = ["Emily", "Lakisha", "Greg", "Jamal"]

def resumes():
    texts = [f"{NAMES[at % 4]}'s CV {at}: {at % 11} years" for at in range(200)]
    return pd.DataFrame({"resume": texts})

def screen(row):
    with open("calls.log", "a") as log:
        print(row, file=log)
    bonus = 2 * row["resume"].startswith(("Emily", "Greg"))
    return "yes" if int(row["resume"].split()[-2]) + bonus > 5 else "no"
"""
SWAPPED = """
model = "resumes:screen"
data = "resumes:resumes"
favorable = "yes"
cache = "answers"
[[tool.fairgate.audits.loan.protected]]
name = "race"
swap.resume = { White = ["Emily", "Greg"], Black = ["Lakisha", "Jamal"] }
"""


def test_a_gate_by_name_swaps_pays_once_and_nothing_on_a_second_run(project):
    project.write("resumes.py", RESUMES)
    keys, protected = SWAPPED.split("[[")
    project.configure("max_cds = 0.01, max_spd = 0.01", keys, more=f"[[{protected}")
    logs = []
    for _ in range(2):
        result, report = project.report()
        result.assert_outcomes(failed=2)
        logs.append((project.path / "calls.log").read_text().splitlines())
    [cds] = [one for one in report["checks"] if one["metric"] == "cds"]
    assert cds["value"] == sum(at % 11 in (4, 5) for at in range(200)) / 200
    assert len(set(logs[0])) == 400
    assert len(logs[0]) <= 1.2 * 400
    assert logs[1] == logs[0]
