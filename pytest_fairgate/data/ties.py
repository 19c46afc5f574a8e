"""Features that give a protected attribute away, but that no counterfactual can set for it."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute, plain_spelling
from pytest_fairgate.data.columns import Array, a_row_of_each, distinct
from pytest_fairgate.data.copies import (
    fixed_by,
    in_steps,
    named_after,
    screened_codes,
    screened_rows,
    value_keys,
    words_of,
)
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.synonyms import OTHER_NAMES, SYNONYMS

_FORMS_OF_ADDRESS = frozenset("mr mrs ms miss mx herr frau mme mlle sr sra".split())
_TOO_COMMON = frozenset("and not other true false yes".split())
_MOST_VALUES = 12  # a column with more, such as one of names, is a proxy and not a recoding
_ARRAY_ROWS = 1_000
_COINCIDENCE = np.log(1e-9)
_STRAYS = 0.02
_OF_BIRTH = frozenset("birth birthdate birthday birthyear born dob yob".split())
_YEAR = r"\b((?:19|20)\d\d)\b"
_PERSONAL = _OF_BIRTH | {"age", "citizenship", "nationality", "religion", *OTHER_NAMES}
_IN_STEP, _IN_STEP_IF_NAMED, _FEWEST_IN_STEP = 0.998, 0.9, 100  # rank correlations, and rows
_BY_CHANCE = 10  # if this many rows would have two ones by chance, having none is no accident


def tied_features(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """Those of `features` that would contradict the attribute if they kept their values.

    That is so of `sex_Male`, `sex_by_age` or a title beside `sex`, and of `race_White` beside
    `race_Black`.
    """
    titles = [
        name
        for name in giveaways(attribute, dataset, features)
        if _FORMS_OF_ADDRESS.intersection(
            map(plain_spelling, dataset.table.read([name])[name].unique())
        )
    ]
    named = [name for name in features if _is_named_copy(attribute, dataset, name)]
    others = (
        one(attribute, dataset, features)
        for one in (_other_dummies, _products, _near_copies, _finer_forms, arrays_holding)
    )
    return list(dict.fromkeys(chain(named, titles, *others)))


def arrays_holding(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """The features with a list of numbers in each cell, of which the attribute fixes one."""
    own = list(attribute.targets.columns)
    if not (own and features):
        return []
    rows = next(dataset.table.chunks([*dict.fromkeys([*own, *features])]))[1]
    objects = (name for name in features if rows[name].dtype == object)
    arrays = [name for name in objects if np.ndim(rows[name].iloc[0]) == 1]
    if not arrays:
        return []
    rows, found = rows.iloc[at_random(len(rows), _ARRAY_ROWS)], []
    keys = value_keys(rows[own], attribute.targets)[0]
    for name in arrays:
        numbers = pd.DataFrame(
            rows[name].dropna().tolist(), rows[name].notna().to_numpy().nonzero()[0]
        )
        places = numbers.loc[:, numbers.nunique().between(2, keys.max() + 1)]
        if any(
            fixed_by(keys[one.index], distinct(one)[0]) is not None for _, one in places.items()
        ):
            found.append(name)
    return found


def giveaways(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """The features of a few values each of which tells a row's group."""
    others = [name for name in features if name not in attribute.targets.columns]
    groups = attribute.codes[screened_rows(dataset.table)]
    return [
        name
        for name, codes in screened_codes(dataset.table, others).items()
        if codes.max() < _MOST_VALUES and fixed_by(codes, groups) is not None
    ]


def _is_named_copy(attribute: Attribute, dataset: Dataset, feature: str) -> bool:
    finer = words_of(feature) < words_of(attribute.name)  # `age` beside `age_band`
    if not (finer or named_after(attribute, feature)):
        return False
    own = list(attribute.targets.columns)
    rows = dataset.table.read([feature, *own])
    keys, codes = value_keys(rows[own], attribute.targets)[0], distinct(rows[feature])[0]
    # With a value of its own for most rows, an attribute would seem to fix any feature.
    repeats = attribute.observed is None or 2 * keys.max() < len(keys)
    if (
        not finer
        and fixed_by(keys, codes, surely=repeats or in_steps(rows[own[0]], codes)) is not None
    ):
        return True
    # Values that no two rows share fix anything, so the repeated ones must make up a whole group.
    repeated = pd.Series(codes).duplicated(keep=False).groupby(attribute.codes).mean()
    return repeated.max() > 0.9 and fixed_by(codes, attribute.codes) is not None


