"""The parts of the plugin that a pytest run needs once it uses fairgate."""

import shlex
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import Baseline
from pytest_fairgate.gate.config import AuditConfig
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.plugin.collecting import marked_limits
from pytest_fairgate.plugin.collecting.collection import Collection
from pytest_fairgate.plugin.collecting.discovery import discover, unreached_audits
from pytest_fairgate.plugin.collecting.marker import read_marker
from pytest_fairgate.plugin.finishing.completeness import Completeness
from pytest_fairgate.plugin.finishing.gathering import Gathering
from pytest_fairgate.plugin.finishing.results import Results
from pytest_fairgate.plugin.judging.explaining import Explainer
from pytest_fairgate.plugin.judging.findings import EARLY, Ledger
from pytest_fairgate.plugin.judging.judge import Judge
from pytest_fairgate.plugin.judging.trying import Trying
from pytest_fairgate.plugin.loading.overrides import Overrides
from pytest_fairgate.plugin.loading.supply import Supply
from pytest_fairgate.plugin.loading.tampering import Tampering
from pytest_fairgate.plugin.options import read_options
from pytest_fairgate.progress import written_by


class Run:
    def __init__(self, config: pytest.Config, folders: list[Path], unreached: list[Path]) -> None:
        try:
            configured = discover(folders)
            elsewhere = unreached_audits(unreached, configured, config)
            options = read_options(config, configured, elsewhere)
            baseline = Baseline(options.baseline)
        except FairgateError as error:
            raise pytest.UsageError(str(error)) from error
        given = config.getoption("fairgate_baseline")
        update = [
            "pytest",
            "--fairgate-update",
            *([f"--fairgate-baseline={given}"] if given else []),
        ]
        gatekeeper = Gatekeeper(baseline, configured.waivers, options.update, shlex.join(update))
        overrides, tampering = Overrides(configured, config), Tampering(configured)
        self._config, self.configured = config, configured
        self._deselected: list[pytest.Item] = []
        self.supply = supply = Supply(configured, overrides, tampering)
        trying = Trying(configured, supply, baseline, asked=options.trial)
        ledger = Ledger(supply, Explainer(supply, options, trying), options)
        self.judge = Judge(configured, gatekeeper, supply, ledger)
        completeness = Completeness()
        parts: list[object] = [self, self.judge, completeness]
        if configured.audits:
            parts += [overrides, tampering, supply, Collection(configured, options, overrides)]
        if not hasattr(config, "workerinput"):  # under xdist, only the controller reports
            gathering = Gathering(configured, elsewhere)
            parts += [Results(configured, options, baseline, completeness, gathering, self._show)]
        for part in parts:
            config.pluginmanager.register(part, f"fairgate-{type(part).__name__.lower()}")
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        cleanup.enter_context(written_by(self._show))

    def configured_audit(self, item: pytest.Item) -> AuditConfig:
        return self.configured.audit(read_marker(item).audit)

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        """A fix must also pass the gates that only some runs select."""
        self._deselected += items

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if file := self._config.getoption("fairgate_markers"):
            marked_limits.write([*session.items, *self._deselected], self.configured, Path(file))

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Verdicts that are sent ahead do not count as a test."""
        return ("", "", "") if report.when == EARLY else None

    def _show(self, text: str) -> None:
        """Write to the terminal at once, through pytest's capture."""
        plugins = self._config.pluginmanager
        terminal, capture = (
            plugins.getplugin("terminalreporter"),
            plugins.getplugin("capturemanager"),
        )
        if terminal is not None and self._config.option.verbose >= -1:
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                # After a test's name, write_line starts a line and has the name written again.
                terminal.write_line(text if terminal.currentfspath else f"\n{text}")
                terminal.flush()
