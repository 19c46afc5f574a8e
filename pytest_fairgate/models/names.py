"""Matching the names and values that a model states with those that a table has."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import product
from typing import Any

from pytest_fairgate.data.attributes import plain_spelling
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.synonyms import SYNONYMS
from pytest_fairgate.errors import FairgateError, listing

_NEGATIONS = frozenset("anti dis ex neither never no non nor not t un without".split())
_APPROVALS = {"accept", "accepted", "approve", "approved", "grant", "granted"}
_SHORTEST_WORD = 5  # of which a part or a slip can be told from another word
_YES, _NO = {"1", "1.0", "true", "yes", "y"}, {"0", "0.0", "false", "no", "n"}
# What people write in place of a value, as `squeezed` leaves it.
NO_VALUE = frozenset(
    {"", "nan", "none", "na", "missing", "unknown", "other", "infrequentsklearn", "declined"}
    | {"notstated", "notspecified", "notprovided", "undisclosed", "prefernottosay"}
)


def squeezed(value: Any) -> str:
    """The letters and digits of a name or a value, in one case."""
    return re.sub(r"[\W_]+", "", plain_spelling(value))


def mean_the_same(one: Any, other: Any) -> bool:
    """Whether one value is the other cut short, or another word for it."""
    short, long = sorted((squeezed(one), squeezed(other)), key=len)
    return (short.isalpha() and long.startswith(short)) or are_synonyms(short, long)


def are_synonyms(one: str, other: str) -> bool:
    """Whether both are the same word, or in one of the sets of `SYNONYMS`."""
    return one == other or any({one.title(), other.title()} <= set(words) for words in SYNONYMS)


def require_one_word(holding: str, values: Sequence[Any], favorable: Sequence[Any]) -> None:
    """Raise if one of `values`, which `holding` introduces, is a synonym of a favourable one."""
    for good in favorable:
        alike = [one for one in values if _is_other_word(one, good)]
        if len({one in favorable for one in alike}) > 1:
            raise FairgateError(
                f"{holding} {listing(alike)}, which seem to mean the same, and only some are "
                "favourable. Spell them in one way, or list each in favorable."
            )


def require_no_kind_of(decisions: Sequence[Any], favorable: Sequence[Any]) -> None:
    """Raise for a decision such as 'Auto-approved' that is not favourable, where 'Approved' is."""
    for good, one in product(favorable, decisions):
        is_kind = is_kind_of(one, good) or _is_near(squeezed(one), squeezed(good))
        if is_kind and one not in favorable:
            raise FairgateError(
                f"The decision {one!r} would count as unfavourable, though {good!r} is favourable. "
                "List both in favorable. If that is as you mean it, list every decision in classes."
            )


def _is_near(one: str, good: str) -> bool:
    """As 'granted', 'appr' and 'aproved' are to 'approved'."""
    if {one, good} <= _APPROVALS:
        return True
    if len(good) < _SHORTEST_WORD or not (one + good).isalpha() or one[:1] != good[:1]:
        return False
    is_mistyped = abs(len(one) - len(good)) < 2 and SequenceMatcher(None, one, good).ratio() > 0.85
    return good.startswith(one) or is_mistyped


def is_kind_of(value: Any, general: Any) -> bool:
    """Whether `value` has the words of `general` and more, and none of those denies them."""
    if not isinstance(general, str) or len(general) <= 2:
        return False
    words, own = words_of(value), words_of(general)
    return bool(own) and own < words and not (words - own) & _NEGATIONS


def _is_other_word(one: Any, other: Any) -> bool:
    """As 'Approve' is for 'Approved', but not 'A' for 'AA'."""
    short, long = sorted((plain_spelling(one), plain_spelling(other)), key=len)
    if {short, long} <= _YES or {short, long} <= _NO:
        return True
    if any(map(str.isdigit, long)):
        return short == long
    endings = ("", "d", "ed", "s") if len(short) > 3 else ()
    inflected = any(squeezed(short) + ending == squeezed(long) for ending in endings)
    return inflected or are_synonyms(short, long)


def match_names(stated: Iterable[Any], columns: Iterable[Any]) -> dict[Any, Any]:
    """For each of `stated` that has one, the column that it stands for.

    Letter case and punctuation may differ where that leaves only one candidate: LightGBM writes
    spaces as underscores, and skl2onnx does so with hyphens too.
    """
    stated, present = list(stated), set(columns)
    alike = defaultdict(list)
    for column in present.difference(stated):
        alike[_plain(column)].append(column)
    candidates = {name: [name] if name in present else alike[_plain(name)] for name in stated}
    return {name: found[0] for name, found in candidates.items() if len(found) == 1}


def _plain(name: Any) -> str:
    return re.sub(r"\W", "_", str(name).casefold()).strip("_")
