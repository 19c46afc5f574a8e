"""What must hold wherever a report is drawn."""

import subprocess
import sys

import pytest

from pytest_fairgate.report.ci import github
from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.files import read_report, write_report
from pytest_fairgate.report.html.page import page
from pytest_fairgate.report.text.comparing import comparison
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.overview import gaps
from pytest_fairgate.report.text.wording import is_green, waiver_text
from tests.report import reading, records
from tests.report.records import check, report

FILES = ["junit.xml", "rates.csv", "report.html", "report.json", "report.md"]
TEXTS = {
    "html": lambda one: reading.Shown(page(one)).text,
    "markdown": lambda one: reading.rendered(markdown(one)).text,
    "junit": lambda one: "\n".join(case[0].text for case in reading.cases(junit(one))),
    "annotations": lambda one: "\n".join(
        message for _, _, message in reading.commands(github.annotations(one, ""))
    ),
    "comparison": lambda one: comparison(report(), one),
}


@pytest.mark.parametrize("output", TEXTS)
def test_every_gap_and_waiver_shows(output):
    everything = records.everything()
    expected = [*gaps(everything), waiver_text(records.waiver())]
    text = TEXTS[output](everything)
    assert len(expected) == 6
    assert [line for line in expected if line not in text] == []


@pytest.mark.parametrize("output", TEXTS)
def test_no_control_character_survives(output):
    assert TEXTS[output](records.hostile()).replace("\n", "").isprintable()


@pytest.mark.parametrize("output", ["html", "markdown", "junit", "annotations"])
def test_a_trial_shows_its_table_conclusion_and_code(output):
    trial = records.trial()
    text = TEXTS[output](report(check("failed", trial_id="t1"), trials={"t1": trial}))
    accuracy = "82.8%" if output == "html" else "0.828"
    for part in (trial["conclusion"], *trial["code"].splitlines(), "it needs two groups", accuracy):
        assert part in text
    assert text.index("unmitigated") < text.index("reject-option") < text.index("meta-fair")


@pytest.mark.parametrize(
    ("run", "title"),
    [
        (report(check()), "Passed"),
        (report(check(), check("waived")), "Passed with exceptions"),
        (report(check("xfailed")), "Passed with exceptions"),
        (report(check(), not_run=["a gate"]), "Passed with exceptions"),
        (report(check(), check("failed")), "Failed"),
        (report(check(), incomplete=["a worker crashed"]), "Incomplete"),
        (report(check(), problems=[{"test": "t", "message": "m"}]), "Incomplete"),
        (report(), "No verdict"),
    ],
)
def test_only_a_green_run_has_a_passing_headline(run, title):
    html, first_line = page(run), markdown(run).splitlines()[0]
    assert f"<h1>{title}</h1>" in html
    assert first_line.endswith(f"Fairness: {title.lower()}")
    assert ('class="banner passed"' in html) == ("✅" in first_line) == (title == "Passed")
    assert title.startswith("Passed") == is_green(run)


def test_a_real_run_is_drawn_with_passing_gates_and_bare_assertions(project):
    project.configure("max_spd = 0.1")
    project.tests("def test_it(fairgate):\n    assert fairgate.accuracy() >= 0.5\n")
    project.report()
    folder = project.path / "out"
    assert sorted(path.name for path in folder.iterdir()) == FILES
    for name in ("report.html", "report.md", "junit.xml"):
        text = (folder / name).read_text(encoding="utf-8")
        assert "loan: SPD by sex is 0.400, over the limit of 0.100" in text
        assert "loan: SPD by age is 0.000, within the limit of 0.100" in text
        assert "loan: accuracy is 0.900, within the limit of 0.500" in text


def test_a_saved_report_redraws_to_the_same_bytes(tmp_path):
    write_report(records.everything(["女性", "$a$"]), tmp_path / "first")
    write_report(read_report(tmp_path / "first"), tmp_path / "second")
    for name in FILES:
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_an_interrupted_drawing_leaves_no_earlier_pass(tmp_path, monkeypatch):
    def interrupt(report):
        raise KeyboardInterrupt

    write_report(report(check()), tmp_path)
    monkeypatch.setattr("pytest_fairgate.report.files.markdown", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_report(report(check("failed")), tmp_path)
    assert read_report(tmp_path)["checks"][0]["status"] == "failed"
    assert [name for name in FILES if (tmp_path / name).exists()] == ["report.json"]


def test_drawing_imports_only_what_it_needs_and_warns_of_nothing(tmp_path):
    write_report(records.hostile(), tmp_path)
    script = """
import pathlib, sys
from pytest_fairgate.report.text import comparing
from pytest_fairgate.report import files
from pytest_fairgate.report.ci import github
folder = pathlib.Path(sys.argv[1])
report = files.read_report(folder)
github.annotations(report, "")
github.append_step_summary(report, folder / "summary.md")
comparing.comparison(report, report)
files.write_report(report, folder / "again")
assert not {"matplotlib", "numpy", "pandas", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script, tmp_path], check=True)
    assert (tmp_path / "again/report.html").read_bytes() == (tmp_path / "report.html").read_bytes()
