"""The rows that had no say in a value, as a table with a total.

Every format of the record holds these among its notes, worded by `data.groups.LeftOut` and
`metrics/slicing/worst.py`, so they are read back from there.
"""

import re
from typing import NamedTuple

from pytest_fairgate.errors import counted

_PART = re.compile(
    r"(?:(?P<stratum>in .+?, )(?:all )?)?(?P<rows>[\d,]+) rows? left out: (?P<why>.+?)"
    r"(?: \((?P<rate>[\d.]+%) [a-z -]+\))?",
    re.DOTALL,
)
_UNLISTED = re.compile(r"[\d,]+ more groups or strata are left out")


class Part(NamedTuple):
    why: str
    rows: int
    rate: str  # the one that they would have shown; empty where that is not known


class LeftOut(NamedTuple):
    parts: list[Part]
    unlisted: list[str]  # the note, if any, that counts the parts which the notes do not name
    other_notes: list[str]

    @property
    def total(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def headings(self) -> list[str]:
        rates = ["Their rate"] if any(part.rate for part in self.parts) else []
        return ["Why they are left out", "Rows", *rates]

    def summary(self) -> str:
        if not self.parts:
            return "No rows were left out."
        rows = f"{counted(self.total, 'row')} {'was' if self.total == 1 else 'were'} left out"
        if self.unlisted:
            return f"At least {rows}; besides those listed, {self.unlisted[0]}."
        return f"{rows}."

    def table(self) -> list[list[str]]:
        """The cells under `headings`, of which the last line is the total."""
        total = Part("Total of those listed" if self.unlisted else "Total", self.total, "")
        width = len(self.headings)
        return [[one.why, f"{one.rows:,}", one.rate][:width] for one in (*self.parts, total)]


def left_out(notes: list[str]) -> LeftOut:
    """Sort the notes of a check or of a selection table."""
    found = LeftOut([], [], [])
    for note in dict.fromkeys(notes):
        if match := _PART.fullmatch(note):
            why, rows = (match["stratum"] or "") + match["why"], int(match["rows"].replace(",", ""))
            found.parts.append(Part(why, rows, match["rate"] or ""))
        else:
            (found.unlisted if _UNLISTED.fullmatch(note) else found.other_notes).append(note)
    return found
