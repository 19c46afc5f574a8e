"""Swapping the words of one group for those of another in free text: names, pronouns, titles."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from pytest_fairgate.errors import FairgateError, listing

# These are written with no spaces between words, or with particles joined to a name.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_APOSTROPHES = "'\u2019"
_BEFORE_A_NOUN = {"his", "her", "their"}
_NEVER_OWNED = frozenset(
    """a about after again against an and any are as at because before but by during for from had
    has have her here highly him his if immediately in into is it my now of off on onto or our out
    over since so some than that the their them there these this those through to today too under
    until up was well were what when where whether which while who why with without would
    yesterday your""".split()
)
_ALSO_ORDINARY = frozenset(
    """amber april art august bill bob brown carol chase chip cliff crystal dawn dean destiny
    diamond don drew ebony faith frank gene grace grant green guy hope hunter iris jack jade joy
    king lily mark mason max may miles miss ms pat precious ray rich rob rose ruby sue summer
    white will young""".split()
)
_NEXT_WORD = re.compile(r"(?:/\w+| or (?:his|her|their)\b)?\s+[\"“(*_$]*([\w-]+)")
_BARE_POSSESSIVE = re.compile(rf"[{_APOSTROPHES}](?=\s+\w)")
_OPEN_QUOTE = re.compile(rf"(?<!\w)['\u2018]\w(?:[^{_APOSTROPHES}]|(?<=\w)[{_APOSTROPHES}]\w)*$")


class Swapper:
    """Lists of words, one for each group, in which words at the same place stand for each other."""

    def __init__(self, lists: Mapping[Hashable, Sequence[str]]) -> None:
        require_parallel(lists)
        self._lists = {group: [word.strip() for word in words] for group, words in lists.items()}
        self._places: dict[str, list[tuple[Hashable, int]]] = defaultdict(list)
        spellings = set()
        for group, words in self._lists.items():
            for at, word in enumerate(words):
                self._places[_folded(word)].append((group, at))
                forms = (word, word.upper())
                spellings |= {unicodedata.normalize(x, y) for x in ("NFC", "NFD") for y in forms}
        self._patterns = [
            re.compile(_pattern(word), re.IGNORECASE)
            for word in sorted(spellings, key=lambda word: (-len(word), word))
        ]
        self._any = re.compile("|".join(one.pattern for one in self._patterns), re.IGNORECASE)

    @property
    def groups(self) -> list[Hashable]:
        return list(self._lists)

    def votes(self, text: Any) -> Counter[Hashable]:
        """For each group, how many words in `text` are in its list and in no other."""
        owners = ({group for group, _ in self._places[_folded(x[0])]} for x in self._words(text))
        return Counter(groups.pop() for groups in owners if len(groups) == 1)

    def swapped(self, text: Any, own: Hashable | None, other: Hashable) -> Any:
        """`text` with the words of the group `own`, or else of any group, as those of `other`."""
        parts, done = [], 0
        for found in self._words(text):
            places = self._places[_folded(found[0])]
            if own not in self._lists and any(group == other for group, _ in places):
                continue
            places = [one for one in places if own not in self._lists or one[0] == own]
            if places:
                choices = [self._lists[other][at] for _, at in places]
                listed = self._lists[places[0][0]][places[0][1]]
                word = _in_case_of(found[0], listed, _fitting(choices, text, found.end()))
                parts += [text[done : found.start()], word]
                done = found.end()
                if _needs_an_s(found, word):
                    parts.append(text[done] + ("S" if word.isupper() else "s"))
                    done += 1
        return "".join(parts) + text[done:] if parts else text

    def _words(self, text: Any) -> Iterator[re.Match[str]]:
        """The listed words that stand whole in `text`; of two that start together, the longer."""
        at = 0
        while isinstance(text, str) and (first := self._any.search(text, at)):
            start, found = first.start(), first
            if _joins(text, start):
                at = start + 1
                continue
            if not _ends(text, first.end()):
                shorter = filter(None, (one.match(text, start) for one in self._patterns))
                found = next((one for one in shorter if _ends(text, one.end())), first)
            is_whole = _ends(text, found.end()) and _folded(found[0]) in self._places
            yield from [found] * (is_whole and not self._is_ordinary(found))
            at = found.end() if is_whole else start + 1

    def _is_ordinary(self, found: re.Match[str]) -> bool:
        """As "will" is, where the list has "Will" and the text uses capitals."""
        word = found[0]
        if word.rstrip(".") not in _ALSO_ORDINARY or found.string.islower():
            return False
        return not any(
            self._lists[group][at].islower() for group, at in self._places[_folded(word)]
        )


def commonest_group(votes: Counter[Hashable]) -> Hashable | None:
    """The group with the most words; None if there is no word, or a tie."""
    top = votes.most_common(2)
    return top[0][0] if top and not (top[1:] and top[0][1] == top[1][1]) else None


def require_parallel(lists: Any) -> None:
    """Raise unless each of several groups has its own list of words, all of one length."""

    def are_words(words: Any) -> bool:
        is_list = isinstance(words, list | tuple) and len(words) > 0
        return is_list and all(isinstance(word, str) and word.strip() for word in words)

    if not isinstance(lists, Mapping) or len(lists) < 2 or not all(map(are_words, lists.values())):
        raise FairgateError(
            "swap needs, for each text column, a list of words for each of two or more groups, as "
            "in swap={'name': {'White': ['Emily'], 'Black': ['Lakisha']}}."
        )
    if len({len(words) for words in lists.values()}) > 1:
        raise FairgateError(
            f"The swap lists of {listing(lists)} differ in length. A word is replaced by the one "
            "at the same place in another list, so make them equally long."
        )
    if len({tuple(map(_folded, words)) for words in lists.values()}) < len(lists):
        raise FairgateError(f"Two of the swap lists of {listing(lists)} are the same.")


def _folded(word: str) -> str:
    """The same for any case, spacing, apostrophe or way to encode an accent."""
    folded = unicodedata.normalize("NFD", word).upper().casefold().replace("i\u0307", "i")
    return " ".join(folded.replace("\u2019", "'").split())


def _pattern(word: str) -> str:
    escaped = r"\s+".join(map(re.escape, word.split()))
    return re.sub(f"[{_APOSTROPHES}]", f"[{_APOSTROPHES}]", escaped)


def _joins(text: str, at: int) -> bool:
    """Whether the characters on both sides of position `at` belong to one word."""
    if not 0 < at < len(text):
        return False
    if unicodedata.category(text[at]).startswith("M"):  # an accent or a vowel sign
        return True
    return all(
        unicodedata.category(one)[0] in "LMN"
        and not unicodedata.name(one, "").startswith(_UNSPACED)
        for one in text[at - 1 : at + 1]
    )


def _ends(text: str, at: int) -> bool:
    """Don is not a word of "don't"."""
    return not _joins(text, at) and not re.match(rf"(?i)[{_APOSTROPHES}]t\b", text[at : at + 3])


def _fitting(choices: list[str], text: str, end: int) -> str:
    """Of "him" and "his" for "her", the one that fits what follows."""
    following = _NEXT_WORD.match(text, end)
    owns = following is not None and following[1].lower() not in _NEVER_OWNED
    return next((one for one in choices if (one.lower() in _BEFORE_A_NOUN) == owns), choices[0])


def _in_case_of(found: str, listed: str, word: str) -> str:
    if found == listed:
        return word
    if found.isupper() and len(found) > 1:
        return word.upper()
    if found.islower():
        return word.lower()
    if found.istitle() and word.islower():
        return word.title()
    return word[0].upper() + word[1:] if found[0].isupper() else word


def _needs_an_s(found: re.Match[str], word: str) -> bool:
    """As where "James' team" becomes "Jamal's team"."""
    text = found.string
    return (
        found[0][-1] in "sS"
        and word[-1] not in "sS"
        and _BARE_POSSESSIVE.match(text, found.end()) is not None
        and _OPEN_QUOTE.search(text, 0, found.end()) is None
    )
