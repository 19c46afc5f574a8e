"""Configuration typed under a wrong table name, which would leave a build green with no gate."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from pytest_fairgate.errors import FairgateError

_Place = tuple[str, ...]


def refuse_misplaced_tables(document: dict[str, Any]) -> None:
    """Raise if a table of pyproject.toml outside `[tool.fairgate]` was meant for us."""
    for place, table in _tables(document, ()):
        if _is_named_for_us(place, table) or _is_an_audit(place, table):
            typed = ".".join(f'"{key}"' if "." in key else key for key in place)
            meant = "tool.fairgate.audits.NAME" if "protected" in table else "tool.fairgate"
            raise FairgateError(f"Unknown table [{typed}]. Did you mean [{meant}]?")


def _tables(table: dict[str, Any], above: _Place) -> Iterator[tuple[_Place, dict[str, Any]]]:
    for key, value in table.items():
        place = (*above, key)
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict) and place not in (
                ("tool", "fairgate"),
                ("dependency-groups",),
            ):
                yield place, part
                yield from _tables(part, place)


def _is_named_for_us(place: _Place, table: dict[str, Any]) -> bool:
    name = re.sub(r"^(tools?)?(pytest)?", "", re.sub(r"[\W_]", "", place[-1].lower()))
    if not get_close_matches(name, ["fairgate"], cutoff=0.8):
        return False
    # Further down, our name is as likely that of a dependency, a task or an environment.
    near_the_top = {key.lower() for key in place[1:-1]} <= {"pytest", "ini_options"}
    return near_the_top or any(
        isinstance(table.get(key), dict | list) for key in ("audits", "audit", "waivers")
    )


def _is_an_audit(place: _Place, table: dict[str, Any]) -> bool:
    in_audits = any("audit" in key.lower() for key in place)
    return {"protected", "favorable"} <= table.keys() and (in_audits or "limits" in table)
