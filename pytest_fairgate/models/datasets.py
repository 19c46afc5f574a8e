"""The `Dataset` that an audit describes: its rows or, where those will do, an engine's counts."""

from collections.abc import Sequence
from typing import Any

from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.data.tables.engines import EngineTable, engine_of
from pytest_fairgate.data.uncounted import require_rows_are_people
from pytest_fairgate.errors import require_known
from pytest_fairgate.models.checks.scales import with_telling_scores
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.scoring import Regression
from pytest_fairgate.settings import Settings

_COLUMNS = ("label", "weight", "prediction", "count", "query", "within", "adjust_for")
_ODD = "A column with two roles, with text for numbers or with very many values"


def dataset_for(data: Any, settings: Settings, features: Sequence[str], subject: str) -> Dataset:
    """Of the rows themselves. If an engine must hand them over, `subject` is who needs them."""
    if (table := _in_engine(data)) is not None:
        table.fetch(subject, as_usual=True)
        data = table
    return Dataset(data, settings.protected, **_roles(settings, features))


def recorded_dataset(data: Any, settings: Settings, classifier: Classifier) -> Dataset:
    """Of counts, if `data` is an engine's table and no option needs its rows."""
    [decision] = classifier.features
    if (table := _in_engine(data)) is not None:
        data = table
        if option := _option_of_rows(settings, classifier):
            table.fetch(option)
        elif (counts := _counts(table, settings, decision)) is not None:
            require_rows_are_people(counts, counts.source, decision)
            return counts
    dataset = dataset_for(data, settings, classifier.features, _ODD)
    require_rows_are_people(dataset, dataset.table, decision)
    return dataset


def _in_engine(data: Any) -> EngineTable | None:
    table = data if engine_of(data) is None else open_table(data)
    return table if isinstance(table, EngineTable) else None


def _counts(table: EngineTable, settings: Settings, decision: str) -> CountedDataset | None:
    from pytest_fairgate.data.counted.counting import count_in_engine

    named = [column for one in settings.protected for column in one.columns]
    named += [name for role in _COLUMNS if (name := getattr(settings, role)) is not None]
    table = table.answering_to([*named, decision])
    for name in (*named, decision):
        require_known("column", name, table.columns)
    thresholds = with_telling_scores([cut.value for cut in settings.cuts])
    roles = _roles(settings, [decision])
    return count_in_engine(table, settings.protected, decision, thresholds, **roles)


def _option_of_rows(settings: Settings, classifier: Classifier) -> str | None:
    is_set = {
        "A regression": isinstance(classifier.task, Regression),
        "select": settings.select is not None,
        "A score without a threshold": not classifier.task.decides,
        "query": settings.query is not None,
        "A group given as a probability": any(one.probabilities for one in settings.protected),
        "swap": any(one.swap for one in settings.protected),
    }
    return next(filter(is_set.get, is_set), None)


def _roles(settings: Settings, features: Sequence[str]) -> dict[str, Any]:
    return {role: getattr(settings, role) for role in (*_COLUMNS, "missing", "min_group_size")} | {
        "other_columns": features,
        "named_classes": (*settings.favorable, *(settings.classes or ())),
    }
