"""The limits of all the collected tests' markers, so that a trial can aim at every one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import Config
from pytest_fairgate.plugin.collecting.marker import Marker, read_marker


def on_configured(
    items: Sequence[pytest.Item], configured: Config, audit: str
) -> list[dict[str, Any]]:
    """Of the markers that name `audit`, or whose test gets it as the fixture `fairgate`."""
    is_only = list(configured.audits) == [audit]
    return [
        marker.limits
        for marker, fixtures in _markers(items)
        if marker.audit == audit or (is_only and "fairgate" in fixtures)
    ]


def on_fixture(items: Sequence[pytest.Item], fixture: str) -> list[dict[str, Any]]:
    """Of the markers whose test asks for `fixture`."""
    return [marker.limits for marker, fixtures in _markers(items) if fixture in fixtures]


def write(items: Sequence[pytest.Item], configured: Config, file: Path) -> None:
    """For `fairgate trial`, which runs no test."""
    limits = {name: on_configured(items, configured, name) for name in configured.audits}
    file.write_text(json.dumps(limits, default=float), encoding="utf-8")


def _markers(items: Sequence[pytest.Item]) -> Iterator[tuple[Marker, Sequence[str]]]:
    for item in items:
        with suppress(FairgateError):  # which that test reports
            if item.get_closest_marker("fairgate") and (marker := read_marker(item)).limits:
                yield marker, getattr(item, "fixturenames", ())
