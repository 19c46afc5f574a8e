"""Completing what the command line says of an audit, and adding it once it is seen to work."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.tables import Table, open_table
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.scaffold.protecting import (
    Suggestion,
    literal,
    protected_entries,
    suggestions,
)
from pytest_fairgate.gate.scaffold.trying import Draft, accuracy_of, outcomes_in
from pytest_fairgate.gate.scaffold.writing import append, audit_table
from pytest_fairgate.models.files.references import is_reference, resolve

_LABEL_NAME = re.compile(r"label|target|y|y.true|outcome|class", re.I)
_FILE_KEYS = ("data", "model", "transform", "train")
_ROLES = ("label", "prediction", "score")
_MOST_CLASSES_LISTED = 12
# Cures that an error may name, and that only pyproject.toml can express.
_WITHOUT_A_FLAG = {"allow_constant": True, "missing": "drop"}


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
    table = open_table(
        resolve(data, config.root) if is_reference(data) else config.root / data,
        [*roles, *(text.partition("=")[0] for text in keys.get("protected", []))],
    )
    labels = [column for column in table.columns if _LABEL_NAME.fullmatch(str(column))]
    if "label" not in keys and len(labels) == 1 and labels[0] not in roles:
        keys["label"] = labels[0]
        roles += labels
    keys["protected"] = protected_entries(table, keys.get("protected"), roles)
    _type_classes(keys, table)

    audit = _tried(Draft(config, name, keys, table))
    without_cds = {one: why for one in audit.protected if (why := audit.cds(one).reason)}
    # Naming guessed features would vouch for them, which only the user can do.
    if "model" in keys and not without_cds:
        keys["features"] = audit.features
    keys["limits"] = _limits(audit, [one for one in audit.protected if one not in without_cds])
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


def _limits(audit: Audit, with_cds: list[str]) -> dict[str, Any]:
    limits: dict[str, Any] = {"max_spd": 0.1}
    if len(audit.protected) > 1:
        limits["max_gds"] = 0.2
    if with_cds == audit.protected and _has_joint_cds(audit):
        limits["max_cds"] = 0.05
    elif with_cds:
        limits["max_cds"] = dict.fromkeys(with_cds, 0.05)
    if audit.dataset.label is not None:
        limits["min_accuracy"] = max(0, math.floor(accuracy_of(audit) * 100) - 3) / 100
    return limits


def _has_joint_cds(audit: Audit) -> bool:
    try:
        return not audit.cds().reason
    except FairgateError:  # together the attributes have too many counterfactuals
        return False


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
            "ratios upside down." + (f" {column!r} holds {listing(seen)}." if are_classes else "")
        )
    for key in keys.keys() & {"favorable", "classes"}:
        keys[key] = [text if text in seen else literal(text) for text in keys[key]]
    if len(keys["favorable"]) == 1:
        keys["favorable"] = keys["favorable"][0]
