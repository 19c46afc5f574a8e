"""`fairgate init`: look at a table and a model, and write a configuration that is seen to work."""

import math
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.columns import distinct, is_numeric
from pytest_fairgate.data.tables import Table, open_table
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.gate.config import Config, parse_config
from pytest_fairgate.gate.project import Project
from pytest_fairgate.models.files.references import is_reference, resolve
from pytest_fairgate.storage import write_atomically

_PROTECTED_NAME = re.compile(
    r"sex|gender|race|ethnicity|ethnic.group|age|religion|disability|disabled|nationality", re.I
)
_LABEL_NAME = re.compile(r"label|target|y|y.true|outcome|class", re.I)
_MOST_PLAIN_NUMBERS = 10
_FILE_KEYS = ("data", "model", "transform", "train")


@dataclass(frozen=True)
class Scaffold:
    audit: Audit
    config: Config
    toml: str  # the table that was added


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
    source = (
        resolve(keys["data"], config.root)
        if is_reference(keys["data"])
        else config.root / keys["data"]
    )
    named = [keys[key] for key in ("label", "prediction", "score") if key in keys]
    table = open_table(
        source, [*named, *(text.partition("=")[0] for text in keys.get("protected", []))]
    )
    keys["protected"] = _protected(table, keys.get("protected"))
    labels = [column for column in table.columns if _LABEL_NAME.fullmatch(str(column))]
    if "label" not in keys and len(labels) == 1 and labels[0] not in named:
        keys["label"] = labels[0]
    _type_classes(keys, table)

    audit = _try_with_classes(config, name, keys, table)
    if "model" in keys:
        keys["features"] = audit.features
    keys["limits"] = {"max_spd": 0.1} | ({"max_gds": 0.2} if len(audit.protected) > 1 else {})
    measurable = [one for one in audit.protected if _has_cds(audit, one)]
    if measurable == audit.protected and _has_cds(audit, *measurable):
        keys["limits"]["max_cds"] = 0.05
    elif measurable:
        keys["limits"]["max_cds"] = dict.fromkeys(measurable, 0.05)
    if "label" in keys:
        keys["limits"]["min_accuracy"] = max(0, math.floor(audit.accuracy().value * 100) - 3) / 100
    return Scaffold(audit, *_write(config, name, keys))


def _has_cds(audit: Audit, *attributes: str) -> bool:
    try:
        return audit.cds(*attributes).exact is not None
    except FairgateError:
        if len(attributes) == 1:
            raise
        return False  # together they have too many counterfactuals


def _from_root(source: str, root: Path) -> str:
    return source if is_reference(source) else Path(os.path.relpath(source, root)).as_posix()


def _protected(table: Table, given: list[str] | None) -> list[Any]:
    """From NAME or NAME=CUT,CUT. A numeric column without cuts is cut at its outer tenths."""
    texts = given or [name for name in table.columns if _PROTECTED_NAME.fullmatch(str(name))]
    if not texts:
        raise FairgateError(
            f"Name the protected columns with --protected: {listing(table.columns, 40)}."
        )
    attributes: list[Any] = []
    for text in texts:
        name, _, cuts = text.partition("=")
        if name in table.columns and not cuts:
            column = table.read([name])[name]
            if is_numeric(column) and column.nunique() > _MOST_PLAIN_NUMBERS:
                # One cut in the middle would hide a gap at both ends, which is common for age.
                cuts = ",".join(map(str, column.quantile([0.1, 0.9], interpolation="lower")))
        attributes.append(
            {"name": name, "cuts": list(map(_literal, cuts.split(",")))} if cuts else name
        )
    return attributes


def _type_classes(keys: dict[str, Any], table: Table) -> None:
    """On a command line everything is text; the table's own values say what was meant."""
    column = keys.get("prediction", keys.get("label"))
    seen = _values_of(table, column)
    if "favorable" not in keys:
        raise FairgateError(
            "Say which class is good for the person with --favorable; a guess could turn the "
            "ratios upside down." + (f" {column!r} holds {listing(seen)}." if seen else "")
        )
    for key in keys.keys() & {"favorable", "classes"}:
        keys[key] = [text if text in seen else _literal(text) for text in keys[key]]
    if len(keys["favorable"]) == 1:
        keys["favorable"] = keys["favorable"][0]


def _literal(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text


def _try_with_classes(config: Config, name: str, keys: dict[str, Any], table: Table) -> Audit:
    """Where a model numbers its two outputs and the labels are words, accuracy tells the order."""
    try:
        audit = _try(config, name, keys, table)
    except FairgateError:
        if "classes" in keys or not {"model", "label"} <= keys.keys():
            raise
        labels = _values_of(table, keys["label"])
        if len(labels) != 2 or keys["favorable"] not in labels:
            raise
        tried = [
            _try(config, name, keys | {"classes": one}, table) for one in (labels, labels[::-1])
        ]
        audit = max(tried, key=lambda one: one.accuracy().value)
        keys["classes"] = audit.classifier.classes
    if "label" in keys and len(audit.classifier.rule.classes) == 2 and audit.accuracy().value < 0.4:
        raise FairgateError(
            f"Only {audit.accuracy():.0%} of the decisions match {keys['label']!r}, so the classes "
            "are probably the wrong way round."
        )
    return audit


def _values_of(table: Table, column: Any) -> list[Any]:
    return distinct(table.read([column])[column])[1].tolist() if column in table.columns else []


def _try(config: Config, name: str, keys: dict[str, Any], table: Table) -> Audit:
    draft = parse_config(config.path, {"audits": {name: keys}})
    project, configured = Project(draft), draft.audits[name]
    audit = project.audit(configured, project.model(configured), table)
    if reason := audit.spd().reason:
        raise FairgateError(f"This audit could never pass, because {reason}.")
    return audit


def _write(config: Config, name: str, keys: dict[str, Any]) -> tuple[Config, str]:
    section = tomlkit.table()
    for key, value in keys.items():
        section[key] = _inline(value)
    added = tomlkit.dumps({"tool": {"fairgate": {"audits": {name: section}}}})
    old = config.path.read_bytes().decode() if config.path.exists() else ""
    # Appending leaves every existing byte as it is.
    newline = "\r\n" if "\r\n" in old else "\n"
    gap = "" if not old.strip() else "\n" if old.endswith("\n") else "\n\n"
    text = old + (gap + added).replace("\n", newline)
    try:
        table = tomllib.loads(text.removeprefix("\ufeff"))["tool"]["fairgate"]
    except tomllib.TOMLDecodeError as error:
        raise FairgateError(
            f"Cannot extend {config.path} ({error}). Add this by hand:\n{added}"
        ) from error
    updated = parse_config(config.path, table)
    write_atomically(config.path, text)
    return updated, added


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(part) for key, part in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
