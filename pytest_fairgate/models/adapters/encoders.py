"""Fitted transformers. One that ignores unknown values makes a model blind, in silence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.models.adapters.base import Categories, Reader, TrainedOn
from pytest_fairgate.models.libraries import is_instance, listed


class TransformerReader(Reader):
    """Anything with `transform`; scikit-learn's encoders also keep their `categories_`."""

    calls = ("transform",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return hasattr(value, "transform") and hasattr(value, "n_features_in_")

    @cached_property
    def never_missing(self) -> set[int]:
        """An encoder that met a missing value keeps it as one of the categories."""
        learnt = listed(self.original, "categories_") or []
        return (
            set()
            if self._are_chosen
            else {at for at, one in enumerate(learnt) if pd.notna(one).all()}
        )

    @property
    def _are_chosen(self) -> bool:
        return not isinstance(getattr(self.original, "categories", "auto"), str)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        stated, learnt = super().trained_on(given), listed(self.original, "categories_")
        if learnt is None or len(learnt) != given.shape[1]:
            return stated
        in_order = stated.names is not None and set(stated.names) == set(given.columns)
        columns = stated.names if stated.names and in_order else list(given.columns)
        categories = {
            column: Categories(pd.Series(known).dropna().tolist(), chosen=self._are_chosen)
            for column, known in zip(columns, learnt, strict=True)
        }
        return replace(stated, categories=categories)


class RecordsReader(Reader):
    """scikit-learn's `DictVectorizer`, which has an entry such as 'sex=Male' for each word."""

    calls = ("transform",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return hasattr(value, "vocabulary_") and hasattr(value, "separator")

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        known: dict[str, list[str]] = {}
        for entry in self.original.vocabulary_:
            column, is_word, value = str(entry).partition(self.original.separator)
            if is_word and column in given and given[column].map(pd.api.types.is_scalar).all():
                known.setdefault(column, []).append(value)
        keys = (
            str(entry).partition(self.original.separator)[0] for entry in self.original.vocabulary_
        )
        categories = {name: Categories(words) for name, words in known.items()}
        return TrainedOn(list(dict.fromkeys(keys)), categories=categories)


class VocabularyReader(Reader):
    """`CountVectorizer` and `TfidfVectorizer`, which pass over words that they do not know."""

    calls = ("transform",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "sklearn.feature_extraction.text", "CountVectorizer")

    def recognised(self, arguments: Sequence[Any]) -> list[bool]:
        texts = [text for text in arguments[0] if text is not None and len(text)]
        if not texts or self.original.fixed_vocabulary_:  # chosen words may well be rare
            return []
        return list(np.diff(self.original.transform(texts).indptr) > 0)
