"""Calling a plain or async function for many rows, a few at a time."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice
from typing import Any

Row = dict[Any, Any]

_starting = threading.Lock()


def send(
    function: Callable[[Row], Any],
    jobs: Iterable[tuple[bytes, Row]],
    concurrency: int,
    keep: Callable[[bytes, Any], None],
) -> None:
    """Calls `keep` with each answer as it comes. After a failure, no further call is started."""

    def answer(row: Row) -> Any:
        result = function(dict(row))  # it may edit what it is given
        return _awaited(result) if inspect.isawaitable(result) else result

    if concurrency == 1:  # in this thread, where a test's timeout or Ctrl-C can stop it
        for key, row in jobs:
            keep(key, answer(row))
    else:
        _send_together(answer, iter(jobs), concurrency, keep)


def _send_together(
    answer: Callable[[Row], Any],
    jobs: Iterator[tuple[bytes, Row]],
    concurrency: int,
    keep: Callable[[bytes, Any], None],
) -> None:
    running: dict[Future[Any], bytes] = {}
    failures: list[BaseException] = []
    pool = ThreadPoolExecutor(concurrency, "fairgate-service")
    try:
        while True:
            room = 0 if failures else concurrency - len(running)
            running |= {pool.submit(answer, row): key for key, row in islice(jobs, room)}
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key = running.pop(future)
                if (failure := future.exception()) is None:
                    keep(key, future.result())
                else:  # those that are under way are paid for, so they are still awaited
                    failures.append(failure)
    finally:
        pool.shutdown(wait=False)
    if failures:
        raise failures[0]


def _awaited(result: Awaitable[Any]) -> Any:
    async def settled() -> tuple[Any, BaseException | None]:
        try:
            return await result, None
        except BaseException as error:  # such as SystemExit, which would end the loop
            return None, error

    with _starting:
        loop = _loop_of(os.getpid())
    answer, failure = asyncio.run_coroutine_threadsafe(settled(), loop).result()
    if failure is not None:
        raise failure
    return answer


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """One for good, since an async client stays bound to its first. A notebook's own is busy."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="fairgate-async", daemon=True).start()
    return loop
