"""Finding out which reading of a text file a model was trained on, where it does not say.

A model treats a spelling that it does not know like any nonsense. So each reading is tried on a few
rows, beside nonsense.
"""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.tables.tidying import Tidying
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, differing, try_on
from pytest_fairgate.models.conforming import Arranged, Conforming, Respelt

_CHANGES = {
    "padding": "trims the padding in",
    "missing": "keeps words such as NA, which pandas reads as missing, in",
    "dates": "keeps numbers, which pandas reads as dates, in",
    "name": "changes the spelling of the name",
}

_Preference = Literal["tidy", "as written", "unclear"]


def tidying_undone(
    probe: Probe, dataset: Dataset, stated: Collection[str], notes: list[str]
) -> list[Conforming]:
    """Steps that give back what reading the file changed, where the model was trained on that."""
    features = probe.classifier.features
    renames = any(isinstance(step, Arranged) for step in probe.classifier.transforms[:2])
    found = [
        one
        for one in dataset.table.tidyings
        if one.column in features and not (renames if one.kind == "name" else one.column in stated)
    ]
    if not found:
        return []
    codes = [one for one in found if one.kind == "text"]
    found = [one for one in found if one.kind != "text"]
    rows = _affected_rows(probe, dataset, found)
    # The model was most likely trained on one reading of the whole file.
    preference = _preference(probe, rows, found, []) if found else "tidy"
    undone = found if preference == "as written" else []
    for one in sorted(found, key=lambda one: one.kind != "name") if preference == "unclear" else ():
        preference = _preference(probe, rows, [one], undone)
        if preference == "unclear":
            raise FairgateError(
                f"Reading the file {_CHANGES[one.kind]} {one.column!r}. That changes the model's "
                "outputs, and nothing shows which reading it was trained on. Give the data as a "
                "table, read in the way that the training rows were."
            )
        undone += [one] if preference == "as written" else []
    undone = [*undone, *_wanted_as_text(probe, dataset, codes, undone)]
    if undone:
        columns = listing(dict.fromkeys(one.column for one in undone))
        notes.append(f"the model was given {columns} as written in the file, without tidying")
    return _steps(features, undone, [])


def _wanted_as_text(
    probe: Probe, dataset: Dataset, codes: list[Tidying], settled: list[Tidying]
) -> list[Tidying]:
    """The columns whose values the user's code compares with text, as in `zip == "02134"`."""
    features = probe.classifier.features
    if not codes or (probe.classifier.model.is_module and not probe.classifier.transforms):
        return []
    codes = [one for one in codes if one.column not in probe.passed_on]

    def outputs(asked: list[Tidying], rows: pd.DataFrame) -> Array | None:
        steps = _steps(features, [*settled, *asked], [])
        return try_on(probe.classifier.with_steps(steps, ()), rows)

    # Arithmetic fails on text, and one row is enough to show that.
    fewest_values = sorted(codes, key=lambda one: len(one.as_written))[:PROBE_ROWS]
    codes = [one for one in fewest_values if outputs([one], probe.rows.iloc[:1]) is not None]
    if not codes or (not settled and _is_same(probe.outputs, outputs(codes, probe.rows))):
        return []
    rows = _affected_rows(probe, dataset, codes)
    return [one for one in codes if _preference(probe, rows, [one], settled) == "as written"]


def _is_same(first: Array | None, second: Array | None) -> bool:
    return first is not None and second is not None and not differing(first, second).any()


def _affected_rows(probe: Probe, dataset: Dataset, tidyings: list[Tidying]) -> pd.DataFrame:
    """The probe's rows, which hold every category, and more of any that are rarely tidied."""
    _, rows = next(dataset.table.chunks(probe.classifier.features))
    rare = np.zeros(len(rows), dtype=bool)
    for one in tidyings:
        if one.kind != "name" and probe.rows[one.column].isin(one.as_written).mean() < 0.25:
            rare |= rows[one.column].isin(one.as_written).to_numpy()
    if not rare.any():
        return probe.rows
    more = rows[rare].iloc[at_random(int(rare.sum()), PROBE_ROWS // 2)]
    both = pd.concat([more, probe.rows])
    return both if both.index.is_unique else both.reset_index(drop=True)


def _preference(
    probe: Probe, rows: pd.DataFrame, asked: list[Tidying], settled: list[Tidying]
) -> _Preference:
    def outputs(undone: list[Tidying], garbled: list[Tidying]) -> Array | None:
        steps = _steps(probe.classifier.features, undone, garbled)
        if rows is probe.rows and not steps:
            return probe.outputs
        return try_on(probe.classifier.with_steps(steps, ()), rows)

    tidy, written = outputs(settled, []), outputs([*settled, *asked], [])
    if written is None:
        return "tidy" if tidy is not None or len(asked) == 1 else "unclear"
    if tidy is None:
        return "as written"
    if not differing(tidy, written).any():
        return "tidy"
    nonsense = outputs(settled, asked)
    if _is_same(tidy, nonsense):
        return "as written"
    if _is_same(written, nonsense):
        return "tidy"
    # Free text moves a score a little with any space that is added or taken away.
    slight = tidy.dtype.kind == "f" and not differing(tidy, written, 0.02 * np.ptp(tidy)).any()
    return "tidy" if slight else "unclear"


def _steps(
    features: list[str], undone: Sequence[Tidying], garbled: Sequence[Tidying]
) -> list[Conforming]:
    spellings: dict[str, dict[Any, Any]] = {}
    names = {name: name for name in features}
    for one in (*undone, *garbled):
        new = (
            one.as_written if one in undone else {old: f"{NONSENSE}{old}" for old in one.as_written}
        )
        (names if one.kind == "name" else spellings.setdefault(one.column, {})).update(new)
    renamed = list(names) != list(names.values())
    return [*([Respelt(spellings)] if spellings else []), *([Arranged(names)] if renamed else [])]
