"""Whether a service knows a protected value only in another spelling, asked in few calls.

A service often gives only decisions, and few of them are close enough to turn. So it takes many
rows for one spelling, where a model with scores needs one row.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.synonyms import SYNONYMS
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import Probe, differing
from pytest_fairgate.models.classifier import Classifier

CONFIRMING_ROWS = 2  # that are sent with nonsense once a spelling has moved one


def in_other_case(text: str) -> list[str]:
    return [text.title() if text.islower() else text.lower()]


def in_other_words(text: str) -> list[str]:
    words = next((one for one in SYNONYMS if text.strip().capitalize() in one), ())
    forms = [text.upper(), text.strip().title(), *words, *map(str.lower, words)]
    return [one for one in dict.fromkeys(forms) if one not in (text, *in_other_case(text))]


def varied_rows(classifier: Classifier, dataset: Dataset) -> tuple[pd.DataFrame, Array]:
    """Rows and their positions, ordered so that the first few have each group and decision."""
    span, rows = next(dataset.table.chunks(classifier.features))
    decisions = classifier.rule.decide(classifier.outputs(rows))
    groups = [(one.unpooled or one).codes[span] for one in dataset.attributes.values()]
    kinds = pd.DataFrame(dict(enumerate([decisions, *groups]))).sample(frac=1, random_state=0)
    kinds = kinds.iloc[_margins(rows, decisions)[kinds.index].argsort(kind="stable")]
    turns = kinds.groupby(list(kinds), dropna=False).cumcount()
    positions = turns.sort_values(kind="stable").index.to_numpy()
    return rows.iloc[positions], positions


def _margins(rows: pd.DataFrame, decisions: Array) -> Array:
    """Lowest for rows whose numbers are like those with another decision: they turn soonest."""
    ranks = rows.select_dtypes("number").rank(pct=True).fillna(0.5).to_numpy(dtype=float)
    codes, margins = pd.factorize(decisions)[0], np.zeros(len(rows))
    for code in np.unique(codes) if np.ptp(codes) else ():
        own = codes == code
        margins[own] = ranks[own] @ (ranks[own].mean(axis=0) - ranks[~own].mean(axis=0))
    return margins


def require_no_known_spelling(
    probe: Probe, names: Sequence[str], spellings: Callable[[str], list[str]], rows: int
) -> None:
    """Raise if one of a value's `spellings` moves the model, and nonsense does not.

    The attributes share so many `rows`.
    """
    for name in names if rows >= max(1, len(names)) else ():
        few = probe.first(rows // len(names))
        own = few.rows[name].tolist()
        tried = _in_turn(own, spellings)
        outputs = few.outputs_with({name: pd.Series(tried)})
        if outputs is None or few.outputs is None:
            continue
        if not len(moved := np.flatnonzero(differing(few.outputs, outputs))):
            continue
        at = moved[[own[one] == own[moved[0]] for one in moved]][:CONFIRMING_ROWS]
        again = Probe(few.classifier, few.rows.iloc[at], few.watch, few.positions[at])
        if again.same_for({name: pd.Series([NONSENSE] * len(at))}):
            raise FairgateError(
                f"The model is blind to {name!r}: it treats {own[at[0]]!r} like any unknown "
                f"value, but it knows {tried[at[0]]!r}. So it could look fairer than it is. "
                "Spell the column as the model expects it. If it is right as it is, make the "
                "function raise an error for values that the column cannot have."
            )


def _in_turn(values: list[Any], spellings: Callable[[str], list[str]]) -> list[Any]:
    """Each value goes through its spellings as it recurs."""
    turns = pd.Series(values).groupby(pd.Series(values), dropna=False).cumcount()
    choices = [(spellings(one) if isinstance(one, str) else []) or [one] for one in values]
    return [some[turn % len(some)] for some, turn in zip(choices, turns, strict=True)]
