"""Which pyproject.toml configures a run, and which others have gates that it would pass over."""

import os
from pathlib import Path
from typing import NoReturn

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import Config, load_config
from pytest_fairgate.gate.discovery import config_for


def discover(folders: list[Path]) -> Config:
    """The one configuration that is nearest to any of `folders`; the first folder's if none is."""
    nearest = list({config.path: config for config in map(config_for, folders)}.values())
    configured = [config for config in nearest if config.table]
    if len(configured) > 1:
        raise FairgateError(
            f"This run spans two fairgate configurations, {configured[0].path} and "
            f"{configured[1].path}. Run pytest once for each project."
        )
    return (configured or nearest)[0]


def unreached_audits(files: list[Path], own: Config, config: pytest.Config) -> list[str]:
    """The audits of other projects in `files`, each with the command that would check it."""
    found = []
    for file in (one for one in files if one.resolve() != own.path.resolve()):
        folder = Path(os.path.relpath(file.parent, config.invocation_params.dir)).as_posix()
        cause = "testpaths" if config.args_source == config.ArgsSource.TESTPATHS else "this run"
        advice = f"in {folder}/{file.name}, which {cause} leaves out; run `pytest {folder}`"
        try:
            found += [f"{name} ({advice})" for name in load_config(file).audits]
        except FairgateError:
            found.append(f"those that cannot be read ({advice})")
    return found


class OtherProject(pytest.File):
    """A pyproject.toml below the run's own, whose gates would otherwise be passed over."""

    def collect(self) -> list[NoReturn]:
        try:
            if not load_config(self.path).audits:
                return []
        except FairgateError as error:
            raise self.CollectError(str(error)) from None
        raise self.CollectError(
            f"The gates in {self.path} are not this run's. Run `pytest {self.path.parent}` for "
            f"them, and leave them out of this run with --ignore={self.path}."
        )
