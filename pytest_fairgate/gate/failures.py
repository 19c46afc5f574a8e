"""An error of the user's code in words that hold no row's values, where no rows are at hand."""

import linecache
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_fairgate.errors import FairgateError, GateFailure
from pytest_fairgate.privacy import SHOW_ROWS, is_library_file, place_of, rows_may_be_shown

# Their messages are about files, code and the machine.
_ABOUT_NO_ROW = (
    AttributeError,
    ConnectionError,
    FileNotFoundError,
    ImportError,
    MemoryError,
    NameError,
    PermissionError,
    SyntaxError,
)
_WORD = re.compile(r"\w+")
_BEFORE_ANY_VALUE = re.compile(r"[^\d'\"`:(\[{<=\n]*")


def described(error: BaseException) -> str:
    """The kind of error, as much of its message as is safe, and where the user's code was."""
    if isinstance(error, FairgateError | GateFailure):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    whole = text = str(error)
    # What is not an Exception, such as a test's timeout or skip, comes from outside the code.
    if isinstance(error, Exception) and not isinstance(error, _ABOUT_NO_ROW):
        text = whole if rows_may_be_shown() else _fixed_wording(whole, frames)
    lines = [f"{type(error).__name__}: {text}".removesuffix(": ")]
    if place := place_of(error):
        lines.append(f"It happened{place}.")
    else:  # a public call has dropped its frames, and noted the place
        lines += [note for note in getattr(error, "__notes__", ()) if SHOW_ROWS in note]
    if text != whole:
        lines.append(f"Set {SHOW_ROWS}=1 for the whole error, which may hold rows' values.")
    return "\n".join(lines)


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Report a failure to load `source`, a file or `module:attribute`, as bad input."""
    try:
        yield
    except FairgateError:
        raise
    except (Exception, SystemExit) as error:
        raise FairgateError(f"Loading {source!r} failed with {described(error)}") from error


def _fixed_wording(message: str, frames: traceback.StackSummary) -> str:
    """`message` less whatever may have been filled in when it was raised."""
    statement = ""
    if frames and (last := frames[-1]).lineno:
        lines = linecache.getlines(last.filename)[last.lineno - 1 : last.end_lineno]
        statement = "".join(lines).strip()
    if statement.startswith(("raise ", "assert ")) and not is_library_file(last.filename):
        written = set(_WORD.findall(statement))
        kept = _WORD.sub(lambda word: word[0] if word[0] in written else "…", message)
        return re.sub(r"…(\W*…)+", "…", kept)
    # Python and libraries say what is wrong first, and quote the value after.
    start = _BEFORE_ANY_VALUE.match(message)
    opening = start[0] if start else ""
    return message if opening == message else f"{opening.rstrip()} …".lstrip()
