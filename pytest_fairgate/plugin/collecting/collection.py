"""When the configured gates are collected, and under which folder's conftest.py."""

import re
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.collecting.items import GateFile, GateItem, gate_ids
from pytest_fairgate.plugin.loading.overrides import FIXTURE_OF, Overrides
from pytest_fairgate.plugin.options import Options


class Collection:
    def __init__(self, configured: Config, options: Options, overrides: Overrides) -> None:
        self._configured, self._options, self._overrides = configured, options, overrides
        self._wanted: list[str] = []
        self._folders: dict[Path, pytest.Collector] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        """Take the arguments that name gates, which pytest could not find by itself."""
        config, everything = session.config, gate_ids(self._configured)
        given, others = config.args, []
        named = config.args_source == config.ArgsSource.ARGS  # testpaths may list files too
        wanted = set(everything if self._options.always_collect or not named else ())
        for argument in given:
            name, _, selection = argument.partition("::")
            path = config.invocation_params.dir / name
            if path.resolve() == self._configured.path.resolve():
                wanted.update(self._matching(selection, everything))
                continue
            others.append(argument)
            if not selection and not path.is_file():
                wanted.update(everything)
        self._wanted = [gate for gate in everything if gate in wanted]
        if config.pluginmanager.has_plugin("dsession"):  # xdist hands the arguments to its workers
            return (yield)
        config.args = others
        try:
            return (yield)
        finally:
            config.args = given

    def _matching(self, selection: str, gates: list[str]) -> list[str]:
        start = f"{self._configured.path.name}::{selection}".removesuffix("::")
        found = [gate for gate in gates if re.match(rf"{re.escape(start)}($|::|-)", gate)]
        if not found:
            raise pytest.UsageError(f"No configured gate is {start}. There are: {', '.join(gates)}")
        return found

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Directory):
            self._folders.setdefault(collector.path, collector)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, object, object]:
        """Add the gates before -k, -m and other plugins choose among the items."""
        if self._wanted:
            path = self._configured.path
            parent = self._folder_node(session, self._home(session))
            file = GateFile.from_parent(parent, path=path, name=path.name, nodeid=path.name)
            file.configured = self._configured
            items[:0] = [item for item in session.genitems(file) if item.nodeid in self._wanted]
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None, object, object]:
        """However other plugins order the tests, none gets at a model before its gates."""
        session.items.sort(key=lambda item: not isinstance(item, GateItem))
        return (yield)

    def _home(self, session: pytest.Session) -> Path:
        """The folder whose conftest.py overrides what the gates take; else pytest's root."""
        root = session.config.rootpath
        overrides = {
            file.parent: self._overridden(session, file) for file in self._conftests(session.config)
        }
        homes: dict[Path, list[str]] = {}
        for key in FIXTURE_OF:
            found = [
                one for one, keys in overrides.items() if key in keys and self._takes(key, one)
            ]
            # An override further down is for that folder's own tests.
            for home in (one for one in found if set(found).isdisjoint(one.parents)):
                homes.setdefault(home, []).append(key)
        deepest = max(homes, key=lambda home: len(home.parts), default=root)
        if not all(deepest.is_relative_to(home) for home in homes):
            raise pytest.UsageError(
                "fairgate_model or fairgate_data is overridden in unrelated folders "
                f"({', '.join(sorted(map(str, homes)))}). Put the overrides that the configured "
                "gates should use in a conftest.py above them all."
            )
        for folder in (one for one in (deepest, *deepest.parents) if one in overrides):
            above = {key for home in folder.parents for key in homes.get(home, ())}
            if hidden := above.intersection(overrides[folder]):
                raise pytest.UsageError(
                    f"{FIXTURE_OF[min(hidden)]} in {folder} would hide the override above it from "
                    "the configured gates. Put both overrides that they should use in one "
                    "conftest.py."
                )
        return deepest

    def _takes(self, key: str, folder: Path) -> bool:
        reach = self._overrides.reach_of(folder)
        audits = [one for one in self._configured.audits.values() if one.checks]
        return any(self._overrides.is_taken(audit, key, reach) for audit in audits)

    def _conftests(self, config: pytest.Config) -> list[Path]:
        """Found from the files too, so as not to depend on which tests are collected."""
        root, own = config.rootpath, self._configured.root
        project = own if own.is_relative_to(root) else root
        folders = self._overrides.test_folders
        files = {file for folder in folders for file in folder.glob("**/conftest.py")}
        files.update(
            folder / "conftest.py" for folder in (project, *project.parents, *self._folders)
        )
        related = (
            file for file in files if file.is_relative_to(project) or file.parent in project.parents
        )
        return sorted(file for file in related if file.is_file() and file.is_relative_to(root))

    def _overridden(self, session: pytest.Session, file: Path) -> list[str]:
        source = file.read_bytes()
        if not re.search(rb"fairgate_(model|data)|import\s+\*", source):
            return []
        self._folder_node(session, file.parent)
        module = session.config.pluginmanager.get_plugin(str(file))
        return [
            key
            for key, name in FIXTURE_OF.items()
            if hasattr(module, name)
            or re.search(rf"""name\s*=\s*["']{name}["']""".encode(), source)
        ]

    def _folder_node(self, session: pytest.Session, folder: Path) -> pytest.Collector:
        if folder not in self._folders:
            at_root = folder == session.config.rootpath
            parent = session if at_root else self._folder_node(session, folder.parent)
            node = self._folders[folder] = pytest.Dir.from_parent(parent, path=folder)
            report = node.ihook.pytest_make_collect_report(collector=node)  # loads its conftest.py
            if report.failed:
                node.ihook.pytest_collectreport(report=report)
        return self._folders[folder]
