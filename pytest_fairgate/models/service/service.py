"""The wrapper that users put around a slow, paid or random model."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError, whole_number
from pytest_fairgate.models.identity import Identity
from pytest_fairgate.models.identity import Path as PartPath
from pytest_fairgate.models.service.meter import Meter


class Service:
    """A model that answers one row at a time, and that should be asked as seldom as can be.

    Each distinct input is sent once for each repeat. Checks on the model add at most a fifth to
    that. A failed gate is not profiled unless that is asked for.

    Args:
        function: Takes a row as a dict of its features, and returns a decision, a score or a score
            for each class. It may be `async`.
        cache: A folder that keeps answers between runs, until the function's source or `version`
            changes. The source includes your functions that it calls, and the texts and numbers
            that they read. No input is stored in the clear.
        max_calls: The most calls that this object may make. Work that would pass it is refused
            before it starts. Answers from the cache are free.
        repeats: How often to ask about each input, for a model whose answers vary.
        concurrency: The most calls that may be under way at once.
        version: Change it when the model changes in a way that its source does not show.

    Raises:
        FairgateError: An argument is wrong.

    Example:
        Four rows hold three distinct inputs, so they cost three calls.

        >>> service = Service(lambda row: "yes" if row["skill"] > 1 else "no")
        >>> rows = {"sex": list("FFMM"), "skill": [1, 2, 2, 2]}
        >>> audit = Audit(service, rows, protected="sex", favorable="yes")
        >>> audit.spd("sex").value, service.calls
        (0.5, 3)
    """

    def __init__(
        self,
        function: Callable[[dict[Any, Any]], Any],
        cache: str | os.PathLike[str] | None = None,
        max_calls: int | None = None,
        repeats: int = 1,
        concurrency: int = 1,
        version: str | float | None = None,
    ) -> None:
        if not callable(function) or isinstance(function, type | Service):
            raise FairgateError(
                f"A Service needs a function that takes one row, not a {type(function).__name__}."
            )
        if not isinstance(cache, str | os.PathLike | None):
            raise FairgateError(f"cache must be the path of a folder, not {cache!r}.")
        self.meter = Meter(
            function,
            None if cache is None else Path(cache).expanduser().resolve(),
            None if max_calls is None else whole_number("max_calls", max_calls, 0),
            whole_number("repeats", repeats, 1),
            whole_number("concurrency", concurrency, 1),
            None if version is None else str(version),
        )
        self.__name__ = getattr(function, "__name__", type(function).__name__)
        self._as_left: Identity | None = None  # the function, after its last call
        self._own_changes: set[PartPath] = set()  # what calling it changes, such as a log
        if cache is None:  # a cache is trusted until the source or the version changes
            self.meter.around_calls = self._watched

    @property
    def calls(self) -> int:
        """How many calls it has made, with those that failed. An answer from the cache is none."""
        return self.meter.calls

    def __call__(self, rows: Any) -> list[Any]:
        """Answer for some rows. The function is asked only about inputs that are new to it.

        Args:
            rows: A DataFrame, or a list with a dict for each row.

        Returns:
            The answer for each row; with `repeats`, the first one.

        Raises:
            FairgateError: `rows` is neither of those, the work would pass `max_calls`, or an answer
                is not a decision, a score or a list of scores. The function's own errors pass on.

        Example:
            >>> service = Service(lambda row: row["skill"] > 1)
            >>> service([{"skill": 1}, {"skill": 2}, {"skill": 2}]), service.calls
            ([False, True, True], 2)
        """
        self.refresh()
        return [answers[0] for answers in self.meter.answers(rows)]

    def refresh(self) -> None:
        """Forget the answers of a function that has been changed since it gave them.

        An audit does this by itself, and so does a call of the service. With a `cache`, only a
        change of the function's source or of `version` counts.

        Example:
            >>> rules = {"least": 2}
            >>> service = Service(lambda row: row["skill"] >= rules["least"])
            >>> service([{"skill": 1}])
            [False]
            >>> rules["least"] = 1
            >>> service.refresh()
            >>> service([{"skill": 1}]), service.calls
            ([True], 2)
        """
        before, own = self._as_left, self._own_changes
        changes = Identity(self.meter.function).changes_from(before) if before else set()
        changed = any(all(path[:at] not in own for at in range(len(path) + 1)) for path in changes)
        self.meter.refresh(changed=changed)
        self._as_left = None if changed else before

    @contextmanager
    def _watched(self) -> Iterator[None]:
        # After a failure the user will mend something, which must not cost the answers so far.
        before, self._as_left = self._as_left or Identity(self.meter.function), None
        yield
        self._as_left = Identity(self.meter.function)
        self._own_changes |= self._as_left.changes_from(before)

    def __repr__(self) -> str:
        return f"<Service of {self.__name__}>"
