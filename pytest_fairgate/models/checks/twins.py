"""Other forms in which a model's code may ask for a column's values."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Column, distinct_objects
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.synonyms import GROUP_NAMES, SYNONYMS
from pytest_fairgate.models.names import is_kind_of, mean_the_same, squeezed
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_LEAST_SHARE = 0.05  # of the rows, for values that are not protected ones
_LONGEST = 60
_SIGNS = re.compile(r"[+<>=]|^-|-$")  # which tell A+ from A, and <40 from >40
_ORIGIN = re.compile(r"no[nt].?(hispanic|latino)", re.IGNORECASE)  # it does not deny the race
_DIGITS = re.compile(r"[0-9]{1,15}")
_MEANINGS = {
    squeezed(word): squeezed(words[1]) for words in (*SYNONYMS, *GROUP_NAMES) for word in words
} | {"t": "yes"}  # as PostgreSQL exports it; its f cannot be told from Female
_SAME, _ALIKE, _IN_PART, _OTHER_TYPE, _BOTH_HELD = range(5)  # the likeliest kind of twin first


class Twins(NamedTuple):
    """Some of a column's values, each with another form. `described` completes 'It ...'."""

    column: Any
    forms: dict[Any, Any]
    described: str
    rank: tuple[int, bool]
    is_spelling: bool = False


def twins_of(column: Column, texts: Collection[str], *, is_protected: bool) -> Iterator[Twins]:
    """For the values that enough rows have. `texts` are those that the model holds."""
    # The name of a dummy holds its value too.
    words = {text.removeprefix(f"{column.name}_") for text in texts if len(text) <= _LONGEST}
    is_text = column.dtype.kind == "O"
    if not (is_text or any(_DIGITS.fullmatch(one) or _values_meant(one, True) for one in words)):
        return
    codes, values = distinct_objects(column)
    if not all(isinstance(one, str | int | float | np.number | np.bool_) for one in values):
        return
    sizes = dict(zip(values, np.bincount(codes + 1)[1:].tolist(), strict=True))
    least = max(FEWEST_ROWS_TO_NAME, 0 if is_protected else _LEAST_SHARE * len(column))
    common = [value for value in values if sizes[value] >= least]
    pairs = _of_flags(values, words, is_protected) if sizes.keys() == {0, 1} else ()
    spelt = _of_texts(common, words - sizes.keys() - {""}, words, is_protected)
    for value, form, kind in (
        *pairs,
        *spelt,
        *_in_patterns(common, texts),
        *_of_truths(values, words),
    ):
        described = f"treats {value!r} like any unknown value, but it knows {form!r}"
        is_spelling = isinstance(value, str) and isinstance(form, str)
        yield Twins(column.name, {value: form}, described, (kind, not is_protected), is_spelling)
    for forms, form in _of_codes(values, words):
        if sum(map(sizes.__getitem__, forms)) >= least:
            described = f"does not know its codes, but it does {form}"
            yield Twins(column.name, forms, described, (_OTHER_TYPE, not is_protected))


def _of_texts(
    values: list[Any], unused: set[str], held: set[str], is_protected: bool
) -> Iterator[tuple[Any, Any, int]]:
    texts = [value for value in values if isinstance(value, str)]
    by_meaning = defaultdict(list)
    for word in unused if texts else ():
        by_meaning[_meaning(word)].append(word)
    for value in texts:
        same = by_meaning[meaning] if (meaning := _meaning(value)) else []
        # Of other columns, "West Virginia" is no other name for "Virginia".
        others = unused.difference(same) if is_protected else ()
        alike = [one for one in others if _is_alike(value, one)]
        for kind, twins in ((_SAME, same), (_ALIKE, alike)):
            yield from ((value, one, _BOTH_HELD if value in held else kind) for one in twins)


def _in_patterns(values: list[Any], texts: Collection[str]) -> Iterator[tuple[Any, Any, int]]:
    """A query or a pattern, such as `contains("part")`, holds a value among other things."""
    spelt = [one for one in values if isinstance(one, str) and one not in texts]
    held = {token for text in texts for token in _tokens(text)} if spelt else set()
    for value in spelt:
        joined = "_".join(re.split(r"[ -]+", value.strip()))
        forms = value.lower(), value.title(), value.upper(), joined.lower(), joined.upper()
        for form in dict.fromkeys(forms):
            if form not in texts and not held.isdisjoint(_starts(form) - _starts(value)):
                yield value, form, _IN_PART


def _of_truths(values: list[Any], words: set[str]) -> Iterator[tuple[Any, Any, int]]:
    """Code may ask for True where an export has Y, or PostgreSQL's t."""
    meanings = {one: _meaning(one) for one in values[:3] if isinstance(one, str)}
    is_flag = set(meanings.values()) in ({"yes", "no"}, {"yes", _meaning("f")})
    if is_flag and len(values) == 2 and words.isdisjoint(values):
        yield from ((one, meaning == "yes", _OTHER_TYPE) for one, meaning in meanings.items())


def _of_flags(
    values: list[Any], words: set[str], is_protected: bool
) -> Iterator[tuple[Any, Any, int]]:
    """Code may ask for "Yes" where an export has 1 or True."""
    for word in words:
        meant = _values_meant(word, is_protected)
        yield from ((np.array(one).item(), word, _ALIKE) for one in values if one in meant)


def _of_codes(values: list[Any], words: set[str]) -> Iterator[tuple[dict[Any, Any], str]]:
    """A postcode may be 2134 in the table and "02134" in the code, or the other way round."""
    held = {int(word): word for word in sorted(words) if _DIGITS.fullmatch(word)}
    digits = {one: int(one) for one in values if isinstance(one, str) and _DIGITS.fullmatch(one)}
    numbers = {one: one for one in values if not isinstance(one, str)} | digits
    as_held = {one: held[number] for one, number in numbers.items() if number in held}
    yield {one: word for one, word in as_held.items() if word != one}, "as text, with any zeros"
    if len(digits) == len(values) and words.isdisjoint(digits):
        yield digits, "as numbers"


def _values_meant(word: str, is_protected: bool) -> tuple[int, ...]:
    meaning = _meaning(word)
    if meaning in ("male", "female") and is_protected:
        return 0, 1
    return {"yes": (1,), "no": (0,)}.get(meaning, ())


def _is_alike(value: str, word: str) -> bool:
    """As 'Black' is to 'B', 'Blacks' and 'Black or African American'."""
    if value[:1].lower() == word[:1].lower() and mean_the_same(value, word):
        return True
    value, word = (_ORIGIN.sub("", one) for one in (value, word))
    if _words(value).isdisjoint(_words(word)) or "and" in _words(word):  # that is another group
        return False
    return _words(value) == _words(word) or is_kind_of(value, word) or is_kind_of(word, value)


def _starts(text: str) -> set[str]:
    return {
        token[:end] for token in _tokens(text) for end in range(1, min(len(token), _LONGEST) + 1)
    }


@lru_cache(maxsize=10_000)
def _tokens(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{3,}", text))


@lru_cache(maxsize=10_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


@lru_cache(maxsize=10_000)
def _meaning(text: str) -> str:
    plain = squeezed(text)
    return _MEANINGS.get(plain, plain) + "".join(_SIGNS.findall(text.strip()))
