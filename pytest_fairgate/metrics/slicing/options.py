"""Which of an audit's options are in force, and the refusal of any that would be ignored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.cuts import Cut
from pytest_fairgate.data.swapped import Swapped
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.metrics.statistics import OPTIONS


@dataclass(frozen=True)
class Slicing:
    """The options that are about decisions. Those that name a column are the dataset's."""

    cuts: tuple[Cut, ...] = ()
    per_class: bool = False

    @property
    def selects(self) -> bool:
        return any(cut.selects for cut in self.cuts)

    @property
    def cuts_afresh(self) -> bool:
        """Whether the decisions to judge are other than those of the model's first run."""
        return self.selects or len(self.cuts) > 1


def in_force(outcomes: Outcomes, slicing: Slicing, attributes: Sequence[Attribute]) -> list[str]:
    """The keys of `OPTIONS` that bear on a measure by `attributes`."""
    dataset = outcomes.dataset
    is_set = {
        "regression": outcomes.is_regression,
        "select": slicing.selects,
        "cut-offs": len(slicing.cuts) > 1,
        "query": dataset.queries is not None,
        "within": "within" in dataset.strata,
        "adjust_for": "adjust_for" in dataset.strata,
        "per_class": slicing.per_class,
        "count": dataset.counts is not None,
        "reference": any(one.reference is not None for one in attributes),
        "probabilities": any(one.membership is not None for one in attributes),
        "swap": any(isinstance(one, Swapped) for one in attributes),
        "repeats": outcomes.is_repeated,
    }
    return [option for option in OPTIONS if is_set[option]]


def require_honoured(options: Sequence[str], honoured: Collection[str], subject: str) -> None:
    """Raise if any of `options` is not among those that `subject` can honour."""
    if ignored := [OPTIONS[option] for option in options if option not in honoured]:
        raise FairgateError(
            f"{subject} cannot honour {' or '.join(ignored)}, and no option is ever ignored. Ask "
            f"for it in a second audit without {'them' if ignored[1:] else 'that'}."
        )


def require_meaning(
    metric: Metric, options: Sequence[str], attributes: Sequence[Attribute]
) -> None:
    """Raise unless `metric` by `attributes` has a meaning under `options`."""
    honoured = set(metric.statistics[0].honours)
    if "select" in honoured and "select" in options and not metric.reads_scores:
        honoured.add("query")
    require_honoured(options, honoured, metric.name)
    lacking = [str(one.name) for one in attributes if one.reference is None]
    if "reference" in options and lacking and metric.contrast.uses_reference:
        raise FairgateError(
            f"Among intersections, the reference group is that of each attribute's reference, "
            f"and {', '.join(lacking)} has none. Give it one, or measure the attributes one at a "
            "time."
        )


def require_comparable(outcomes: Outcomes, attributes: Sequence[Attribute]) -> None:
    """Raise if the strata or queries are such that no gap could show."""
    dataset, classifier = outcomes.dataset, outcomes.classifier
    for option, strata in dataset.strata.items():
        if classifier.recorded and strata.name in classifier.features:
            raise FairgateError(
                f"{option} names {strata.name!r}, which is the model's own answer, so everyone in "
                "a stratum is treated alike. Name a column that the decision may fairly rest on."
            )
    if dataset.queries is None:
        return
    for one in attributes:
        codes, queries = one.codes[one.codes >= 0], dataset.queries[one.codes >= 0]
        if one.membership is not None or not (codes != codes[:1]).any():
            continue
        some_group = np.zeros(queries.max() + 1, dtype=codes.dtype)
        some_group[queries] = codes
        if (some_group[queries] == codes).all():
            raise FairgateError(
                f"No query has two groups of {one.name}, so the groups never compete and no gap "
                "could show. Name as query the column of the lists, such as the job, and not a "
                "protected one."
            )
