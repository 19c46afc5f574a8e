"""The two exceptions, and the wording that error messages share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral


class FairgateError(Exception):
    """Bad input, or a model that failed to run. The message names the cause and the cure.

    Example:
        >>> Protected("age", cuts=["thirty"])
        Traceback (most recent call last):
        pytest_fairgate.errors.FairgateError: The cuts of 'age' must be a list of numbers, not ...
    """


class GateFailure(AssertionError):
    """A model is past a limit, or could not be shown to be within it.

    The plugin fails a test with this when a configured limit, a marker's limit or an assertion on a
    measure is not met. Outside pytest, a comparison with a limit is just true or false.

    Example:
        It is a failed assertion, so code that catches bad input does not swallow it.

        >>> issubclass(GateFailure, AssertionError), issubclass(GateFailure, FairgateError)
        (True, False)
    """


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(value) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(number: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown(kind: str, name: object, known: Collection[object]) -> FairgateError:
    """The error for a name that is not among `known`, suggesting the nearest one."""
    by_spelling = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), by_spelling, n=1)
    hint = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {listing(known, most=30)}." if known else " There are none."
    return FairgateError(f"Unknown {kind} {name!r}.{hint}{choices}")


def require_known(kind: str, name: object, known: Collection[object]) -> None:
    """Raise unless `name` is among `known`."""
    if name not in list(known):  # a list, so that an unhashable name is just unknown
        raise unknown(kind, name, known)


def whole_number(name: str, value: object, least: int) -> int:
    """`value`, the argument called `name`, if it is a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise FairgateError(f"{name} must be a whole number from {least:,} up, not {value!r}.")
    return int(value)


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into advice on which optional extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FairgateError(
            f"{purpose} needs the package {error.name}. Install it, or install pytest-fairgate "
            f"with its [{extra}] extra."
        ) from error
