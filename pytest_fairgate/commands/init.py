"""`fairgate init`: add an audit to pyproject.toml, and show how it fares."""

import argparse
import re
from pathlib import Path

from pytest_fairgate.commands.shared import configured_gatekeeper, safe
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import load_config
from pytest_fairgate.report.record import no_findings
from pytest_fairgate.report.text.wording import STATUS_WORDS, headline, rule_text

_INIT_FLAGS = {
    "trusted": "--trusted",
    "architecture": "--architecture MODULE:CLASS",
    "transform": "--transform MODULE:FUNCTION",
    "features": "--features A B",
    "classes": "--classes FIRST SECOND",
    "cuts": "--protected NAME=CUT,CUT",
}


def run(options: argparse.Namespace) -> None:
    from pytest_fairgate.gate.scaffold import add_audit
    from pytest_fairgate.report.build.checks import Recorder

    given = {key: value for key, value in vars(options).items() if value is not None}
    del given["command"]
    name = given.pop("name", Path(options.data.rpartition(":")[2]).name.partition(".")[0])
    try:
        made = add_audit(load_config(Path.cwd() / "pyproject.toml"), name, given)
    except FairgateError as error:
        # The causes are worded for configuration and Python, where these have no dashes.
        flags = [flag for key, flag in _INIT_FLAGS.items() if re.search(rf"\b{key}\b", str(error))]
        hint = f"\nWith this command, write: {', '.join(flags)}" if flags else ""
        raise FairgateError(f"{error}{hint}") from error
    print(safe(f"Added to {made.config.path}:\n\n{made.toml}"))
    findings, recorder, gatekeeper = no_findings(), Recorder(), configured_gatekeeper(made.config)
    for check in made.config.audits[name].checks:
        verdict = gatekeeper.judge(made.audit, name, check)
        record = recorder.record(
            findings, verdict, {"test": "", "source": "configuration", "file": "", "line": 1}
        )
        print(safe(f"{STATUS_WORDS[verdict.status]}  {headline(record)}"))
    print(safe(rule_text(next(iter(findings["audits"].values())))))
    if made.audit.dataset.label is None:
        print("\nNo label was found. With --label, accuracy and error rates can be gated too.")
    print("\nThe limits and any cuts are starting points: set your own, then run pytest.")
