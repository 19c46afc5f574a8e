"""Keeping rows' values out of error messages and tracebacks, unless the user asks for them.

CI logs are read by more people than the data is, and are kept for longer.
"""

import os
import re
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pytest_fairgate.errors import FairgateError

SHOW_ROWS = "FAIRGATE_SHOW_ROWS"
# A value that this many rows share is a category, and says nothing about one person.
FEWEST_ROWS_TO_NAME = 10

_HIDDEN = "…"
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = r"\d+(?:[.,]\d+)*(?:e[+-]?\d+)?"
_SIZE = r"(?:features?|columns?|samples?|rows?|dimensions?|inputs?|seconds?|s)\b"
_SHAPES = r"\b(?:float|int|uint)\d+\b|\b\d+x\d+\b|\b[12]D\b"
_TOKEN = re.compile(rf"(?P<size>{_SHAPES}|\b\d+ {_SIZE})|{_NUMBER}|[^\W\d_]+")
_QUOTED = re.compile(r"""(?<!\w)(['"])([^'"\n]+)\1""")
_IDENTIFIER = re.compile(r"[a-z_][\w.]*|\w*_\w*|[A-Z][a-z]+[A-Z]\w*|Series|Tensor|Index")
_MOST_CHARACTERS = 600
_NOT_THE_USERS = (
    str(Path(__file__).parent),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def rows_may_be_shown() -> bool:
    """Whether the user has asked for whole messages and tracebacks."""
    return os.environ.get(SHOW_ROWS, "") not in ("", "0")


def is_library_file(file: str | os.PathLike[str]) -> bool:
    """Whether `file` belongs to Python, an installed package or this one."""
    name = os.fspath(file)
    return name.startswith(_NOT_THE_USERS) or "site-packages" in name or "dist-packages" in name


def hiding_rows(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For public calls: what they raise has no frames, whose arguments pytest would print."""

    @wraps(function)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        __tracebackhide__ = True
        try:
            return function(*args, **kwargs)
        except BaseException as error:  # a test's timeout is not an Exception
            if rows_may_be_shown():
                raise
            if not isinstance(error, FairgateError) and (place := place_of(error)):
                error.add_note(f"It happened{place}. Set {SHOW_ROWS}=1 for the traceback.")
            raise error.with_traceback(None) from None

    return guarded


@contextmanager
def blaming(culprit: str, rows: Any, advice: Callable[[], str] = str) -> Iterator[None]:
    """Report a failure of the user's code, which was working on `rows`, without their values."""
    try:
        yield
    except FairgateError:
        raise
    except Exception as error:
        text = str(error) if rows_may_be_shown() else _without_values(str(error), rows)
        lines = [f"{culprit} failed with {type(error).__name__}: {text}"]
        if place := place_of(error):
            lines.append(f"It happened{place}.")
        # A service that is down, or a machine that is full, says nothing about the input.
        if not isinstance(error, OSError | MemoryError) and "timeout" not in repr(error).lower():
            lines.append(advice())
        if not rows_may_be_shown():
            lines.append(f"Set {SHOW_ROWS}=1 for the whole error, which may hold rows' values.")
        raise FairgateError("\n".join(filter(None, lines))) from error


def place_of(error: BaseException) -> str:
    """The user's own last line before `error`, or nothing if only libraries were running."""
    frames = traceback.extract_tb(error.__traceback__)
    # Compiled code has relative names, such as pandas/_libs/lib.pyx.
    in_files = [one for one in frames if Path(one.filename).is_absolute()]
    own = [one for one in in_files if not is_library_file(one.filename)]
    return f" in {own[-1].name}, at {own[-1].filename}:{own[-1].lineno}" if own else ""


def _without_values(message: str, rows: Any) -> str:
    """`message` less every word that a cell holds, and every number that is not a size."""
    names = _words(getattr(rows, "columns", ()))
    cells = f" {' '.join(_words(_text_in(rows)) - names)} "

    def shown(token: re.Match[str]) -> str:
        word = token[0].casefold()
        if token["size"] or word in names:
            return token[0]
        cut_short = message.startswith("...", token.end())  # as pandas prints a long cell
        return (
            _HIDDEN
            if word[0].isdigit() or f" {word}{'' if cut_short else ' '}" in cells
            else token[0]
        )

    message = message[:_MOST_CHARACTERS] + ("..." if len(message) > _MOST_CHARACTERS else "")
    # The model may have fetched more about a person than the rows hold. Python quotes values.
    message = _QUOTED.sub(
        lambda text: text[0] if _is_code(text[2], names) else f"'{_HIDDEN}'", message
    )
    return re.sub(f"{_HIDDEN}+", _HIDDEN, _TOKEN.sub(shown, message.replace("\\n", " ")))


def _is_code(text: str, names: set[str]) -> bool:
    """Whether quoted text is the name of a column, a variable or a class."""
    return bool(_IDENTIFIER.fullmatch(text)) or _words([text]) <= names


def _text_in(value: Any) -> Iterable[object]:
    """The cells of a table, an array or any nest of those, leaving out plain numbers."""
    if isinstance(value, str):
        return [value]
    if hasattr(value, "iterrows"):
        value = [value.index, *(column for _, column in value.items())]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [cell for part in value for cell in _text_in(part)]
    is_text = getattr(getattr(value, "dtype", None), "kind", "f") in "OSUT"
    return value.tolist() if is_text else []


def _words(values: Iterable[object]) -> set[str]:
    return set(_WORD.findall(" ".join(set(map(str, values))).casefold()))
