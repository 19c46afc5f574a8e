"""Keeping torch on one thread.

torch's own threads meet after every operation. For small ones that gains little, and it is tens
of times slower as soon as another process, such as a second xdist worker, wants the same cores.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def one_thread() -> Iterator[int]:
    """Yields the number of threads that torch had, and has again afterwards."""
    threads = torch.get_num_threads()
    if threads == 1:
        yield threads
        return
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)
