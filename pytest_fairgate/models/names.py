"""Matching the column names that a model states with those that a table has."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

# Names that tables use for one and the same protected attribute.
OTHER_NAMES = {"sex": "gender", "gender": "sex", "race": "ethnicity", "ethnicity": "race"}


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
