"""The audits among a test's fixtures, and what to call one that has no name."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pytest

from pytest_fairgate.plugin import internals
from pytest_fairgate.privacy import is_library_file

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit

_MOST_MEMBERS = 1_000  # a larger collection is data
_DEEPEST = 4
_CONTAINERS = dict, list, tuple, set


def audits_of(item: pytest.Item) -> dict[str, "Audit"]:
    """Each distinct audit, under the first fixture that gives it."""
    kind = getattr(sys.modules.get("pytest_fairgate.audit"), "Audit", ())
    found: dict[str, Audit] = {}
    for name, value in _fixture_values(item):
        if isinstance(value, kind) and value not in found.values():
            found[name] = value
    return found


def _fixture_values(item: pytest.Item) -> Iterator[tuple[str, Any]]:
    """Those requested while the test ran too, and then the members of any that hold several."""
    level = list(internals.fixture_values(item).items())
    for _ in range(_DEEPEST):
        yield from level
        members = ((f"{name}[{key}]", one) for name, value in level for key, one in _members(value))
        level = list(islice(members, 20 * _MOST_MEMBERS))


def _members(value: Any) -> Iterable[tuple[Any, Any]]:
    # Not a library's objects: a trial holds audits too, which the test did not ask to have checked.
    home = getattr(sys.modules.get(type(value).__module__), "__file__", None)
    if isinstance(value, SimpleNamespace) or (home and not is_library_file(home)):
        value = value if isinstance(value, _CONTAINERS) else getattr(value, "__dict__", None)
    if not isinstance(value, _CONTAINERS) or len(value) > _MOST_MEMBERS:
        return ()
    return value.items() if isinstance(value, dict) else enumerate(value)


def name_of(audit: "Audit", item: pytest.Item) -> str:
    """Its own name, else its fixture's with the parameters that shape it, else the test's."""
    if audit.name is not None:
        return str(audit.name)
    fixture = next((name for name, one in audits_of(item).items() if one is audit), None)
    if fixture is None:
        return item.name
    call = getattr(item, "callspec", None)
    return (
        f"{fixture}[{call.id}]"
        if call and _needs(item, fixture.partition("[")[0]) & call.params.keys()
        else fixture
    )


def _needs(item: pytest.Item, fixture: str) -> set[str]:
    """`fixture`, and all that it requests, directly or not."""
    found, waiting = set(), [fixture]
    while waiting:
        found.add(name := waiting.pop())
        waiting += [one for one in internals.requested_by(item, name) if one not in found]
    return found
