"""All that the plugin needs of pytest and that pytest does not publish.

tests/plugin/test_internals.py fails if any of it changes.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pytest


def request_of(item: pytest.Function) -> pytest.FixtureRequest:
    """What a test would get from the fixture `request`."""
    return item._request


def fixture_values(item: pytest.Item) -> dict[str, Any]:
    """The values of a test's fixtures, with those that it requested while it ran."""
    values = dict(getattr(item, "funcargs", None) or {})
    for name, one in getattr(getattr(item, "_request", None), "_fixture_defs", {}).items():
        if one.cached_result is not None:
            values.setdefault(name, one.cached_result[0])
    return values


def requested_by(item: Any, fixture: str) -> list[str]:
    """The fixtures that the definitions of `fixture`, as `item` sees them, ask for."""
    return [name for one in _definitions(item, fixture) for name in one.argnames]


def fixture_function(item: Any, fixture: str) -> Callable[..., Any]:
    """The function that gives `fixture` to `item`: of several, the closest."""
    function: Callable[..., Any] = _definitions(item, fixture)[-1].func
    return function


def definitions_at(node: Any, fixture: str) -> Sequence[pytest.FixtureDef[Any]]:
    """The definitions of `fixture` that `node` sees. The last one wins."""
    return node.session._fixturemanager.getfixturedefs(fixture, node) or ()


def _definitions(item: Any, fixture: str) -> Sequence[Any]:
    known = item._fixtureinfo.name2fixturedefs.get(fixture)  # parameters are only here
    return known or definitions_at(item, fixture)


def strip_values(longrepr: Any, edit: Callable[[list[str]], list[str]]) -> None:
    """Take arguments and locals out of a drawn traceback, and `edit` the lines of its errors."""
    for trace, crash, _ in _links(longrepr):
        if crash is not None:
            crash.message = "\n".join(edit(crash.message.split("\n")))
        for entry in trace.reprentries:
            entry.reprfuncargs = entry.reprlocals = None
            entry.lines = edit(list(entry.lines))


def drop_causes(longrepr: Any) -> None:
    """Leave only the last error of a drawn chain."""
    if hasattr(longrepr, "chain"):
        longrepr.chain = longrepr.chain[-1:]


def _links(longrepr: Any) -> Iterator[tuple[Any, Any, Any]]:
    if hasattr(longrepr, "reprtraceback"):
        yield from getattr(longrepr, "chain", [(longrepr.reprtraceback, longrepr.reprcrash, None)])
