"""What --probabilities and --reference add to the entries of `protected`."""

from typing import Any

from pytest_fairgate.data.tables import Table
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.gate.scaffold.protecting import literal


def probable_entries(given: list[list[str]]) -> list[dict[str, Any]]:
    """An entry for each NAME GROUP=COLUMN GROUP=COLUMN ..."""
    example = "--probabilities race White=p_white Black=p_black"
    entries = []
    for name, *pairs in given:
        if "=" in name:
            raise FairgateError(f"Name the attribute first, as in {example}.")
        entries.append({"name": name, "probabilities": _pairs(pairs, example)})
    return entries


def with_references(table: Table, entries: list[Any], given: list[str]) -> list[Any]:
    """`entries`, with the reference group that each NAME=GROUP gives."""
    by_name = {entry["name"] if isinstance(entry, dict) else entry: entry for entry in entries}
    for name, group in _pairs(given, "--reference race=White").items():
        require_known("protected attribute", name, by_name)
        entry = by_name[name] if isinstance(by_name[name], dict) else {"name": name}
        # On a command line everything is text; the column's own values say what was meant.
        is_column = entry.keys() == {"name"} and name in table.columns
        is_text = not is_column or group in table.read([name])[name].dropna().unique().tolist()
        by_name[name] = entry | {"reference": group if is_text else literal(group)}
    return list(by_name.values())


def _pairs(texts: list[str], example: str) -> dict[str, str]:
    parts = [text.partition("=") for text in texts]
    pairs = {key: value for key, _, value in parts if key and value}
    if len(pairs) < len(texts):
        raise FairgateError(f"Give each name once, with '=' and its value, as in {example}.")
    return pairs
