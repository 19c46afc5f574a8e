"""Threads over whole interventions, each running torch on one core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

from pytest_fairgate.models.torch.threads import one_thread
from pytest_fairgate.progress import Progress

MAX_WORKERS = 8  # beyond this they queue for Python's interpreter lock


Result = TypeVar("Result")


class Workers:
    def __init__(self, pool: ThreadPoolExecutor, progress: Progress) -> None:
        self._pool, self._progress = pool, progress
        self._started: deque[tuple[Future[None], float]] = deque()

    def start(self, job: Callable[[], None], worth: float, *, on_worker: bool = True) -> None:
        """Queue `job`, or else run it on this thread. It is `worth` that much progress."""
        if on_worker:
            self._started.append((self._submit(job), worth))
        else:
            job()
            self._progress.advance(worth)

    def finish(self) -> None:
        """Wait for every job that was started."""
        while self._started:
            future, worth = self._started.popleft()
            future.result()
            self._progress.advance(worth)

    def results(self, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """The jobs' results in order. Only a few are taken ahead, as each holds a batch."""
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(self._submit(job))
            if len(pending) > MAX_WORKERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    def _submit(self, job: Callable[[], Result]) -> "Future[Result]":
        # The context carries the profile's deadline.
        return self._pool.submit(copy_context().run, _without_autograd, job)


def _without_autograd(job: Callable[[], Result]) -> Result:
    with torch.inference_mode():
        return job()


@contextmanager
def single_threaded_workers(progress: Progress) -> Iterator[Workers]:
    """As many workers as torch had threads; its setting is put back afterwards."""
    # NumPy's own threads would go on spinning after each product, on the workers' cores.
    with one_thread() as threads, threadpool_limits(1, "blas"):
        count = min(threads, MAX_WORKERS)
        pool = ThreadPoolExecutor(count, "fairgate", torch.set_num_threads, (1,))
        try:
            yield Workers(pool, progress)
        finally:
            pool.shutdown(cancel_futures=True)
