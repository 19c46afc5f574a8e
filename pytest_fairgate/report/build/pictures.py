"""The binned figures from which a report draws the scores: no figure is a single row's."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.data.groups import Grouping, group_text
from pytest_fairgate.data.membership import SoftGrouping
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import Cells, make_cells
from pytest_fairgate.metrics.counting.estimates import Estimates
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.scores.values import Scores
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME
from pytest_fairgate.report.group_record import CurvesRecord, PicturesRecord

_MOST_GROUPS = 8  # that colours and dashes can tell apart
_MOST_BINS = 25
_FEWEST_FOR_A_POINT = 30  # people behind a point of a calibration curve
_SHARES = (np.arange(1, 20) / 20).tolist()


def picture_records(audit: Audit, evaluation: Evaluation) -> list[PicturesRecord]:
    """One for each attribute; none without scores. A picture is never worth a failed gate."""
    scores = _scores(audit, evaluation)
    edges = None if scores is None else _edges(scores)
    if scores is None or edges is None:
        return []
    dataset, binned = evaluation.dataset, _Binned(evaluation, scores, edges)
    cells = [
        make_cells(METRICS["spd"], dataset.grouping([one]), dataset.weights)
        for one in dataset.select([])
    ]
    own = {
        cut or "your cut-off": evidence.outcomes.favored
        for cut, evidence in evaluation.views.at_cuts().items()
        if not math.isnan(evidence.outcomes.favorable_rate)
    }
    own_points = {cut: _points(cells, favored) for cut, favored in own.items()}
    curve = [_points(cells, scores.ordering.shares(cut)) for cut in _cuts(evaluation, own)]
    records: list[PicturesRecord] = []
    for at, grouping in enumerate(one.grouping for one in cells):
        groups, reference = binned.curves(grouping), grouping.reference
        notes = ["over all strata, unadjusted"] if dataset.strata else []
        if isinstance(grouping, SoftGrouping):
            notes.append("rows are weighted by their probabilities, which can understate a gap")
        record: PicturesRecord = {
            "attribute": str(grouping.attributes[0]),
            "edges": _rounded(edges, 15),
            "groups": groups,
            "not_drawn": len(grouping.names) - len(groups),
            "reference": None if reference is None else group_text(reference),
            "lower_is_better": scores.lower_is_better,
            "predicts_label": binned.predicts_label,
            "gaps": sorted(points[at] for points in curve if points[at]),
            "own_cuts": {cut: points[at] for cut, points in own_points.items() if points[at]},
            "notes": notes,
        }
        records += [record] if groups else []
    return records


def _scores(audit: Audit, evaluation: Evaluation) -> Scores | None:
    """Where another call than the one that decides gives them, the model runs once more."""
    classifier, outcomes = evaluation.classifier, evaluation.outcomes
    model, same_call = classifier.model, classifier.runner is classifier.model.scores
    at_hand = outcomes.is_regression or (same_call and classifier.rule.kind != "labels")
    may_ask = model.scores is not None and not same_call and model.meter is None
    if not (at_hand or (may_ask and audit.identity.is_current())):
        return None
    with suppress(FairgateError):
        return outcomes.scores
    return None


def _edges(scores: Scores) -> Array | None:
    """Round numbers that span all but the outermost rows, whose scores they must not give away."""
    order, counts = np.argsort(scores.values), scores.dataset.counts
    people = np.cumsum(np.ones(len(order)) if counts is None else counts[order])
    beyond = max(FEWEST_ROWS_TO_NAME, people[-1] // 200)
    if people[-1] <= 2 * beyond or not np.isfinite(scores.values).all():
        return None
    low, high = scores.values[order[np.searchsorted(people, [beyond, people[-1] - beyond + 1])]]
    if np.isclose(low, high, rtol=1e-9, atol=1e-300):
        return None
    least = high / _MOST_BINS - low / _MOST_BINS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
    edges = np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
    return np.array(_rounded(edges, 15))


class _Binned:
    """Each row's bin, and what it adds to a calibration curve."""

    def __init__(self, evaluation: Evaluation, scores: Scores, edges: Array) -> None:
        dataset, outcomes, values = evaluation.dataset, evaluation.outcomes, scores.values
        self._bins, self._size = np.searchsorted(edges[1:-1], values, side="right"), len(edges) - 1
        self._weights = np.ones(len(values)) if dataset.weights is None else dataset.weights
        self._people = (self._weights > 0) * (1.0 if dataset.counts is None else dataset.counts)
        self._values, self._labels = values, None
        self.predicts_label = outcomes.is_regression
        with suppress(FairgateError):  # there may be no labels, and the scores no probabilities
            labels = dataset.label_numbers if outcomes.is_regression else outcomes.favorable_labels
            self._labels = np.where(dataset.unlabelled, np.nan, labels)
            if not outcomes.is_regression:
                self._values, self.predicts_label = scores.probabilities(), True

    def curves(self, grouping: Grouping) -> list[CurvesRecord]:
        """Those of the reference group and the largest others."""
        sizes, names = grouping.sizes(), grouping.names
        first = sorted(range(len(names)), key=lambda g: (names[g] != grouping.reference, -sizes[g]))
        found: list[CurvesRecord] = []
        for group in sorted(first[:_MOST_GROUPS]):
            inside = grouping.codes == group
            if isinstance(grouping, SoftGrouping):
                inside = grouping.membership[:, group] * (grouping.codes >= 0)
            if self._people @ inside >= FEWEST_ROWS_TO_NAME:
                weights = np.bincount(self._bins, self._weights * inside, self._size)
                shares, points = _rounded(weights / weights.sum()), self._calibration(inside)
                found.append(
                    {"name": grouping.text_of(group), "shares": shares, "calibration": points}
                )
        return found

    def _calibration(self, inside: Array) -> list[list[float]]:
        if self._labels is None:
            return []
        inside, pairs = inside * ~np.isnan(self._labels), self._bins // 2
        weights = self._weights * inside
        people, totals, *sums = (
            np.bincount(pairs, terms)
            for terms in (
                self._people * inside,
                weights,
                weights * self._values,
                weights * np.nan_to_num(self._labels),
            )
        )
        kept = people >= _FEWEST_FOR_A_POINT
        return sorted(map(_rounded, np.array(sums).T[kept] / totals[kept, None]))


