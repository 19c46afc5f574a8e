"""Text that stays text in Markdown, as GitHub and GitLab draw it."""

import html
import re
from collections.abc import Iterable, Sequence

from pytest_fairgate.report.text.wording import plain

_MARKUP = re.compile(r"[\\`*\[\]|~${}]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|#$")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# The hosts find mentions, references, emoji, links and maths after Markdown's escapes are gone.
# An empty comment splits the text that they search, and shows as nothing.
_HOST_MARKUP = re.compile(r"[@$]|[#!%](?=\w)|:(?=//|[\w+-]+:)|\bwww(?=\.)", re.IGNORECASE)


def escaped(text: str) -> str:
    text = html.escape(plain(text).strip(), quote=False)
    text = _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))
    return _HOST_MARKUP.sub(r"\g<0><!---->", text)


def paragraph(text: str) -> str:
    return f"\n{escaped(text)}\n"


def bullets(items: Iterable[str | None]) -> str:
    return "\n" + "".join(f"- {escaped(item)}\n" for item in items if item)


def table_head(headings: Sequence[str]) -> str:
    return f"\n{table_row(headings)}|{' --- |' * len(headings)}\n"


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |\n"


def table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    return table_head(headings) + "".join(map(table_row, rows))


def fenced(code: str, language: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
    lines = "\n".join(map(plain, code.rstrip("\n").split("\n")))
    return f"\n{fence}{language}\n{lines}\n{fence}\n"


def folded(summary: str, body: str) -> str:
    """`body` behind a line to click. Markdown is not read in `summary`, which is HTML."""
    shown = _HOST_MARKUP.sub(r"\g<0><!---->", html.escape(plain(summary), quote=False))
    return f"\n<details><summary>{shown}</summary>\n{body}\n</details>\n"
