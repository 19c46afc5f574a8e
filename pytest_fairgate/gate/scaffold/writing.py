"""An audit's table as TOML, and adding it to pyproject.toml."""

import tomllib
from typing import Any

import tomlkit

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import Config, parse_config
from pytest_fairgate.storage import write_atomically


def audit_table(name: str, keys: dict[str, Any]) -> str:
    """The TOML of one audit."""
    section = tomlkit.table()
    for key, value in keys.items():
        section[key] = _inline(value)
    return tomlkit.dumps({"tool": {"fairgate": {"audits": {name: section}}}})


def toml_value(value: Any) -> str:
    """`value` as it is written on the right of a key."""
    return str(tomlkit.item(_inline(value)).as_string())


def append(config: Config, added: str) -> Config:
    """Add TOML to the end of pyproject.toml, unless the result would not be valid."""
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
    return updated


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
