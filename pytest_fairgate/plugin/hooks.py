"""The entry point. pytest loads it in every project, so it imports the rest only on demand."""

import argparse
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_fairgate.metrics.observers import observers
from pytest_fairgate.plugin import startup

if TYPE_CHECKING:
    from pytest_fairgate.plugin.run import Run

_RUN = pytest.StashKey["Run"]()
_UNREACHED = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("fairgate", "fairness gates").addoption
    add(
        "--fairgate",
        action="store_true",
        help="Collect the configured gates although only files were named.",
    )
    add("--fairgate-report", metavar="DIR", help="Write the audit report to DIR.")
    add(
        "--fairgate-profile",
        choices=("failed", "always", "never"),
        help="When to compute the causal profile. Default: always with a report, else failed.",
    )
    add(
        "--fairgate-whole-profile",
        action="store_true",
        help="Let profiles take as long as they need.",
    )
    add("--fairgate-baseline", metavar="PATH", help="Default: fairgate-baseline.json in the root.")
    add("--fairgate-update", action="store_true", help="Write this run's values to the baseline.")
    add("--fairgate-prune", action="store_true", help="Drop baseline entries that no gate uses.")
    add("--fairgate-trial", action="store_true", help="Try mitigation methods on failed gates.")
    add("--fairgate-markers", help=argparse.SUPPRESS)  # where `fairgate trial` wants their limits
    add(
        "--fairgate-examples",
        metavar="N",
        type=int,
        help="Show up to N raw rows whose decision changes, in a CDS check's message and report.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if "PYTEST_XDIST_WORKER" not in os.environ:  # one may replace a worker that crashed
        startup.discard_earlier_report(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "fairgate([name], **limits): check limits such as max_spd=0.1 on every Audit among "
        "the test's fixtures, or name a configured audit.",
    )

    def observer(*comparison: Any) -> None:
        _run(config).judge.observe(*comparison)

    observers.append(observer)
    config.add_cleanup(lambda: observers.remove(observer))
    if not hasattr(config, "workerinput"):
        startup.discard_earlier_report(config, config.option)
    startup.refuse_other_files(config)
    asked = any(value for name, value in vars(config.option).items() if name.startswith("fairgate"))
    config.stash[_UNREACHED] = startup.files_out_of_reach(config)
    files = startup.files_above(startup.folders_of(config, config.args)) + config.stash[_UNREACHED]
    # An xdist controller runs no test itself, so nothing later would wake it.
    if asked or files or getattr(config.option, "tx", None):
        _run(config)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not startup.may_have_gates(file_path):
        return None
    from pytest_fairgate.plugin.collecting.discovery import OtherProject

    own = file_path.resolve() == _run(parent.config).configured.path
    return None if own else OtherProject.from_parent(parent, path=file_path)


def _run(config: pytest.Config) -> "Run":
    if _RUN not in config.stash:
        from pytest_fairgate.plugin.run import Run

        folders = startup.folders_of(config, config.args)
        config.stash[_RUN] = Run(config, folders, config.stash[_UNREACHED])
    return config.stash[_RUN]


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    """Gates fail here, since a failure in a fixture would show as an error."""
    __tracebackhide__ = True
    for mark in item.iter_markers():
        is_near = mark.name != "fairgate" and "fairgate" in mark.name.lower().replace("_", "")
        if is_near and any(key.startswith(("max_", "min_")) for key in mark.kwargs):
            pytest.fail(f"The marker {mark.name} checks nothing. Spell it fairgate.", pytrace=False)
    try:
        result = yield
    except AssertionError as error:
        if _RUN in item.config.stash:
            _run(item.config).judge.explain_assertion(item, error)
        raise
    if _RUN in item.config.stash or item.get_closest_marker("fairgate"):
        _run(item.config).judge.after_test(item)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    _hide_rows(item, call, report)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_exception_interact(node: Any, call: pytest.CallInfo[Any], report: Any) -> None:
    """A test module may measure as it is imported."""
    if isinstance(node, pytest.Collector):
        _hide_rows(node, call, report)


def _hide_rows(node: Any, call: pytest.CallInfo[Any], report: Any) -> None:
    if call.excinfo and (_RUN in node.config.stash or "pytest_fairgate.audit" in sys.modules):
        from pytest_fairgate.plugin.judging.tracebacks import hide_rows

        hide_rows(node, call.excinfo.value, report)


@pytest.fixture
def fairgate_model(request: pytest.FixtureRequest) -> Any:
    """The configured audit's model. Override it in conftest.py to load the model your own way."""
    run = _run(request.config)
    return run.supply.model_for_test(run.configured_audit(request.node))


@pytest.fixture
def fairgate_data(request: pytest.FixtureRequest) -> Any:
    """The configured audit's rows. Override it in conftest.py to load them your own way."""
    run = _run(request.config)
    return run.supply.rows_for_test(run.configured_audit(request.node))


@pytest.fixture
def fairgate(request: pytest.FixtureRequest, fairgate_model: Any, fairgate_data: Any) -> Any:
    """The only configured Audit, or the one named by @pytest.mark.fairgate("name")."""
    run = _run(request.config)
    return run.supply.audit_for_test(request.node, run.configured_audit(request.node))
