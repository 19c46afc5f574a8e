"""Completing what the command line says of an audit, and adding it once it is seen to work."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.tables import Table, open_table
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.scaffold.group_flags import probable_entries, with_references
from pytest_fairgate.gate.scaffold.protecting import (
    Suggestion,
    literal,
    protected_entries,
    suggestions,
)
from pytest_fairgate.gate.scaffold.starting_limits import starting_limits, why_no_cds
from pytest_fairgate.gate.scaffold.trying import Draft, outcomes_in
from pytest_fairgate.gate.scaffold.writing import append, audit_table
from pytest_fairgate.models.files.references import is_reference, resolve

_LABEL_NAME = re.compile(r"label|target|y|y.true|outcome|class", re.I)
_FILE_KEYS = ("data", "model", "transform", "train")
_ROLES = ("label", "prediction", "score", "weight", "count", "query", "within", "adjust_for")
_MOST_CLASSES_LISTED = 12
# Cures that an error may name, and that only pyproject.toml can express.
_WITHOUT_A_FLAG = {"allow_constant": True}


@dataclass(frozen=True)
class Scaffold:
    """An audit that has been added.

    Attributes:
        audit: The audit itself.
        config: The configuration, now with it.
        toml: The table that was added.
        unprotected: The columns that look protected and are not.
        without_cds: Why CDS is not gated, for each attribute of a model for which it is not.
    """

    audit: Audit
    config: Config
    toml: str
    unprotected: list[Suggestion]
    without_cds: dict[str, str]


def add_audit(config: Config, name: str, given: dict[str, Any]) -> Scaffold:
    """Complete the `given` keys, try the audit, and only then add it to pyproject.toml."""
    if name in config.audits:
        raise FairgateError(
            f"The audit {name!r} is already configured. Edit or delete its table, "
            "or add a second audit with --name."
        )
    if not given.keys() & {"model", "prediction", "score"}:
        raise FairgateError("Give a model, or a column of decisions with --prediction or --score.")
    keys: dict[str, Any] = {
        key: _from_root(value, config.root) if key in _FILE_KEYS else value
        for key, value in given.items()
    }
    data, roles = keys["data"], [keys[key] for key in _ROLES if key in keys]
    probable = probable_entries(keys.pop("probabilities", []))
    roles += [column for entry in probable for column in entry["probabilities"].values()]
    table = open_table(
        resolve(data, config.root) if is_reference(data) else config.root / data,
        [*roles, *(text.partition("=")[0] for text in keys.get("protected", []))],
    )
    labels = [column for column in table.columns if _LABEL_NAME.fullmatch(str(column))]
    if "label" not in keys and len(labels) == 1 and labels[0] not in roles:
        keys["label"] = labels[0]
        roles += labels
    entries = protected_entries(table, keys.get("protected"), roles, probable)
    keys["protected"] = with_references(table, entries, keys.pop("reference", []))
    _type_classes(keys, table)

    audit = _tried(Draft(config, name, keys, table))
    without_cds = {one: why for one in audit.protected if (why := why_no_cds(audit, one))}
    # Naming guessed features would vouch for them, which only the user can do.
    if "model" in keys and not without_cds:
        keys["features"] = audit.features
    keys["limits"] = starting_limits(
        audit, [one for one in audit.protected if one not in without_cds]
    )
    unprotected = suggestions(table, [*roles, *audit.protected])
    toml = audit_table(name, keys)
    return Scaffold(
        audit, append(config, toml), toml, unprotected, without_cds if "model" in keys else {}
    )


def _tried(draft: Draft) -> Audit:
    try:
        return draft.tried()
    except FairgateError as error:
        cures = {key: value for key, value in _WITHOUT_A_FLAG.items() if f"{key}=" in str(error)}
        if cures:
            toml = audit_table(draft.name, draft.keys | cures | {"limits": {"max_spd": 0.1}})
            error.add_note(
                f"This command has no flag for {', '.join(cures)}. To set it, add this to "
                f"pyproject.toml by hand:\n\n{toml}"
            )
        raise


def _from_root(source: str, root: Path) -> str:
    return source if is_reference(source) else Path(os.path.relpath(source, root)).as_posix()


def _type_classes(keys: dict[str, Any], table: Table) -> None:
    """On a command line everything is text; the table's own values say what was meant."""
    column = keys.get("prediction", keys.get("label"))
    seen = outcomes_in(table, column, [*keys.get("favorable", []), *keys.get("classes", [])])
    if "favorable" not in keys:
        are_classes = 0 < len(seen) <= _MOST_CLASSES_LISTED
        raise FairgateError(
            "Say which class is good for the person with --favorable; a guess could turn the "
            "ratios upside down."
            + (
                f" {column!r} holds {listing(seen)}."
                if are_classes
                else " For a regression, write --favorable higher or --favorable lower."
            )
        )
    for key in keys.keys() & {"favorable", "classes"}:
        keys[key] = [text if text in seen else literal(text) for text in keys[key]]
    if len(keys["favorable"]) == 1:
        keys["favorable"] = keys["favorable"][0]