def _cuts(evaluation: Evaluation, own: dict[str, Array]) -> Iterator[Cut]:
    """Cut-offs of the audit's own kind, from strict to lenient, with its own among them."""
    dataset, cuts = evaluation.dataset, evaluation.slicing.cuts
    if cuts and cuts[0].kind == "top" and dataset.queries is not None:
        longest = np.bincount(dataset.queries, dataset.counts).max()
        places = {math.ceil(share * longest) for share in _SHARES} | {cut.value for cut in cuts}
        return (Cut("top", top) for top in places)
    rates = {float(np.average(favored, weights=dataset.weights)) for favored in own.values()}
    return (Cut("share", share) for share in {*_SHARES, *rates})


def _points(all_cells: list[Cells], favored: Array) -> list[list[float]]:
    """For each attribute, the share of all rows that is favoured and SPD; empty if it has none."""
    weights = all_cells[0].weights
    share = np.average(favored, weights=weights)
    hits = favored * (1.0 if weights is None else weights)
    points: list[list[float]] = []
    for cells in all_cells:
        totals = cells.spread(weights)
        if totals.size < 2 or not totals.all() or cells.lacks_reference:
            points.append([])
        else:
            gap = cells.contrast.value(Estimates.of_sums(cells.spread(hits), totals))
            points.append(_rounded(np.array([share, gap]).round(4)))
    return points


def _rounded(figures: Array, digits: int = 6) -> list[float]:
    return [float(f"{figure:.{digits}g}") for figure in figures]