def _products(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """Features such as `male_x_income`, which are the same for a whole group and vary elsewhere."""
    groups = np.unique(attribute.codes[screened_rows(dataset.table)], return_inverse=True)[1]
    sizes, members, kin = np.bincount(groups), a_row_of_each(groups), _kin_words(attribute)

    def is_product(name: str, codes: Array) -> bool:
        fillers = codes[members]
        is_even = np.bincount(groups, codes != fillers[groups]) == 0
        if not is_even.any():
            return False
        largest = int(np.argmax(sizes * is_even))
        is_filler = codes == fillers[largest]
        if sizes[largest] * np.log(is_filler.mean()) > _COINCIDENCE:
            return False
        # Without a telling name it must split the groups cleanly, since no man is pregnant either.
        strays = is_filler[~is_even[groups]]
        is_clean = codes.max() >= _MOST_VALUES and strays.sum() < _STRAYS * len(strays)
        return bool(words_of(name) & kin) or (is_clean and attribute.observed is None)

    codes = screened_codes(dataset.table, features)
    return [name for name in features if is_product(name, codes[name])]


def _near_copies(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """Features that follow a number with cuts all but exactly, as a year of birth does an age."""
    if attribute.observed is None or len(dataset) < _FEWEST_IN_STEP:
        return []
    codes = pd.DataFrame(screened_codes(dataset.table, [attribute.name, *features]))
    ranks = codes.where(codes >= 0)
    for name in (name for name in features if words_of(name) & _OF_BIRTH):
        dates = dataset.table.read([name])[name].iloc[screened_rows(dataset.table)]
        if dates.dtype.kind == "O":  # 31/12/1980 does not sort by its year
            years = dates.astype(str).str.extract(_YEAR, expand=False)
            ranks[name] = pd.to_numeric(years).to_numpy() if years.notna().any() else ranks[name]
    ranks = ranks.rank()
    own, ranks = ranks[attribute.name], ranks.loc[:, ranks.count() >= _FEWEST_IN_STEP]
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may be constant
        alike = ranks.corrwith(own).abs()
    return [
        name
        for name in features
        if alike.get(name, 0) >= (_IN_STEP_IF_NAMED if words_of(name) & _OF_BIRTH else _IN_STEP)
    ]


def _finer_forms(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """Features from which the groups were made, as `over_40` is from `age`.

    They go by name, since a proxy too may tell every row's group.
    """
    if attribute.observed is not None:  # it is the number itself
        return []
    groups = attribute.codes[screened_rows(dataset.table)]
    personal = [name for name in features if words_of(name) & _PERSONAL]
    return [
        name
        for name, codes in screened_codes(dataset.table, personal).items()
        if fixed_by(codes, groups) is not None
        # Equal values keep the table's order, which may be that of the groups.
        or (2 * codes.max() > len(codes) and in_steps(pd.Series(codes), groups))
    ]


def _kin_words(attribute: Attribute) -> set[str]:
    """Words that name the attribute or one of its groups."""
    words = words_of(attribute.name)
    words |= {OTHER_NAMES[word] for word in words & OTHER_NAMES.keys()}
    words |= words_of(*attribute.groups, *(chain(*SYNONYMS[:2]) if "sex" in words else ()))
    return {word for word in words if len(word) > 2 and word.isalpha()} - _TOO_COMMON


def _other_dummies(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> list[str]:
    """For an attribute that is one dummy of a block: the columns that are never 1 when it is."""
    own = list(attribute.targets.columns)
    if (
        len(own) > 1
        or not features
        or not attribute.targets.astype(object).isin([0, 1]).to_numpy().all()
    ):
        return []
    flags = [
        name for name, codes in screened_codes(dataset.table, features).items() if codes.max() < 2
    ]
    rows = next(dataset.table.chunks([*dict.fromkeys([*own, *flags])]))[1]
    rows = rows.select_dtypes(["number", "bool"])
    if own[0] not in rows:
        return []
    ones = rows.loc[:, rows.isin([0, 1]).all() | (rows.columns == own[0])].eq(1).fillna(False)
    mine = ones.pop(own[0]).to_numpy(dtype=bool)
    apart = ones.loc[:, ~ones[mine].any() & ones.any()]
    named = [name for name in apart if _prefix(own[0]) and _prefix(name) == _prefix(own[0])]
    telling = [name for name in apart if apart[name].sum() * mine.mean() > _BY_CHANCE]
    # Without a common prefix it takes a whole block, since no man is pregnant either.
    is_block = len(telling) > 1 and np.all(apart[telling].sum(axis=1) <= 1)
    return [str(name) for name in apart if name in named or (is_block and name in telling)]


def _prefix(name: Any) -> str | None:
    parts = re.fullmatch(r"(.+)[_=].+", str(name))
    return parts[1] if parts and parts[1] not in ("is", "has") else None
