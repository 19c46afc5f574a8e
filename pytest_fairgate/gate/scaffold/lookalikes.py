"""Whether a column looks like a protected attribute, by its name or by its values."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from pytest_fairgate.data.columns import Column


class Kind(NamedTuple):
    """The signs of one kind of attribute, as patterns of lower-case words without accents.

    Attributes:
        words: Enough as one word of a name, as in `applicant_race-1`.
        names: Enough only as the whole name, since `white_cells` is about something else.
        values: A column that has two of these, and little else, is of this kind.
    """

    words: str
    names: str = ""
    values: str = ""


AGE = "age"
KINDS = {
    "sex": Kind(
        r"sex|\w*gende?r\w*|(fe)?males?|wom[ae]n|sex[eo]|sesso|genero|geschlecht|geslacht|plec"
        r"|cinsiyet|sukupuoli|pregnan\w+|sexual\w*|lgbt\w*|性别|性別|성별",
        r"m[ae]n|kon|kjønn|køn|пол",
        r"[mfw]|(fe)?male|(wo)?m[ae]n|boy|girl|non ?binary|homme|femme|hombre|mujer|mann|frau"
        r"|mannlich|weiblich|masculino?|fem[ie]nino?|男|女",
    ),
    "race": Kind(
        r"race|racial|\w*ethnic\w*|ethnie|etnia|etnicidad|hisp\w*|latin[oax]|raza|raca|rasse|razza"
        r"|caste|caucasian|minority|indigenous|aboriginal|skin ?(colou?r|tone)|african american"
        r"|rac(\dp|aian|asn|blk|wht|nh|pi|sor)|racepct\w+|民族",
        r"(non ?)?white|black|asian|eth",
        r"(non hispanic )?(white|black)( .*)?|caucasian|(hispanic|latino|asian|african)( .*)?"
        r"|(native|amer\w*) (american|indian).*",
    ),
    AGE: Kind(
        r"age|ages|agep|ridageyr|dob|yob|(year|date|day)s? ?(of)? ?birth|birth ?(date|day|year|yr)"
        r"|years old|elderly|senior citizen|edad|idade|leeftijd|wiek|geburts(datum|jahr)"
        r"|naissance|nacimiento|nascimento|nascita|возраст|年龄|年齢|나이",
        r"alter|alder|birth|born",
    ),
    "origin": Kind(
        r"nationalit\w+|nacionalidade?|citizen\w*|nativity|\w*migra(nt|tion)s?|pobp"
        r"|staatsangehorigkeit|native (country|language)|mother tongue|national origin"
        r"|foreign (worker|born)|country of (birth|origin)|birth ?(country|place)|place of birth",
        r"cit|foreign(er)?",
    ),
    "religion": Kind(
        r"religi\w+|relig|konfession",
        r"faith|creed",
        r"christian\w*|catholic|protestant|muslim|islam|jewish|hindu\w*|buddhis[tm]|sikh|atheist",
    ),
    "disability": Kind(r"disab\w+|handicap\w*|discapacidad|behinderung", r"dis|dear|deye|drem"),
    "family": Kind(
        r"marital\w*|marriage|married|(family|personal|civil) status|e(stado|tat) civil"
        r"|familienstand",
        r"mar",
        r"(never |un)?married.*|single|divorced|widow\w*|separated",
    ),
    "veteran": Kind(r"veteran\w*"),
}
# What is often joined to a word without a break, as in `agegroup` and `custsex`.
_BEFORE = r"(is|has|app|applicant|cust|customer|user|patient|pt|person|client|emp|vict|perp)?"
_AFTER = r"(groups?|grp|band|bin|bracket|range|cat|category|class|code|cd|id|flag|years|yrs)?"
# These have an age too.
_THINGS = re.compile(
    r"\b(account|acct|car|vehicle|veh|house|housing|home|building|property|loan|credit|file|device"
    r"|domain|company|business|policy|product|machine|ticket|cache|bldg)s? (median )?age\b"
    r"|\bage of (?!(the )?(applicant|customer|client|person|driver|patient|employee|respondent))"
)
_MOST_VALUES = 40
_ROWS_LOOKED_AT = 2_000


def kind_by_name(name: object) -> str | None:
    """The key in `KINDS` that a column's name suggests, if any."""
    text = _THINGS.sub("", _as_words(name))
    for kind, signs in KINDS.items():
        if re.search(rf"\b{_BEFORE}({signs.words}){_AFTER}\b", text):
            return kind
        if signs.names and re.fullmatch(rf"{_BEFORE} ?({signs.names}) ?{_AFTER}", text):
            return kind
    return None


def kind_by_values(column: Column) -> str | None:
    """The key in `KINDS` that most of a column's cells suggest, if any."""
    if column.dtype.kind in "biufmM":
        return None
    cells = [cell for cell in column.iloc[:_ROWS_LOOKED_AT].tolist() if isinstance(cell, str)]
    return kind_of_words(cells) if len(set(cells)) <= _MOST_VALUES else None


def kind_of_words(cells: Iterable[str]) -> str | None:
    """The key in `KINDS` of which most of `cells` are values, if any."""
    words = list(map(_as_words, cells))
    for kind, signs in KINDS.items():
        known = {word for word in set(words) if word and re.fullmatch(signs.values, word)}
        # Cars are white and black too, and days of the week are M, W and F.
        others = len(set(words) - known)
        by_chance = known <= {"white", "black"} or all(len(word) == 1 for word in known)
        enough = len(known) > 1 and not (by_chance and (others > 1 or len(known) > 2))
        if enough and 2 * sum(word in known for word in words) > len(words):
            return kind
    return None


def _as_words(name: object) -> str:
    """'applicantRace-1' as 'applicant race', and 'RAC1P' as 'rac1p'."""
    letters = unicodedata.normalize("NFKD", str(name))
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text).casefold()
    return " ".join(re.findall(r"rac\dp|[^\W\d_]+", text))
