"""An experiment with a control, for a change that should matter only if something is wrong."""

from collections.abc import Callable

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.checks.probe import differing

Ask = Callable[[], Array | None]  # the model's outputs; None if it refuses the rows

_CONFIRMATIONS = 3


def is_moved_only_by(changed: Ask, plain: Ask, control: Ask) -> bool:
    """Whether `changed` moves some row from its `plain` outputs, and `control` moves none.

    The same row must move every time, which it would not if the model only drew lots.
    """
    if (own := plain()) is None or (other := changed()) is None:
        return False
    moved = differing(own, other)
    if not moved.any() or (same := control()) is None or differing(own, same).any():
        return False
    for _ in range(_CONFIRMATIONS):
        own, other = plain(), changed()
        if own is None or other is None or not (moved := moved & differing(own, other)).any():
            return False
    return True
