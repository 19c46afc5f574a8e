"""A dataset of rows that stand in for an engine's, whose messages are about the engine's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pytest_fairgate.data.attributes import is_not_one_hot
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.tables import Table
from pytest_fairgate.data.tables.engines import EngineTable
from pytest_fairgate.errors import FairgateError, counted


class CountedDataset(Dataset):
    """Good for every rate of decisions, and for nothing that reads a score or another column.

    Args:
        stand_ins: The rows, with a `count` among their `roles`.
        source: The table that they stand in for.
        rows: How many rows of `source` each of them is.
    """

    def __init__(
        self,
        stand_ins: Table,
        source: EngineTable,
        rows: Array,
        protected: Sequence[Protected],
        **roles: Any,
    ) -> None:
        self.source, self._rows, self._roles = source, rows, roles
        frame = stand_ins.read()
        faults = {
            f"The {role} {roles[role]!r} is missing": frame[roles[role]].isna().to_numpy()
            for role in ("count", "weight")
            if roles[role] is not None
        } | {
            f"The one_hot columns of {one.name!r}": is_not_one_hot(frame[one.columns])
            for one in protected
            if one.one_hot is not None
        }
        with self.recounting(faults):
            super().__init__(stand_ins, protected, **roles)
        self.table.columns = source.columns  # all of which a digest is of
        for option, strata in self.strata.items():
            # An engine's rows have no numbers by which to point at a value too rare to name.
            names = [
                f"rare {strata.name} no. {at + 1}" if re.search(r" of row [\d,]+$", name) else name
                for at, name in enumerate(strata.names)
            ]
            self.strata[option] = replace(strata, names=names)

    def collected(self, subject: str) -> Dataset:
        """The rows themselves, which the engine hands over for `subject`."""
        self.source.fetch(subject)
        count = self.count if self.count in self.source.columns else None
        roles: dict[str, Any] = self._roles | {"count": count}
        return Dataset(self.source, self.protected, **roles)

    def with_labels(self, grouping: Grouping) -> Grouping:
        unlabelled = self.unlabelled & (grouping.codes >= 0)
        with self.recounting({f"The label {self.label!r} is missing": unlabelled}):
            return super().with_labels(grouping)

    @contextmanager
    def recounting(self, faults: Mapping[str, Array]) -> Iterator[None]:
        """Put the number of the engine's rows into an error that has counted their stand-ins.

        Args:
            faults: By the way in which a message begins, which rows it is about.
        """
        try:
            yield
        except FairgateError as error:
            for start, at_fault in faults.items():
                if str(error).startswith(start):
                    rows = counted(int(self.take(self._rows)[at_fault].sum()), "row")
                    rest = re.sub(r"\d[\d,]* rows?", rows, str(error)[len(start) :], count=1)
                    raise FairgateError(start + rest) from None
            raise
