"""From an audit and training rows to a `Problem`, and from a method to a model that can ship."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, counted, listing, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.methods import fit_method
from pytest_fairgate.mitigation.problem import Fit, Problem
from pytest_fairgate.models.mitigated import MitigatedModel


def pose(
    evaluation: Evaluation,
    attributes: Sequence[str],
    metric: str,
    train: Any,
    fit: Fit | None,
    seed: int,
) -> Problem:
    """Of the audit's own rows, only the names of their columns reach the methods."""
    fairness = [name for name, one in METRICS.items() if one.about_fairness]
    require_known("metric to mitigate", metric, fairness)
    names = [attribute.name for attribute in evaluation.dataset.select(attributes)]
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise FairgateError(f"seed must be a whole number from 0 to 2**32 − 1, not {seed!r}.")
    if train is None:
        raise FairgateError(
            "Mitigation needs training rows, since a method fitted on the audit's own rows would "
            "grade its own work. Give them with train=."
        )
    _ = evaluation.outcomes.favorable_labels  # the audit's rows need labels too
    audited, classifier = evaluation.dataset, evaluation.classifier
    inner = classifier.model.unwrapped
    if inner and classifier.task.classes == inner.rule.classes:
        classifier = inner.favoring(classifier.task.favorable)
    elif not classifier.model.suits_fit:
        fit = None
    try:
        dataset = _training_rows(audited, train, classifier.features)
        problem = Problem(
            dataset,
            classifier,
            names,
            METRICS[metric],
            fit=fit,
            explaining=evaluation.explaining,
            seed=int(seed),
            shared_columns=[c for c in dataset.table.columns if c in audited.table.columns],
        )
    except FairgateError as error:
        raise FairgateError(f"In train: {error}") from error
    if len(problem.grouping.names) < 2:
        raise FairgateError(
            f"train has fewer than two groups of {listing(names)}, so there is no gap to learn "
            "from. Give rows of every group."
        )
    if problem.positive.all() or not problem.positive.any():
        raise FairgateError("train needs both favourable and unfavourable labels, and lacks one.")
    return problem


def _training_rows(audited: Dataset, train: Any, features: Sequence[str]) -> Dataset:
    dataset = audited.with_rows(train)
    dataset.require_columns(features)
    unlabelled = dataset.labels[0] < 0
    if not unlabelled.any():
        return dataset
    if dataset.missing != "drop":
        raise FairgateError(
            f"the label {dataset.label!r} is missing in {counted(int(unlabelled.sum()), 'row')}. "
            "Fill it in, or pass missing='drop' to train without those rows."
        )
    return audited.with_rows(dataset.table.read().iloc[np.flatnonzero(~unlabelled)])


def apply(method: str, problem: Problem) -> MitigatedModel:
    """Fit one method. Whatever goes wrong in a library is reported as that method's failure."""
    try:
        with isolated(problem.seed):
            decider = fit_method(METHODS[method], problem)
            # What outputs mean is settled on many rows now, not on the first row in production.
            sample = problem.rows.iloc[:2048]
            decider.decide(sample)
            if problem.gives_probabilities:
                decider.probabilities(sample)
    except FairgateError:
        raise
    except Exception as error:
        raise FairgateError(f"It failed with {type(error).__name__}: {error}") from error
    needs = list(dict.fromkeys([*problem.already_needs, *decider.needs_protected]))
    return MitigatedModel(method, decider, problem.classes, needs, problem.gives_probabilities)
