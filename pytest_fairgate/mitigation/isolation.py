"""Running a method reproducibly, and leaving the process as it was."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pytest_fairgate.models.randomness import seeded


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seeds the global generators, which a project's `fit` may use, and restores them after."""
    with ExitStack() as stack:
        # The libraries warn of their own deprecations, and the trial measures any ill effect.
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        # aif360 logs its missing extras on import, which installs a root handler if there is none.
        silence = logging.NullHandler()
        logging.root.addHandler(silence)
        stack.callback(logging.root.removeHandler, silence)
        logging.root.addFilter(_not_from_aif360)
        stack.callback(logging.root.removeFilter, _not_from_aif360)
        stack.enter_context(seeded(seed))
        yield


def _not_from_aif360(record: logging.LogRecord) -> bool:
    return "aif360" not in record.pathname
