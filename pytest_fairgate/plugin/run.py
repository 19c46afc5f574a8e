"""The parts of the plugin that a pytest run needs once it uses fairgate."""

import shlex
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import AuditConfig
from pytest_fairgate.gate.project import Project
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.plugin.collection import Collection
from pytest_fairgate.plugin.completeness import Completeness, narrowed_by_arguments
from pytest_fairgate.plugin.discovery import discover
from pytest_fairgate.plugin.findings import Ledger
from pytest_fairgate.plugin.judge import Judge
from pytest_fairgate.plugin.marker import read_marker
from pytest_fairgate.plugin.options import read_options
from pytest_fairgate.plugin.results import Results
from pytest_fairgate.progress import written_by


class Run:
    def __init__(self, config: pytest.Config, folders: list[Path]) -> None:
        try:
            configured = discover(folders)
            options = read_options(config, configured)
            baseline = Baseline(options.baseline)
        except FairgateError as error:
            raise pytest.UsageError(str(error)) from error
        if options.prune and (narrowed := narrowed_by_arguments(config)):
            raise pytest.UsageError(
                f"--fairgate-prune needs the whole suite, and {narrowed} makes this a partial run. "
                "Run it in the project's root, with no paths or filters."
            )
        given = config.getoption("fairgate_baseline")
        update = [
            "pytest",
            "--fairgate-update",
            *([f"--fairgate-baseline={given}"] if given else []),
        ]
        gatekeeper = Gatekeeper(baseline, configured.waivers, options.update, shlex.join(update))
        self._config = config
        self.project = Project(configured)
        self.judge = Judge(configured, gatekeeper, Ledger(self.project, options, gatekeeper))
        completeness = Completeness()
        plugins = config.pluginmanager
        plugins.register(self.judge, "fairgate-judge")
        plugins.register(completeness, "fairgate-completeness")
        if configured.audits:
            plugins.register(Collection(configured, options), "fairgate-collection")
        if not hasattr(config, "workerinput"):  # under xdist, only the controller reports
            results = Results(configured, options, baseline, completeness)
            plugins.register(results, "fairgate-results")
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        cleanup.enter_context(written_by(self._show_progress))

    def configured_audit(self, item: pytest.Item) -> AuditConfig:
        return self.project.config.audit(read_marker(item).audit)

    def _show_progress(self, line: str) -> None:
        plugins = self._config.pluginmanager
        terminal, capture = (
            plugins.getplugin("terminalreporter"),
            plugins.getplugin("capturemanager"),
        )
        if terminal is not None and self._config.option.verbose >= -1:
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                terminal.write(f"\n{line}", flush=True)
