"""What every pytest run does to learn whether it has gates. It reads a few files and no more."""

import os
import re
import tomllib
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import pytest

from pytest_fairgate.errors import FairgateError

# Loose on purpose: a misspelt table must reach the code that refuses it.
_MAY_CONFIGURE = re.compile(rb"(?i)fair.?g|f\w*gate|\.audits\b")
_OTHER_FILES = ("fairgate.toml", ".fairgate.toml", "setup.cfg", "tox.ini")
_OUR_TABLE = re.compile(rb"(?m)^\s*\[+((tool[.:])?fairgate[.:]|tool[.:]fairgate\])")
_MOST_FOLDERS = _MOST_ENTRIES = 500  # a larger tree or folder is data
_RUNS_NO_TEST = (
    "collectonly help version markers showfixtures show_fixtures_per_test cacheshow".split()
)


def may_configure(file: Path) -> bool:
    """Whether `file` is a pyproject.toml that is worth parsing."""
    is_pyproject = file.name == "pyproject.toml" and os.path.isfile(file)  # noqa: PTH113
    return is_pyproject and _MAY_CONFIGURE.search(file.read_bytes()) is not None


def may_have_gates(file: Path) -> bool:
    return may_configure(file) and b"audit" in file.read_bytes()


def folders_of(config: pytest.Config, arguments: Sequence[str]) -> list[Path]:
    """Where this run is rooted, and what it was pointed at: by default, where it was started."""
    start = config.invocation_params.dir
    given = (start / argument.partition("::")[0] for argument in arguments)
    folders = [path if path.is_dir() else path.parent for path in map(Path.resolve, given)]
    return list(dict.fromkeys([config.rootpath.resolve(), *folders]))


def files_above(folders: list[Path]) -> list[Path]:
    """The files that may configure a run in `folders`, from the nearest up."""
    above = dict.fromkeys(one for folder in folders for one in (folder, *folder.parents))
    return [file for folder in above if may_configure(file := folder / "pyproject.toml")]


def files_out_of_reach(config: pytest.Config) -> list[Path]:
    """The files below the root that may configure gates, where `testpaths` hides them."""
    if config.args_source != config.ArgsSource.TESTPATHS and not config.getoption("fairgate"):
        return []
    start = config.invocation_params.dir
    covered = [start / one for one in (*config.args, *(config.getoption("ignore") or ()))]
    folders = folders_below(config.rootpath, config)
    files = filter(may_have_gates, (folder / "pyproject.toml" for folder in folders[1:]))
    return [file for file in files if not any(file.is_relative_to(one) for one in covered)]


def folders_below(top: Path, config: pytest.Config) -> list[Path]:
    """`top`, then the folders in it that pytest would look in, the nearest first."""
    folders, skipped = [top], config.getini("norecursedirs")
    for folder in islice(folders, _MOST_FOLDERS):
        with suppress(OSError), os.scandir(folder) as entries:
            folders += sorted(
                Path(entry)
                for entry in islice(entries, _MOST_ENTRIES)
                if entry.is_dir(follow_symlinks=False)
                and not any(fnmatch(entry.name, pattern) for pattern in skipped)
                and not os.path.exists(f"{entry.path}/pyvenv.cfg")  # noqa: PTH110
            )
    return folders


def refuse_other_files(config: pytest.Config) -> None:
    """Audits in a file that is never read would leave the build green with no gate."""
    for file in (config.inipath, *(config.rootpath / name for name in _OTHER_FILES)):
        if file is None or file.name == "pyproject.toml" or not file.is_file():
            continue
        if _OUR_TABLE.search(file.read_bytes()):
            raise pytest.UsageError(
                f"{file} configures fairgate, which reads only pyproject.toml. Move its audits "
                "to [tool.fairgate.audits.NAME] tables there."
            )


def runs_tests(options: Namespace) -> bool:
    """False where pytest is only asked to list or show something."""
    return not any(getattr(options, name, None) for name in _RUNS_NO_TEST)


def discard_earlier_report(config: pytest.Config, options: Namespace) -> None:
    """Before conftest.py, the arguments or the configuration can stop the run."""
    if runs_tests(options) and (folder := _report_folder(config, options)):
        from pytest_fairgate.report.stale import discard

        try:
            discard(folder)
        except FairgateError as error:
            raise pytest.UsageError(str(error)) from None


def _report_folder(config: pytest.Config, options: Namespace) -> Path | None:
    if given := getattr(options, "fairgate_report", None):
        return config.invocation_params.dir / Path(given).expanduser()
    for file in files_above(folders_of(config, options.file_or_dir or ["."])[::-1]):
        with suppress(ValueError, LookupError, TypeError):  # the run reports what is wrong
            table = tomllib.loads(file.read_text(encoding="utf-8-sig"))["tool"]["fairgate"]
            return file.parent / str(table["report"]) if "report" in table else None
    return None
