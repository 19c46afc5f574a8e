"""Which columns a new audit protects and how, and which others look as if it should."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pytest_fairgate.data.columns import Column, is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import as_protected
from pytest_fairgate.data.tables import Table
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.gate.scaffold.lookalikes import (
    AGE,
    kind_by_name,
    kind_by_values,
    kind_of_words,
)

# Columns that are protected without being asked for. Other likely ones are only listed.
_PLAINLY_PROTECTED = re.compile(
    r"sex|gender|race|(race.{0,5})?ethnicity|ethnic.group|age|religion|disability|disabled"
    r"|nationality",
    re.I,
)
_MOST_PLAIN_NUMBERS = 10
_NUMBER_AS_TEXT = r"\s*-?\d+([.,]\d+)?\D*"
_DATE_AS_TEXT = r"\s*\d+[-/.]\w+[-/.]\d+.*"


@dataclass(frozen=True)
class Suggestion:
    """A column that looks protected, with its entry for `protected` or what it needs first."""

    name: str
    entry: Any = None
    advice: str = ""


def protected_entries(
    table: Table, given: list[str] | None, others: Collection[str], probable: list[dict[str, Any]]
) -> list[Any]:
    """The value of `protected`, from NAME or NAME=CUT,CUT.

    Args:
        others: The columns that have other roles.
        probable: The entries of the attributes that are given as probabilities.
    """
    texts = given or [name for name in table.columns if _PLAINLY_PROTECTED.fullmatch(str(name))]
    texts = [text for text in texts if all(text != entry["name"] for entry in probable)]
    if not (texts or probable):
        raise _nothing_to_protect(table, others)
    entries: list[Any] = []
    for text in texts:
        name, _, cuts = (text, "", "") if text in table.columns else text.partition("=")
        numbers = [literal(cut) for cut in cuts.split(",") if cuts]
        if name not in table.columns:
            entries.append(name)  # for the audit to refuse
            continue
        column = table.read([name])[name]
        if advice := _why_not_numbers(name, column, has_cuts=bool(cuts)):
            raise FairgateError(f"{name!r} {advice} Or name only other columns with --protected.")
        entries.append({"name": name, "cuts": numbers} if cuts else _entry(name, column))
    return entries + probable


def suggestions(table: Table, taken: Collection[str]) -> list[Suggestion]:
    """The columns that look protected, less those in `taken`. Each entry has been tried."""
    _, sample = next(table.chunks([name for name in table.columns if name not in taken]))
    blocks = dict(_one_hot_blocks(table, sample))
    found = [Suggestion(name, {"name": name, "one_hot": block}) for name, block in blocks.items()]
    for name in sample.columns:
        in_block = any(name in block for block in blocks.values())
        if not in_block and (kind_by_name(name) or kind_by_values(sample[name])):
            column = table.read([name])[name]
            advice = _why_not_numbers(name, column, has_cuts=False)
            if not advice and not _works(table, entry := _entry(name, column)):
                advice = "has too many values, or spells one in several ways. Tidy it first."
            found.append(Suggestion(name, advice=advice) if advice else Suggestion(name, entry))
    return found


def literal(text: str) -> Any:
    """The number or truth value that text on a command line stands for, if any."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text


def _nothing_to_protect(table: Table, others: Collection[str]) -> FairgateError:
    if not table.has_sure_header:
        return FairgateError(
            "No column has a name such as sex or age. Check that the data is a table whose first "
            "line names its columns, and name the protected ones with --protected."
        )
    likely = [
        column
        for one in suggestions(table, others)
        for column in (one.entry.get("one_hot") if isinstance(one.entry, dict) else None)
        or [one.name]
    ]
    return FairgateError(
        "Name the protected columns with --protected. "
        + (f"These look protected: {listing(likely, 40)}. " if likely else "")
        + f"The columns are {listing(table.columns, 40)}."
    )


def _entry(name: str, column: Column) -> Any:
    """A number is cut at its outer tenths, unless it is a code such as a country's."""
    if not is_numeric(column) or column.nunique() <= _MOST_PLAIN_NUMBERS:
        return name
    if kind_by_name(name) not in (AGE, None) and (column.dropna() % 1 == 0).all():
        return name
    # One cut in the middle would hide a gap at both ends, which is common for age.
    ends = column.dropna().infer_objects().quantile([0.1, 0.9], interpolation="lower")
    cuts = [int(cut) if cut % 1 == 0 else float(str(cut)) for cut in ends.to_numpy()]
    return {"name": name, "cuts": list(dict.fromkeys(cuts))}


def _why_not_numbers(name: str, column: Column, *, has_cuts: bool) -> str:
    """What to do about a column that must be divided into bands and cannot be."""
    if is_numeric(column) or not (has_cuts or kind_by_name(name) == AGE):
        return ""
    values = pd.Series(column.dropna().astype(str).unique())
    if not has_cuts and len(values) <= _MOST_PLAIN_NUMBERS:
        return ""
    if column.dtype.kind == "M" or values.str.fullmatch(_DATE_AS_TEXT).mean() > 0.5:
        return "holds dates. Add a column of ages in years, and protect that."
    if values.str.fullmatch(_NUMBER_AS_TEXT).mean() > 0.5:
        return (
            "holds numbers as text, which cannot be divided into bands. Store it as numbers: keep "
            "only the number in each cell, leave unknown ones empty, and use pandas.to_numeric."
        )
    return "holds words, which are groups already. Give its name alone." if has_cuts else ""


def _one_hot_blocks(table: Table, sample: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    by_prefix: dict[str, list[str]] = {}
    for name in map(str, sample.columns):
        # A value may hold the separator too, so the shortest prefix that says enough is taken.
        ends = [match.start() for match in re.finditer(r"(?<=.)[_=.:]", name)]
        telling = [end for end in ends if kind_by_name(name[:end])] or ends[-1:]
        if telling and sample[name].dtype.kind in "biuf" and sample[name].isin([0, 1]).all():
            by_prefix.setdefault(name[: telling[0]], []).append(name)
    for prefix, block in by_prefix.items():
        likely = kind_by_name(prefix) or kind_of_words(name[len(prefix) :] for name in block)
        name = f"{prefix} (one-hot)" if prefix in table.columns else prefix
        if likely and len(block) > 1 and _works(table, {"name": name, "one_hot": block}):
            yield name, block


def _works(table: Table, entry: Any) -> bool:
    try:
        Dataset(table, as_protected([entry]))
    except FairgateError:
        return False
    return True
