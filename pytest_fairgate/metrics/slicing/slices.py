"""The slices in which a metric is measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.evidence import Evidence

_FITS = {"weighted means": False, "the least-squares fit": True}


class View(NamedTuple):
    """The answers for all rows at one cut-off, with some classes as the favourable ones.

    The names are empty where there is nothing to tell apart.
    """

    cut: str
    favored: str
    evidence: Evidence


class Slice(NamedTuple):
    """A view, in one stratum, with one way to estimate groups from their probabilities."""

    view: View
    stratum: str
    fit: str
    evidence: Evidence

    @property
    def name(self) -> str:
        parts = self.view.cut, self.view.favored, self.stratum, self.fit
        return ", ".join(filter(None, parts))


def slices_of(
    views: Sequence[View], attributes: Sequence[Attribute], *, adjusted: bool
) -> Iterator[Slice]:
    """One at a time, since each holds its rows' answers."""
    within = views[0].evidence.dataset.strata.get("within")
    # If every row's stratum is missing and dropped, all rows together give the reason.
    strata: Mapping[str, Array | None] = within.members if within else {}
    strata = strata or {"": None}
    fits = _FITS if any(one.membership is not None for one in attributes) else {"": False}
    count = len(views) * len(strata) * len(fits)
    for view in views:
        for stratum, rows in strata.items():
            for fit, fitted in fits.items():
                evidence = view.evidence.sliced(rows, count, fitted=fitted, adjusted=adjusted)
                yield Slice(view, stratum, fit, evidence)
