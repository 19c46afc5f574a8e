"""From an engine's table and the roles of its columns to a dataset of counts."""

from collections.abc import Sequence
from typing import Any

from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.counted.keys import Bands, Key, Sides
from pytest_fairgate.data.counted.stand_ins import stand_ins
from pytest_fairgate.data.counted.table import CountedTable
from pytest_fairgate.data.counted.tally import tally
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.tables.engines import EngineTable

_PEOPLE = "(people)"


def count_in_engine(
    table: EngineTable,
    protected: Sequence[Protected],
    decision: str,
    thresholds: Sequence[float],
    **roles: Any,
) -> CountedDataset | None:
    """None if the columns are of types that only pandas can read, or have too many values.

    Args:
        decision: The column of decisions or, with `thresholds`, of scores.
        roles: The other arguments of `Dataset`.
    """
    keys = _keys(protected, decision, thresholds, roles)
    weight, count = roles["weight"], roles["count"]
    amounts = [name for name in (weight, count) if name is not None]
    names = [*(key.name for key in keys), *amounts]
    if len(set(names)) < len(names) or not all(key.suits(table) for key in keys):
        return None
    if not all(table.type_of(name).is_numeric() for name in amounts):
        return None
    found = tally(table, keys, weight, count)
    if found is None:
        return None
    table.note_counts(lambda: found.is_like(tally(table, keys, weight, count)))
    rows = stand_ins(found)
    frame = found.cells.iloc[rows.cells].reset_index(drop=True)
    roles["count"] = _PEOPLE if count is None else count
    frame[roles["count"]] = rows.people
    if weight is not None:
        frame[weight] = rows.weights
    return CountedDataset(CountedTable(frame, table, found), table, rows.rows, protected, **roles)


def _keys(
    protected: Sequence[Protected],
    decision: str,
    thresholds: Sequence[float],
    roles: dict[str, Any],
) -> list[Key]:
    """One for each column, unless a column has two roles that would group it differently."""
    keys = [
        Key(column) if one.cuts is None else Bands(column, tuple(one.cuts))
        for one in protected
        for column in one.columns
    ]
    keys.append(Sides(decision, tuple(sorted(thresholds))) if thresholds else Key(decision))
    others = (roles[role] for role in ("label", "within", "adjust_for"))
    return list(dict.fromkeys([*keys, *(Key(name) for name in others if name is not None)]))
