"""Which line of a text file or a sheet is the header, if any is."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from pytest_fairgate.errors import FairgateError, listing

RECORDS_SEARCHED = 100

# Gives, afresh, each line that is not blank: the number of lines above it, and its trimmed cells.
Records = Callable[[], Iterator[tuple[int, list[str]]]]


@dataclass(frozen=True)
class Header:
    """The line that is most like a header.

    Attributes:
        names: Its cells.
        lines_above: How many lines come before it.
        expected: The names that the audit gives.
        likeness: How many of those it has, whether it is as full as a row, and its width if so.
        records: The lines among which it was found.
    """

    names: list[str]
    lines_above: int
    expected: Sequence[str]
    likeness: tuple[int, bool, int]
    records: Records

    @cached_property
    def is_sure(self) -> bool:
        """Whether it is plainly not a person's row, so that a message may quote it."""
        folded = [name.casefold() for name in self.names]
        lines = (
            [x.casefold() for x in cells] for _, cells in islice(self.records(), RECORDS_SEARCHED)
        )
        rows = [cells for cells in lines if len(cells) == len(folded) and cells != folded]
        columns = [{cells[at] for cells in rows} - {""} for at in range(len(folded))]
        # A value comes again in its column, and a name does not.
        unique = [name not in column for name, column in zip(folded, columns, strict=True)]
        wanted = _folded(self.expected)
        if any(once and name in wanted for name, once in zip(folded, unique, strict=True)):
            return True
        words_over_numbers = [
            name[:1].isalpha() and name not in ("na", "n/a", "nan", "null", "none")
            for name, column in zip(folded, columns, strict=True)
            if column and all(map(_starts_as_number, column))
        ]
        return all(unique) and any(words_over_numbers) and not any(map(_starts_as_number, folded))

    def require_usable(self) -> None:
        """Raise if this is no header, or if it names two columns alike."""
        present = _folded(self.names)
        absent = [
            name for name in dict.fromkeys(self.expected) if str(name).casefold() not in present
        ]
        if absent and not self.is_sure:
            raise FairgateError(
                f"it has no header with {listing(absent)}. Check the spelling, or add a first "
                "line that names the columns."
            )
        counts = Counter(filter(None, self.names))
        repeated = [at for at, name in enumerate(self.names) if counts[name] > 1]
        if repeated and self.is_sure:
            raise FairgateError(f"two columns are named {self.names[repeated[0]]!r}; rename one.")
        if repeated:
            raise FairgateError(
                f"line {self.lines_above + 1} has the same text in two cells, so it is no header. "
                "Start the file with a line that gives each column a name of its own."
            )

    def place_of(self, cell: str, position: int) -> str:
        """Where `cell` first comes in the column at `position`, in words that do not quote it."""
        line = next(above for above, cells in self.records() if cell in cells[position:][:1]) + 1
        return f"line {line}, column {repr(self.names[position]) if self.is_sure else position + 1}"


def find_header(records: Records, expected: Sequence[str]) -> Header | None:
    """The first line that has the most expected names and looks like a header, if any has text."""
    first = list(islice(records(), RECORDS_SEARCHED))
    wanted, widths = _folded(expected), Counter(len(cells) for _, cells in first)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    candidates = []
    for above, cells in first:
        full = len(cells) == usual and 2 * sum(map(bool, cells)) > usual
        likeness = (len(wanted & _folded(cells)), full and usual > 1, len(cells) if full else 0)
        candidates.append(Header(cells, above, expected, likeness, records))
    return max(candidates, key=lambda header: header.likeness, default=None)


def _folded(names: Sequence[str]) -> set[str]:
    return {str(name).casefold() for name in names}


def _starts_as_number(cell: str) -> bool:
    return cell.lstrip("+-−.")[:1].isdigit()
