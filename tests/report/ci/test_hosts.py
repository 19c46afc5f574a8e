"""GitHub's summary and annotations, GitLab's JUnit XML, and the example workflows."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_fairgate import FairgateError
from pytest_fairgate.report.ci.github import annotations, append_step_summary
from pytest_fairgate.report.ci.junit import junit
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.wording import plain
from tests.report import records
from tests.report.reading import cases, commands, rendered
from tests.report.records import check, report

EXAMPLES = Path(__file__).parents[3] / "examples/ci"
MEBIBYTE = 1024 * 1024


def test_the_summary_is_added_to_what_the_step_wrote(tmp_path):
    path = tmp_path / "summary.md"
    path.write_text("Earlier")
    append_step_summary(records.everything(), path)
    assert path.read_text(encoding="utf-8") == "Earlier\n\n" + markdown(records.everything())


@pytest.mark.parametrize("earlier", [0, MEBIBYTE - 3000])
def test_a_long_summary_is_cut_to_fit_and_keeps_what_is_urgent(tmp_path, earlier):
    path = tmp_path / "summary.md"
    path.write_bytes(b"x" * earlier)
    passing = [check(notes=["女" * 2000])] * 200
    run = report(*passing, check("waived"), check("failed", audit="last"), incomplete=["a crash"])
    append_step_summary(run, path)
    assert MEBIBYTE - 10_000 < path.stat().st_size <= MEBIBYTE
    text = path.read_text(encoding="utf-8").lstrip("x")
    for part in ("| ✗ FAIL | last |", "last: SPD by sex is 0.400", "a crash", "Retraining is"):
        assert part in text
    assert text.count("<details>") == text.count("</details>")
    assert f"{201 - text.count('<details>')} other explanations" in text.splitlines()[-1]


def test_failures_that_do_not_fit_are_counted():
    text = markdown(report(*[check("failed")] * 100), most_bytes=3000)
    kept = rendered(text).cells.count("✗ FAIL")
    assert len(text.encode()) <= 3000
    assert 0 < kept < 100
    assert f"Cut to fit:** {100 - kept} failed checks" in text


def test_a_summary_that_is_full_or_unwritable_is_an_error(tmp_path):
    path = tmp_path / "summary.md"
    path.write_bytes(b"x" * (MEBIBYTE - 10))
    with pytest.raises(FairgateError, match="a step of its own"):
        append_step_summary(report(check()), path)
    assert path.stat().st_size == MEBIBYTE - 10
    with pytest.raises(FairgateError, match="Cannot write"):
        append_step_summary(report(check()), tmp_path)


@pytest.mark.parametrize(
    ("prefix", "file"), [("", "test_it.py"), (Path(), "test_it.py"), ("ml/", "ml/test_it.py")]
)
def test_a_failure_is_annotated_on_its_line(prefix, file):
    (line,) = annotations(report(check(), check("failed")), prefix)
    assert line.startswith(
        f"::error file={file},line=7,title=FAIL loan%3A SPD by sex::loan: SPD by sex is 0.400, "
        "over the limit of 0.100 (95%25 interval 0.350 to 0.450)%0A  F"
    )


@pytest.mark.parametrize("name", ["loan", "100%" * 2000, "🙂" * 3000], ids=range(3))
def test_no_annotation_is_longer_than_github_shows(name):
    lines = annotations(report(*(check("failed", audit=f"{name}{n}") for n in range(70))), "")
    assert max(len(line.encode("utf-16-le")) // 2 for line in lines) <= 4096
    *_, (_, _, last) = commands(lines)
    assert last.startswith("61 more")
    assert last.endswith("The step summary has the rest.")


def test_the_tenth_annotation_lists_the_rest():
    checks = [check(status, audit=f"m{n}") for n in range(25) for status in ("failed", "waived")]
    found = list(commands(annotations(report(*checks), "")))
    assert [severity for severity, _, _ in found] == ["error"] * 10 + ["warning"] * 10
    assert found[9][2].startswith("16 more")
    assert "m24: SPD by sex" in found[9][2]
    assert len(annotations(report(*checks[:20:2]), "")) == 10


@pytest.mark.parametrize("name", records.HOSTILE, ids=range(len(records.HOSTILE)))
def test_a_hostile_name_stays_inside_its_annotation(name):
    one = check("failed", records.groups([name, "other"]), audit=name, file=f"a,b{name}.py")
    (line,) = annotations(report(one), "")
    ((_, properties, message),) = commands([line])
    assert line.isprintable()
    assert "##[" not in line
    assert list(properties) == ["file", "line", "title"]
    assert plain(name).strip("'") in properties["title"]
    assert f"\n  {plain(name)} " in message


def test_junit_has_a_case_for_each_check_and_gap():
    xml = junit(records.everything())
    found = cases(xml)
    tags = [case[0].tag for case in found]
    assert (
        tags
        == ["error"] * 2 + ["failure"] * 3 + ["skipped"] * 2 + ["system-out"] * 3 + ["skipped"] * 3
    )
    totals = {"tests": "13", "failures": "3", "errors": "2", "skipped": "5"}
    assert ElementTree.fromstring(xml.encode())[0].attrib.items() >= totals.items()
    assert "0.400, over the limit of 0.100 (95% interval 0.350 to 0.450)" in found[2][0].text
    assert found[5][0].text.startswith("WAIVED")


def test_junit_names_are_unique_and_hold_no_figures():
    first, second = (
        [case.get("name") for case in cases(junit(report(*[check(value=value)] * 3)))]
        for value in (0.1, 0.2)
    )
    assert first == second
    assert len(set(first)) == 3


def test_junit_keeps_hostile_names_as_text():
    text = "\n".join(case[0].text for case in cases(junit(records.hostile())))
    assert [name for name in records.HOSTILE if plain(name).strip("'") not in text] == []


def test_the_github_workflow_passes_actionlint():
    if shutil.which("actionlint") is None:
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", EXAMPLES / "github.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_workflows_keep_the_files_that_their_command_writes(project):
    yaml = pytest.importorskip("yaml")
    job = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["fairness"]
    workflow = yaml.safe_load((EXAMPLES / "github.yml").read_text())
    *_, gates, upload = workflow["jobs"]["fairness"]["steps"]
    assert gates["run"] == job["script"][-1]
    project.configure("max_spd = 0.1")
    assert project.run(*gates["run"].split()[3:]).ret == 1
    assert (project.path / job["artifacts"]["reports"]["junit"]).is_file()
    for folder in (upload["with"]["path"], *job["artifacts"]["paths"]):
        assert (project.path / folder / "report.html").is_file()
