"""Selection tables: every group's count, rate and impact ratio, and who had no say in those."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from pytest_fairgate.data.attributes import MISSING, Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.groups import LeftOut, group_text
from pytest_fairgate.errors import FairgateError, counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.counts import make_cells
from pytest_fairgate.metrics.counting.rates import measure_rates
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME
from pytest_fairgate.report.build.groups import breakdown_records
from pytest_fairgate.report.group_record import ExcludedRecord, SelectionRecord

_ESTIMATES = {"weighted means": False, "least-squares fit": True}


def selection_records(evaluation: Evaluation) -> list[SelectionRecord]:
    """For each cut-off: over all rows, and then in each stratum. None where scores are not cut."""
    if math.isnan(evaluation.favorable_rate):
        return []
    dataset, tables = evaluation.dataset, []
    cuts, strata = evaluation.views.at_cuts().items(), [("", None), *_strata(dataset)]
    for (cut, evidence), (stratum, rows) in product(cuts, strata):
        outcomes = evidence.outcomes if rows is None else evidence.outcomes.part(rows)
        for attributes in _sets(dataset.select([])):
            for table in _tables(outcomes, attributes):
                if attributes[0] not in dataset.attributes.values():
                    table["notes"].append("without pooling")
                if stratum:
                    table["stratum"] = stratum
                elif dataset.strata:
                    table["notes"].append("over all strata, unadjusted")
                if cut:
                    table["cut"] = cut
                tables.append(table)
    return tables


def _sets(attributes: list[Attribute]) -> Iterator[Sequence[Attribute]]:
    """Each attribute, unpooled too where it is pooled; each pair; and all together."""
    for one in attributes:
        yield [one]
        if one.unpooled and len(one.unpooled.groups) > 2:
            yield [one.unpooled]
    yield from combinations(attributes, 2)
    if len(attributes) > 2:
        yield attributes


def _strata(dataset: Dataset) -> Iterator[tuple[str, Array]]:
    """The smallest are taken together, since a table of a row or two would show their values."""
    for strata in {one.name: one for one in dataset.strata.values()}.values():
        small = []
        for name, rows in strata.members.items():
            if dataset.part(rows).people < FEWEST_ROWS_TO_NAME:
                small.append(rows)
            else:
                yield name, rows
        if small and dataset.part(np.concatenate(small)).people >= FEWEST_ROWS_TO_NAME:
            name = f"every {strata.name} with under {FEWEST_ROWS_TO_NAME} rows, together"
            yield name, np.concatenate(small)


def _tables(outcomes: Outcomes, attributes: Sequence[Attribute]) -> Iterator[SelectionRecord]:
    """One table, or one for each way to estimate groups that are only probable."""
    dataset = outcomes.dataset
    lacking = dataset.take(np.logical_or.reduce([one.codes < 0 for one in attributes]))
    is_probable = any(one.membership is not None for one in attributes)
    for estimate, fitted in (_ESTIMATES if is_probable else {"": False}).items():
        table: SelectionRecord = {
            "attributes": [str(one.name) for one in attributes],
            "groups": [],
            "impact_ratios": [],
            "notes": [],
            "excluded": [],
            "unknown": int((lacking if dataset.counts is None else dataset.counts[lacking]).sum()),
        }
        if estimate:
            table["estimate"] = estimate
        try:
            _fill(table, outcomes, attributes, fitted=fitted)
        except FairgateError as error:
            table["notes"].append(str(error))
        yield table


def _fill(
    table: SelectionRecord, outcomes: Outcomes, attributes: Sequence[Attribute], *, fitted: bool
) -> None:
    dataset = outcomes.dataset
    grouping = dataset.grouping(attributes, keep_small=True)
    cells = make_cells(METRICS["spd"], replace(grouping, reference=None), dataset.weights)
    measure = measure_rates(replace(cells, fitted=fitted), outcomes.favored)
    if measure.reason and not cells.is_counted and len(grouping.names) > 1:
        raise FairgateError(f"the rates cannot be estimated, because {measure.reason}")
    table["excluded"] += [_dropped(part, outcomes) for part in grouping.left_out]
    groups = breakdown_records(measure)[0]["groups"]
    for group, size in zip(groups, grouping.sizes(), strict=True):
        if size < dataset.min_group_size:
            table["excluded"].append({**group, "why": f"{group['name']} is {dataset.too_small}"})
        else:
            table["groups"].append(group)
    rates = [group["value"] for group in table["groups"]]
    highest = max(filter(None, rates), default=0)
    table["impact_ratios"] = [None if x is None or not highest else x / highest for x in rates]
    table["notes"] += map(_left_out, table["excluded"])
    if grouping.reference is not None:
        table["reference"] = group_text(grouping.reference)


def _dropped(part: LeftOut, outcomes: Outcomes) -> ExcludedRecord:
    given = outcomes.dataset.weights
    weights = np.ones(len(part.rows)) if given is None else given[part.rows]
    favored = outcomes.favored[part.rows]
    rate = float(np.average(favored, weights=weights)) if weights.any() else None
    return {
        "name": MISSING,
        "value": rate,
        "low": None,
        "high": None,
        "count": round((rate or 0) * part.people, 6),
        "rows": part.people,
        "why": part.why,
    }


def _left_out(group: ExcludedRecord) -> str:
    rate = "" if group["value"] is None else f" ({group['value']:.1%} favourable)"
    return f"{counted(group['rows'], 'row')} left out: {group['why']}{rate}"
