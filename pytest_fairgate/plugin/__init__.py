"""The pytest plugin: the only code that imports pytest."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class _AsInstalled:
    """Finds this package's modules before pytest can.

    pytest rewrites the assertions in every module of a plugin, and so passes over their installed
    bytecode. In a fresh CI job that would add a second to the run.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_fairgate.") else None


sys.meta_path.insert(0, _AsInstalled())
