"""From an audit's arguments to its `Classifier`."""

from collections.abc import Sequence
from typing import Any

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.libraries import listed
from pytest_fairgate.models.runner import Runner


def classifier_for(
    model: Any,
    dataset: Dataset,
    features: Sequence[str] | None,
    transform: Any,
    output: str | None,
    classes: Sequence[Any] | None,
    threshold: float | None,
) -> Classifier:
    adapted = adapt(model)
    if features is not None:
        names = as_list(features)
    elif transform is None and adapted.feature_names is not None:
        # LightGBM keeps its feature names with underscores for spaces.
        spelt = {str(name).replace(" ", "_"): name for name in dataset.table.columns}
        columns = dataset.table.columns
        names = [
            name if name in columns else spelt.get(name, name) for name in adapted.feature_names
        ]
    else:
        # Behind a transform, the model's own feature names are those of the encoded columns.
        fitted = listed(getattr(transform, "__self__", transform), "feature_names_in_")
        roles = (dataset.label, dataset.weight)
        names = [name for name in fitted or dataset.table.columns if name not in roles]
    dataset.require_columns(names)
    if not names or len(set(names)) < len(names):
        raise FairgateError(f"features must name each of the model's columns once, not {names!r}.")
    transforms = [] if transform is None else [transform]
    return Classifier(adapted, names, transforms, output, _classes(classes), threshold)


def recorded_classifier(
    prediction: str | None,
    score: str | None,
    classes: Sequence[Any] | None,
    threshold: float | None,
) -> Classifier:
    """A stand-in whose output is a column of the table."""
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

    kind = "labels" if score is None else "scores"
    model = Model(None, Runner(lambda rows: rows[column]))
    return Classifier(model, [column], (), kind, _classes(classes), threshold, recorded=True)


def _classes(classes: Sequence[Any] | None) -> list[Any] | None:
    return None if classes is None else as_list(classes)
