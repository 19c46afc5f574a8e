"""What a model holds now, so that a changed model is measured afresh and reported as changed.

Any object can be a model, so its parts are walked: attributes, weights and, for the user's own
code, the code itself with the closures and globals that it reads.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Collection, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from pytest_fairgate.models.parts import PLAIN, Parts, hashed, opened, package

Path = tuple[Any, ...]  # the way from the model to one of its parts

_MOST_PARTS = 300_000


class Identity:
    """The digest of each part of a model, at one moment."""

    def __init__(self, *stages: Any, ignoring: Collection[Path] = frozenset()) -> None:
        """`stages` are the model and any transforms."""
        self._stages, self._ignored = stages, frozenset(ignoring)
        # The user's project may be installed like any library.
        self._homes = {package(one.__module__) for one in stages if isinstance(one, FunctionType)}
        self._digests: dict[Path, Any] = {}
        self._before_running: dict[Path, Any] = {}
        self._tallies: set[Path] = set()  # the parts in which a model could keep count of calls
        self._is_whole = True
        self._walk()

    def after_running(self, run_again: Callable[[], None]) -> "Identity":
        """The model now, less the counters and logs that each run changes.

        What only the first run changes, such as weights that load when needed, still counts.
        """
        now = Identity(*self._stages)
        if now._tallies_unlike(self):
            run_again()
            now = Identity(*self._stages, ignoring=Identity(*self._stages)._tallies_unlike(now))
        now._before_running = self._digests
        return now

    def _tallies_unlike(self, other: "Identity") -> set[Path]:
        return {path for path in self._tallies if self._digests[path] != other._digests.get(path)}

    def is_current(self) -> bool:
        """Whether the model is still as it was."""
        return Identity(*self._stages, ignoring=self._ignored)._digests == self._digests

    def changes_from(self, other: "Identity") -> set[Path]:
        """The parts that differ, or that only one of the two has."""
        paths = self._digests.keys() | other._digests.keys()
        return {path for path in paths if self._digests.get(path) != other._digests.get(path)}

    def began_as(self, model: "Identity") -> bool:
        """Whether the first stage was as `model` has it, before the run that this came after."""

        def first_stage(digests: dict[Path, Any]) -> dict[Path, Any]:
            return {path: digest for path, digest in digests.items() if path[:1] == (0,)}

        return first_stage(self._before_running) == first_stage(model._digests)

    @property
    def digest(self) -> str | None:
        """The same in any process for the same model; None if some part could not be read."""
        if not self._is_whole:
            return None
        return hashlib.sha256(repr(list(self._digests.items())).encode()).hexdigest()

    def _walk(self) -> None:
        waiting: list[tuple[Path, Any]] = [((), self._stages)]
        seen: dict[int, tuple[Path, Any]] = {}  # holding each part keeps its id from being reused
        while waiting and len(self._digests) < _MOST_PARTS:
            path, value = waiting.pop()
            if path in self._ignored and not isinstance(value, Mapping):
                continue
            if type(value) in PLAIN or isinstance(value, np.generic):
                long = isinstance(value, str | bytes) and len(value) > 100
                self._digests[path] = hashed(value) if long else repr(value)
                self._tallies.update([] if long else [path])
            elif id(value) in seen:
                self._digests[path] = seen[id(value)][0]
            else:
                if not isinstance(value, tuple | frozenset):  # Python shares equal ones at will
                    seen[id(value)] = path, value
                summary, parts = self._open(value)
                if path not in self._ignored:
                    self._digests[path] = summary
                if isinstance(value, list | set | deque | Mapping):
                    self._tallies.update({path} - self._ignored)
                waiting += [((*path, key), part) for key, part in parts]
        self._is_whole &= not waiting

    def _open(self, value: Any) -> tuple[Any, Parts]:
        """A summary of `value` itself, and its parts."""
        try:
            summary, parts = opened(value, self._homes)
            return summary, list(parts)
        except Exception:  # any object can be part of a model
            self._is_whole = False
            return type(value).__qualname__, getattr(value, "__dict__", {}).items()


def model_digest(*stages: Any) -> str | None:
    """A digest of all that a model and its transforms hold; None if some part cannot be read."""
    return Identity(*stages).digest
