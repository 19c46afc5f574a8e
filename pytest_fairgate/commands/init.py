"""`fairgate init`: add an audit to pyproject.toml, and show how it fares."""

import argparse
import re
from pathlib import Path
from typing import Any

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
    "count=": "--count COLUMN",
    "task": "--task regression",
    "select": "--select share=0.3",
    "missing='drop": "--missing drop",
    "min_group_size": "--min-group-size N",
}
_FOR_MODELS = ("trusted", "architecture", "transform", "features")


def run(options: argparse.Namespace) -> None:
    from pytest_fairgate.gate.scaffold.adding import add_audit
    from pytest_fairgate.gate.scaffold.writing import toml_value
    from pytest_fairgate.report.build.checks import Recorder

    given = {key: value for key, value in vars(options).items() if value is not None}
    del given["command"], given["arguments"]
    name = given.pop("name", Path(options.data.rpartition(":")[2]).name.partition(".")[0])
    try:
        made = add_audit(load_config(Path.cwd() / "pyproject.toml"), name, given)
    except FairgateError as error:
        # A note is a table to add by hand. It stays last, so that it can be copied.
        parts = [f"{error}{_flags_for(str(error), given)}", *getattr(error, "__notes__", [])]
        raise FairgateError("\n".join(parts)) from error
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
    for attribute, reason in made.without_cds.items():
        print(safe(f"\nCDS by {attribute} is not gated, because {reason}."))
    if made.unprotected:
        print("\nThese columns look protected and are NOT gated. To gate one, add it to protected:")
    for one in made.unprotected:
        print(safe(f"  # {one.name} {one.advice}" if one.advice else f"  {toml_value(one.entry)},"))
    print("\nThe limits and any cuts are starting points: set your own, then run pytest.")


def _flags_for(cause: str, given: dict[str, Any]) -> str:
    """Most causes are worded for configuration and Python, where options have no dashes."""
    flags = [
        flag
        for key, flag in _INIT_FLAGS.items()
        if re.search(rf"(?<!-)\b{key}\b", cause) and ("model" in given or key not in _FOR_MODELS)
    ]
    return f"\nWith this command, write: {', '.join(flags)}" if flags else ""
