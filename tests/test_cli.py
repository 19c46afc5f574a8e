import subprocess
import sys

import pytest

from pytest_fairgate.cli import main


def test_report_redraws_compares_and_plots(project, capsys):
    project.configure("max_spd = 0.1")
    project.run("--fairgate-report=old")
    page = project.path / "old/report.html"
    drawn = page.read_bytes()
    page.unlink()
    assert main(["report", "old/report.json"]) == 0
    assert page.read_bytes() == drawn
    project.configure("max_spd = 0.5")
    project.run("--fairgate-report=new")
    capsys.readouterr()
    assert main(["report", "--compare", "old", "new"]) == 0
    assert "SPD by sex" in capsys.readouterr().out
    assert main(["report", "old", "new", "--plot", "spd"]) == 0
    assert "<svg" in (project.path / "fairgate-spd.svg").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 99}', "Upgrade"),
        ('{"format_version": 1}', "not a whole report"),
        ("{", "not a whole"),
    ],
)
def test_a_report_that_cannot_be_read(project, capsys, content, message):
    project.write("report.json", content)
    assert main(["report", "."]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("command", [[], ["init"], ["report"], ["trial"]])
def test_help_imports_nothing_heavy(command):
    script = "from pytest_fairgate.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script, *command, "--help"],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("usage: fairgate")
    assert "argparse" in imported
    assert not imported & {
        "torch",
        "numpy",
        "pandas",
        "aif360",
        "rich",
        "matplotlib",
        "pytest",
        "jinja2",
    }
