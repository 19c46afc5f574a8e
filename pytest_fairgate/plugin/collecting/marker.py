"""`@pytest.mark.fairgate`, merged over a test's function, class and module."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.limits import validate_limits


@dataclass(frozen=True)
class Marker:
    audit: str | None
    limits: dict[str, Any]


def _closest_first(item: pytest.Item) -> Iterator[pytest.Mark]:
    """pytest lists a function's marks before its parameter's, and a base's before its class's."""
    for node in reversed(item.listchain()):
        closer = list(getattr(getattr(node, "callspec", None), "marks", ()))
        for cls in node.obj.__mro__ if isinstance(node, pytest.Class) else ():
            own = vars(cls).get("pytestmark", [])
            closer += [
                getattr(one, "mark", one) for one in (own if isinstance(own, list) else [own])
            ]
        yield from (mark for mark in (*closer, *node.own_markers) if mark.name == "fairgate")


def read_marker(item: pytest.Item) -> Marker:
    """For the audit's name and for each limit, the marker closest to the test wins."""
    audit, limits = None, dict[str, Any]()
    for mark in _closest_first(item):
        if not mark.args and not mark.kwargs:
            raise FairgateError(
                "This fairgate marker checks nothing. Give it a limit, such as max_spd=0.1, or "
                "the name of a configured audit."
            )
        if len(mark.args) > 1 or not all(isinstance(name, str) for name in mark.args):
            raise FairgateError(
                f"A fairgate marker takes one audit's name, not {mark.args!r}. Give limits by "
                "keyword, as in max_spd=0.1."
            )
        validate_limits(mark.kwargs)
        audit = audit or next(iter(mark.args), None)
        limits = {**mark.kwargs, **limits}
    return Marker(audit, limits)
