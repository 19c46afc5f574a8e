"""Which of a table's columns a model is given, and the `Classifier` that an audit describes."""

from dataclasses import replace
from typing import Any

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Wiring
from pytest_fairgate.models.adapters.function import RecordedAdapter
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.libraries import listed
from pytest_fairgate.models.names import match_names
from pytest_fairgate.models.task import Classification
from pytest_fairgate.settings import Settings


def classifier_for(model: Any, dataset: Dataset, settings: Settings) -> Classifier:
    """The features are those that the user names, else the model, else all but the roles."""
    adapter, features, transform = adapt(model), settings.features, settings.transform
    stated = adapter.feature_names
    if transform is not None:  # the model's own names are then those of the encoded columns
        stated = listed(getattr(transform, "__self__", transform), "feature_names_in_")
    roles, columns = (dataset.label, dataset.weight), dataset.table.columns
    if features is not None:
        names = as_list(features)
    elif stated is not None:
        spelt = match_names(stated, columns)
        names = [spelt.get(name, name) for name in stated]
        names = names if transform is None else [name for name in names if name not in roles]
    else:
        names = [name for name in columns if name not in roles]
    dataset.require_columns(names)
    if not names or len(set(names)) < len(names):
        raise FairgateError(f"features must name each of the model's columns once, not {names!r}.")
    task = _task(settings, settings.output)
    usual = Wiring(adapter, names, [] if transform is None else [transform], task.classes)
    wiring = adapter.wired(usual, dataset, settings.favorable)
    return Classifier(
        wiring.adapter,
        wiring.features,
        replace(task, classes=wiring.classes),
        wiring.transforms,
        guessed=features is None and stated is None,
    )


def recorded_classifier(settings: Settings) -> Classifier:
    """A stand-in whose output is a column of the table."""
    prediction, score, threshold = settings.prediction, settings.score, settings.threshold
    column = score if prediction is None else prediction
    if column is None or None not in (prediction, score):
        raise FairgateError(
            "Give either prediction, the column of decisions, or score, the column of scores."
        )
    if (score is None) != (threshold is None):
        raise FairgateError(
            "score and threshold go together: a row gets the second class when its score is at "
            "least the threshold. Give both, or give prediction alone."
        )
    task = _task(settings, "labels" if score is None else "scores")
    return Classifier(RecordedAdapter(column), [column], task, recorded=True)


def _task(settings: Settings, output: str | None) -> Classification:
    classes = None if settings.classes is None else list(settings.classes)
    return Classification(settings.favorable, classes, settings.threshold, output)
