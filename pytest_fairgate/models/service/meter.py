"""Every call to a service goes through here, to be counted, capped and never made twice."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pytest_fairgate.errors import FairgateError, counted
from pytest_fairgate.models.service.fingerprint import fingerprint
from pytest_fairgate.models.service.inputs import as_answer, as_rows, is_missing, keys_of
from pytest_fairgate.models.service.sending import Row, send
from pytest_fairgate.models.service.store import Store
from pytest_fairgate.progress import Progress

SPARE_SHARE = 0.2  # of the calls that measuring needs, which checks on the model may add


class Meter:
    """The answers of one service.

    Attributes:
        calls: How many have been made, with those that failed.
        has_refused: Whether the latest block that ran `sparingly` went without an answer.
        has_varied: Whether the repeats of some input got different answers.
        around_calls: Is entered whenever some are.
    """

    def __init__(
        self,
        function: Callable[[Row], Any],
        cache: Path | None,
        max_calls: int | None,
        repeats: int,
        concurrency: int,
        version: Any,
    ) -> None:
        self.function, self.cache, self.max_calls = function, cache, max_calls
        self.repeats, self.concurrency, self.version = repeats, concurrency, version
        self.calls, self.has_refused, self.has_varied = 0, False, False
        self.around_calls: Callable[[], AbstractContextManager[None]] = nullcontext
        self._fingerprint = ""
        self._known: dict[bytes, Any] = {}
        self._spare: set[bytes] = set()  # those of `_known` that only a check asked for
        self._spare_share: float | None = None

    def refresh(self, *, changed: bool) -> None:
        """Forget the answers if the function has `changed`, or its source has."""
        now = fingerprint(self.function, self.version)
        if changed or now != self._fingerprint:
            self._fingerprint, self._known, self._spare = now, {}, set()
            self.has_varied = False

    def reserve(self, batches: Iterable[Any], more: int = 0) -> None:
        """Raise if these inputs and `more` calls would pass `max_calls`. Makes no call."""
        if self.max_calls is not None:
            rows = (row for inputs in batches for row in as_rows(inputs))
            keys = {key for row in rows for key in keys_of(row, range(self.repeats))}
            with self._store() as store:
                needed = len(self._unanswered(keys - self._known.keys(), store)) + more
            work = f"With a search's own max_calls of {more:,}, this may need"
            self.require_room(needed, work if more else "This needs")

    def answers(self, inputs: Any, repeats: range | None = None) -> list[list[Any]]:
        """For each row, its answer in each repeat."""
        rows = as_rows(inputs)
        keys = [keys_of(row, repeats or range(self.repeats)) for row in rows]
        new = {
            key: row
            for row, some in zip(rows, keys, strict=True)
            for key in some
            if key not in self._known
        }
        if self._spare_share is not None:
            if len(new) > self.spare_calls(self._spare_share):
                self.has_refused = True
                raise FairgateError("No more calls can be spared for checks.")
            self._spare.update(new)
        if new:
            with self._store() as store:
                self._send({key: new[key] for key in self._unanswered(new, store)}, store)
        answers = [[self._known[key] for key in some] for some in keys]
        self.has_varied |= any(one != some[0] for some in answers for one in some[1:])
        return answers

    def spare_calls(self, share: float) -> int:
        """How many more a check may make. A cache changes nothing, so each run checks alike."""
        allowed = int(share * (len(self._known) - len(self._spare))) - len(self._spare)
        used = max(self.calls, len(self._known))
        return max(0, allowed if self.max_calls is None else min(allowed, self.max_calls - used))

    @contextmanager
    def sparingly(self, share: float) -> Iterator[None]:
        """For checks that can do without an answer: new inputs beyond `share` are refused."""
        self._spare_share, self.has_refused = share, False
        try:
            yield
        finally:
            self._spare_share = None

    @contextmanager
    def _store(self) -> Iterator[Store | None]:
        store = None if self.cache is None else Store(self.cache, self._fingerprint)
        with store.opened() if store else nullcontext():
            yield store

    def _unanswered(self, keys: Iterable[bytes], store: Store | None) -> list[bytes]:
        for key in keys if store else ():
            self._known.update((key, answer) for answer in (store.get(key) if store else ()))
        return [key for key in keys if key not in self._known]

    def require_room(self, calls: int, work: str = "This needs") -> None:
        """Raise if so many more calls would pass `max_calls`."""
        if self.max_calls is not None and self.calls + calls > self.max_calls:
            made = f", after {self.calls:,} already made" if self.calls else ""
            raise FairgateError(
                f"{work} {counted(calls, 'call')} to the service{made}, and max_calls is "
                f"{self.max_calls:,}, so none of them was made. Raise max_calls, or use fewer "
                "rows, groups or repeats."
            )

    def _send(self, jobs: dict[bytes, Row], store: Store | None) -> None:
        self.require_room(len(jobs))
        progress = Progress(f"making {counted(len(jobs), 'call')} to the service", len(jobs))

        def started() -> Iterator[tuple[bytes, Row]]:
            for job in jobs.items():
                self.calls += 1
                yield job

        def keep(key: bytes, result: Any) -> None:
            answer = self._known[key] = as_answer(result)
            if store and not is_missing(answer):  # which the next run should try again
                store.add(key, answer)
            progress.advance()

        with self.around_calls() if jobs else nullcontext():
            send(self.function, started(), self.concurrency, keep)
