"""The options of a run: from the command line, or else from `[tool.fairgate]`."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import DEFAULT_NAME
from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.finishing.completeness import narrowed_by_arguments


@dataclass(frozen=True)
class Options:
    always_collect: bool
    report: Path | None
    profile: str
    profile_asked: bool
    whole_profile: bool
    baseline: Path
    update: bool
    prune: bool
    trial: bool
    examples: int


def read_options(config: pytest.Config, configured: Config, elsewhere: list[str]) -> Options:
    """`elsewhere` describes the audits that other projects under the root have."""
    _refuse_misuse(config, configured, elsewhere)

    def path(name: str) -> Path | None:
        if given := config.getoption(f"fairgate_{name}"):
            return config.invocation_params.dir / Path(given).expanduser()
        return configured.root / configured.table[name] if name in configured.table else None

    report = path("report")
    profile = config.getoption("fairgate_profile") or configured.table.get("profile")
    return Options(
        always_collect=config.getoption("fairgate") or configured.table.get("fairgate", False),
        report=report,
        baseline=path("baseline")
        or (configured.root if configured.table else config.rootpath) / DEFAULT_NAME,
        update=bool(config.getoption("fairgate_update")),
        prune=bool(config.getoption("fairgate_prune")),
        trial=config.getoption("fairgate_trial") or configured.table.get("trial", False),
        examples=max(
            0, config.getoption("fairgate_examples") or configured.table.get("examples", 0)
        ),
        profile_asked=bool(profile or config.getoption("fairgate_whole_profile")),
        whole_profile=bool(config.getoption("fairgate_whole_profile")),
        profile=profile or ("always" if report else "failed"),
    )


def _refuse_misuse(config: pytest.Config, configured: Config, elsewhere: list[str]) -> None:
    for flag in ("--fairgate-update", "--fairgate-prune"):
        if config.getoption(flag) and flag not in config.invocation_params.args:
            raise FairgateError(
                f"{flag} is set in addopts or PYTEST_ADDOPTS, where every run would rewrite the "
                "baseline that max_regression compares with. Remove it there, and give it on the "
                "command line when you mean to change the baseline."
            )
    if config.getoption("fairgate_prune") and (narrowed := narrowed_by_arguments(config)):
        raise FairgateError(
            f"--fairgate-prune needs the whole suite, and {narrowed} makes this a partial run. "
            "Run it in the project's root, with no paths or filters."
        )
    if config.getoption("fairgate") and not configured.audits:
        found = f"There is {elsewhere[0]}" if elsewhere else "Add one, or leave out --fairgate"
        raise FairgateError(
            f"--fairgate asks for the configured gates, and {configured.path} has no "
            f"[tool.fairgate.audits.NAME] table. {found}."
        )
