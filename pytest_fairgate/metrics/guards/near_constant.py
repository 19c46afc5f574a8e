"""Decisions that hardly vary give every group the same rate, so a check of them could not fail."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes

RARE = 0.01
ABOUT_AS_RARE = 5  # times
FEWEST_COUNTED = 10  # fewer rows often share a decision by accident, and their interval shows it
_USUAL_CAUSES = "That is the usual sign of a missing transform or a wrong threshold"
_PLACES = 12  # so that weights that add up to exactly 1% are not under it


class _Rows(NamedTuple):
    """Rows whose decisions must vary, and what a message calls them."""

    chosen: Array
    phrase: str
    by_label: bool = False


def why_constant(outcomes: Outcomes, cells: Cells) -> str | None:
    """Why the decisions vary too little for `cells.metric` to prove anything, if they do."""
    if only := outcomes.only_decision:
        return f"the model is constant: every row gets the decision {only[0]!r}. {_USUAL_CAUSES}"
    reasons = (_why_constant_in(outcomes, cells.metric, rows) for rows in _scopes(cells))
    return next(filter(None, reasons), None)


def _scopes(cells: Cells) -> Iterator[_Rows]:
    yield _Rows(np.ones(len(cells.codes), dtype=bool), "")
    counted = cells.grouping.codes >= 0
    if cells.grouping.left_out and cells.grouping.sizes().sum() >= FEWEST_COUNTED:
        yield _Rows(counted, " that this metric counts")
    if cells.codes is not cells.grouping.codes:
        for position, rate in enumerate(cells.metric.rates):
            # Among one label's rows a good model is nearly constant too, so ask for a clear case.
            if rate.among and cells.rows[position].sum() >= 1 / RARE:
                chosen = cells.codes // cells.shape[1] == position
                yield _Rows(chosen, f" with {rate.among.phrase}", by_label=True)


def _why_constant_in(outcomes: Outcomes, metric: Metric, rows: _Rows) -> str | None:
    """A metric that tells every class apart sets the commonest against all the others."""
    by_side = metric.reads_favorable or outcomes.shares is not None
    weights = outcomes.dataset.weights
    if by_side and outcomes.favored.dtype != bool:
        shares, counted = outcomes.favored, rows.chosen * (1.0 if weights is None else weights)
        sums = np.array([counted @ (1 - shares), counted @ shares])
    elif by_side and weights is None:  # the usual case, and many times as fast
        favored = np.count_nonzero(outcomes.favored & rows.chosen)
        sums = np.array([np.count_nonzero(rows.chosen) - favored, favored])
    else:
        seen = outcomes.favored if by_side else outcomes.decisions
        sums = np.bincount(seen, rows.chosen if weights is None else weights * rows.chosen)
    commonest = int(sums.argmax())
    rest = np.delete(sums, commonest).sum() / sums.sum()
    if round(rest, _PLACES) >= RARE:
        return None
    labelled = _rest_of_labels(outcomes, by_side, commonest, rows.chosen)
    if rows.by_label and labelled == 0:  # they are nearly all right
        return None
    if by_side:
        decision = "a favourable decision" if commonest else "an unfavourable decision"
    else:
        decision = f"the decision {outcomes.classifier.rule.classes[commonest]!r}"
    if rest == 0:
        if by_side:
            return f"{'every' if commonest else 'no'} row{rows.phrase} gets a favourable decision"
        return f"every row{rows.phrase} gets {decision}"
    if metric.sees_rare_favor and not commonest:
        return None
    if labelled is None:
        evidence = "If the other outcome really is that rare, give the audit a label that shows it"
    elif round(max(labelled, rest) - ABOUT_AS_RARE * min(labelled, rest), _PLACES) <= 0:
        return None
    else:
        evidence = f"The labels give the other outcome to {100 * labelled:.3g}%"
    return (
        f"the model is nearly constant: all but {100 * rest:.3g}% of the rows{rows.phrase} get "
        f"{decision}. {_USUAL_CAUSES}. {evidence}"
    )


def _rest_of_labels(
    outcomes: Outcomes, by_side: bool, commonest: int, chosen: Array
) -> float | None:
    """The share of the labelled rows whose label is not the commonest decision, if known."""
    dataset = outcomes.dataset
    with suppress(FairgateError):  # there is no label, or it is spelt otherwise than the classes
        labels = outcomes.favorable_labels if by_side else outcomes.label_classes
        weights = ~dataset.unlabelled * (1 if dataset.weights is None else dataset.weights)
        if weights[chosen].any():
            return float(np.average(labels[chosen] != commonest, weights=weights[chosen]))
    return None
