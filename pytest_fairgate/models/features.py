"""Which of a table's columns a model is given, and the `Classifier` that an audit describes."""

from dataclasses import replace
from typing import Any

from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter, Wiring
from pytest_fairgate.models.adapters.estimator import EstimatorAdapter
from pytest_fairgate.models.adapters.function import FunctionAdapter, RecordedAdapter
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.libraries import listed
from pytest_fairgate.models.names import match_names
from pytest_fairgate.models.scoring import DIRECTIONS, Ranking, Regression
from pytest_fairgate.models.task import Classification
from pytest_fairgate.settings import Settings


def classifier_for(model: Any, dataset: Dataset, settings: Settings) -> Classifier:
    """The features are those that the user names, else the model, else all but the roles."""
    adapter, features, transform = adapt(model), settings.features, settings.transform
    stated = adapter.feature_names
    if transform is not None:  # the model's own names are then those of the encoded columns
        stated = listed(getattr(transform, "__self__", transform), "feature_names_in_")
    roles, columns = (dataset.label, dataset.weight, dataset.count), dataset.table.columns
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
    task = _task(settings, settings.output, _is_regressor(adapter))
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
    prediction, score = settings.prediction, settings.score
    column = score if prediction is None else prediction
    if column is None or None not in (prediction, score):
        raise FairgateError(
            "Give either prediction, the column of decisions, or score, the column of scores."
        )
    if score is None and settings.task != "regression" and settings.cuts:
        raise FairgateError(
            "score and threshold go together, as do score and select: they make decisions from "
            "scores. Name the column with score=, or give prediction alone."
        )
    is_number = score is not None or settings.task == "regression"
    task = _task(settings, "scores" if is_number else "labels", is_number)
    return Classifier(RecordedAdapter(column), [column], task, recorded=True)


def _is_regressor(model: Adapter) -> bool:
    """Whether 'higher' cannot be one of its classes: it names none, and gives only numbers."""
    if model.classes is not None or model.scores is None:
        return False
    may_give_words = isinstance(model, FunctionAdapter | EstimatorAdapter)
    return model.scores.states_no_scores or not may_give_words


def _task(settings: Settings, output: str | None, may_regress: bool) -> Classification:
    favorable, cuts = settings.favorable, settings.cuts
    classes = None if settings.classes is None else list(settings.classes)
    thresholds = [cut.value for cut in cuts if not cut.selects]
    implied = may_regress and classes is None and all(one in DIRECTIONS for one in favorable)
    task: Classification
    if settings.task == "regression" or (settings.task is None and implied):
        unused = {
            "classes": classes,
            "output": output not in (None, "scores"),
            "per_class": settings.per_class,
        }
        if name := next(filter(unused.get, unused), None):
            raise FairgateError(f"A regression's output is a number, so {name} has no use.")
        task = Regression(favorable, DIRECTIONS, None, "scores", settings.tolerance)
    elif settings.tolerance is not None:
        raise FairgateError(
            "tolerance says how far a regression's number may move, and this audit is of classes. "
            "Remove it, or set task='regression'."
        )
    elif not thresholds and (cuts or output == "scores"):
        task = Ranking(favorable, classes, None, output)
    else:
        task = Classification(favorable, classes, None, output)
    # Each threshold is checked, and the model first runs at the first.
    return next(iter([replace(task, threshold=one) for one in thresholds]), task)
