"""Where `fairgate_model` and `fairgate_data` are overridden, and which overrides an audit takes."""

import os
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import pytest

from pytest_fairgate.gate.config import AuditConfig, Config
from pytest_fairgate.plugin import internals, startup

FIXTURE_OF = {"model": "fairgate_model", "data": "fairgate_data"}
FIXTURES = ("fairgate", *FIXTURE_OF.values())

# Whose it is: the whole project's, one folder's of the tests, or one test module's.
Reach = Literal["project", "folder", "test"]


@dataclass(frozen=True)
class Override:
    key: str  # "model" or "data"
    place: str  # a file or a plugin, in words
    applies: bool

    def note(self, audit: AuditConfig) -> str | None:
        """What every output says of it. An audit that leaves the key out has asked for it."""
        if self.key not in audit.keys:
            return None
        fixture = f"the fixture {FIXTURE_OF[self.key]} in {self.place}"
        configured = f"the configured {self.key} ({audit.keys[self.key]})"
        if self.applies:
            return f"Overridden: {fixture} replaces {configured}."
        return f"This is {configured}, and not that of {fixture}."


class Overrides:
    def __init__(self, configured: Config, config: pytest.Config) -> None:
        self._configured, self._config = configured, config
        self._early_plugins: list[object] = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        for fixture in FIXTURE_OF.values():
            self._give_way(session, fixture)
        # A plugin that a test module asks for later is global too, but is meant for that module.
        self._early_plugins = list(self._config.pluginmanager.get_plugins())
        return (yield)

    def _give_way(self, session: pytest.Session, fixture: str) -> None:
        """Our `fixture` would hide the override of a plugin that was loaded before this one."""
        *others, winner = internals.definitions_at(session, fixture)
        if others and is_default(winner.func):
            hidden, plugin = others[-1], ModuleType(f"{fixture}-override")
            again = pytest.fixture(scope=hidden.scope, params=hidden.params, name=fixture)
            setattr(plugin, fixture, again(hidden.func))
            self._config.pluginmanager.register(plugin)

    def seen_by(self, item: pytest.Item, audit: AuditConfig, *, own_use: bool) -> list[Override]:
        """`own_use` says that the test itself asked for the fixture `fairgate`."""
        found = []
        for key in ["data"] if audit.is_recorded else FIXTURE_OF:
            function = internals.fixture_function(item, FIXTURE_OF[key])
            if not is_default(function):
                place, reach = self._origin(item, function)
                local = reach == "test" or (reach == "folder" and own_use)
                found.append(Override(key, place, local or self.is_taken(audit, key, reach)))
        return found

    def is_taken(self, audit: AuditConfig, key: str, reach: Reach) -> bool:
        """Whether the gates of `audit` use an override of that reach."""
        if key == "model" and audit.is_recorded:
            return False
        return key not in audit.keys or (reach == "project" and len(self._configured.audits) == 1)

    def reach_of(self, folder: Path) -> Reach:
        """That of the conftest.py in `folder`."""
        folder = folder.resolve()
        at_top = self._root.is_relative_to(folder) or folder == self._top_of_tests
        return "project" if at_top else "folder"

    @cached_property
    def test_folders(self) -> list[Path]:
        """Those that `testpaths` names, and the project's that are named like one."""
        found = list(self._testpaths)
        for pattern in ("test*", "[!.]*/test*", "src/*/test*"):
            found += self._configured.root.glob(pattern)
        return [path for path in found if path.is_dir()]

    @cached_property
    def _testpaths(self) -> list[Path]:
        patterns = [one for one in self._config.getini("testpaths") if one != "."]
        root = self._config.rootpath
        return [path for one in patterns for path in root.glob(os.path.relpath(root / one, root))]

    @cached_property
    def _root(self) -> Path:
        return self._configured.root.resolve()

    @cached_property
    def _top_of_tests(self) -> Path | None:
        """The root's `tests`, or else a folder that holds all the tests."""
        folders = {one.resolve() for one in self.test_folders if any(one.glob("**/*.py"))}
        folders = {one for one in folders if self._root in one.parents}
        tops = [one for one in folders if not folders.intersection(one.parents)]
        usual = [one for one in tops if one in (self._root / "tests", self._root / "test")]
        if len(usual) == 1:
            return usual[0]
        return tops[0] if len(tops) == 1 and not self._has_tests_outside(tops[0]) else None

    def _has_tests_outside(self, top: Path) -> bool:
        """By the files, so that the answer does not depend on which tests this run was given."""
        names = self._config.getini("python_files")
        starts = [one.resolve() for one in self._testpaths] or [self._root]
        folders = (one for start in starts for one in startup.folders_below(start, self._config))
        return any(
            any(folder.glob(name))
            for folder in folders
            if not folder.is_relative_to(top)
            for name in names
        )

    def _origin(self, item: pytest.Item, function: Callable[..., Any]) -> tuple[str, Reach]:
        plugins = self._config.pluginmanager.list_name_plugin()
        holders = {name: plugin for name, plugin in plugins if _holds(plugin, function)}
        conftests = [Path(name) for name in holders if name.endswith("conftest.py")]
        chain = [node.path for node in item.listchain()]
        above = [
            file for file in conftests if any(one.is_relative_to(file.parent) for one in chain)
        ]
        if above:
            file = max(above, key=lambda one: len(one.parts))
            return self._in_words(file), self.reach_of(file.parent)
        for name, plugin in holders.items():
            if Path(name) not in conftests:
                early = any(plugin is one for one in self._early_plugins)
                return f"the plugin {function.__module__}", "project" if early else "folder"
        return self._in_words(item.path), "test"

    def _in_words(self, file: Path) -> str:
        return Path(os.path.relpath(file.resolve(), self._root)).as_posix()


def is_default(function: Callable[..., Any]) -> bool:
    """Whether a fixture's function is this plugin's own."""
    return function.__module__.startswith("pytest_fairgate.")


def _holds(plugin: object, function: Callable[..., Any]) -> bool:
    """Whether `plugin` defines or imports the fixture that was made from `function`."""
    if plugin is not None and plugin is getattr(function, "__self__", None):
        return True
    members = list(getattr(plugin, "__dict__", {}).values())
    return any(getattr(one, "__dict__", {}).get("__wrapped__") is function for one in members)
