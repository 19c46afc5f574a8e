"""Every code sample in the manual runs, and every link in it leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from pytest_fairgate.gate.config import parse_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# CI runs the first two itself, around these tests; the benchmarks take many minutes.
RUN_ELSEWHERE = ("pip install", "tox", "python -m benchmarks")


def blocks(page):
    """Each sample's language, the file that its first line names, and its text."""
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
        named = re.match(r"# (\w+\.(py|toml))\n", text)
        assert language in ("python", "toml", "sh", "text"), (
            f"{page.name} has an unknown kind of block"
        )
        yield language, named and named[1], text


def shell(command, folder):
    paths = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
    }
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GITHUB_")} | paths
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == int(command.endswith("# fails")), (
        f"{command}\n{done.stdout}{done.stderr}"
    )


def set_the_scene(page, folder):
    """Other pages go on from the first gate's project."""
    samples = list(blocks(ROOT / "docs/first-gate.md"))
    for name in ("hiring.py", "pyproject.toml") if page.name != "first-gate.md" else ():
        text = next(text for _, file, text in samples if file == name)
        (folder / name).write_text(text.replace("max_spd = 0.10", "max_spd = 0.50"))
    if page.stem.startswith("example-"):
        example = ROOT / "examples" / page.stem.removeprefix("example-")
        shutil.copytree(example, folder, dirs_exist_ok=True)
    if page.name == "ci.md":
        shell("pytest --fairgate-report=shard-1", folder)
        for copy in ("shard-2", "main-report", "branch-report", "reports/one"):
            shutil.copytree(folder / "shard-1", folder / copy)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name
)
def test_samples(page, tmp_path):
    set_the_scene(page, tmp_path)
    script = []
    for language, file, text in blocks(page):
        if file:
            (tmp_path / file).write_text(text)
        if language == "toml":
            assert parse_config(tmp_path, tomllib.loads(text)["tool"]["fairgate"]).table
        elif language == "python" and not file:
            script.append(text)
        elif language == "sh":
            for command in text.splitlines():
                if not command.startswith(RUN_ELSEWHERE):
                    shell(command, tmp_path)
    if script:
        (tmp_path / "samples.py").write_text("\n".join(script))
        shell("python samples.py", tmp_path)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
