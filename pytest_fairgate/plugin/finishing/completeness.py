"""Whether a run saw the whole suite. Pruning needs that, and a report must say when it did not."""

from typing import Any

import pytest

_NARROWING = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
    "collectonly": "--collect-only",
    "setuponly": "--setup-only",
    "setupplan": "--setup-plan",
}


def narrowed_by_arguments(config: pytest.Config) -> str | None:
    """The argument that makes this less than a plain `pytest` in the root folder, if any."""
    for name, flag in _NARROWING.items():
        if getattr(config.option, name, None):
            return flag
    given = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
    root = config.rootpath.resolve()
    patterns = [pattern for pattern in config.getini("testpaths") if pattern != "."]
    suite = [path for pattern in patterns for path in root.glob(pattern)] or [root]
    whole = all(any(path.is_relative_to(one) for one in given) for path in suite)
    return None if whole else " ".join(config.args)


class Completeness:
    """Watches a run; under xdist, both the controller and each worker have one."""

    def __init__(self) -> None:
        self.accidents: list[str] = []  # why tests that were meant to run may not have
        self.omissions: list[str] = []  # tests left out on purpose
        self._collected = 0

    def pytest_itemcollected(self) -> None:
        self._collected += 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.accidents.append(f"{report.nodeid} could not be collected")
        elif report.skipped:
            self.omissions.append(f"{report.nodeid} was skipped")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if len(session.items) < self._collected:
            self.omissions.append("some tests were deselected")
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["fairgate_omissions"] = self.omissions

    def pytest_keyboard_interrupt(self) -> None:
        self.accidents.append("the run was interrupted")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self.omissions += getattr(node, "workeroutput", {}).get("fairgate_omissions", [])
        if error:
            self.accidents.append("an xdist worker crashed")

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self.accidents.append(f"{crashitem} never finished")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.shouldfail or session.shouldstop:
            self.accidents.append("the run stopped early")
        self.accidents = sorted(set(self.accidents))
