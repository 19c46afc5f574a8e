"""The audits among a test's fixtures, and what to call one that has no name."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_fairgate.plugin import internals

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit

_MOST_MEMBERS = 1_000  # a larger collection is data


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
    values = internals.fixture_values(item)
    yield from values.items()
    for name, value in values.items():
        if isinstance(value, dict | list | tuple) and len(value) <= _MOST_MEMBERS:
            members = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{key}]", member) for key, member in members)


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
