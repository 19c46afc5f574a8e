"""From an audit and training rows to a `Problem`, and from a method to a model that can ship."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from pytest_fairgate.causal.method_catalog import METHODS, honoured
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.mitigation.aiming.aim import Aim
from pytest_fairgate.mitigation.aiming.judge import Judge
from pytest_fairgate.mitigation.holding_out import HoldingOut
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.methods import fit_method
from pytest_fairgate.mitigation.overlap import require_other_rows
from pytest_fairgate.mitigation.problem import Fit, Problem
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.conforming import Conforming
from pytest_fairgate.models.files.saving import deployed
from pytest_fairgate.models.mitigated import Decider, MitigatedModel, Native, Retrained
from pytest_fairgate.privacy import blaming


def pose(evaluation: Evaluation, aim: Aim, train: Any, fit: Fit | None, seed: int) -> Problem:
    """Of the audit's own rows, only `aim` and the names of their columns reach the methods."""
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise FairgateError(f"seed must be a whole number from 0 to 2**32 − 1, not {seed!r}.")
    if train is None:
        raise FairgateError(
            "Mitigation needs training rows, since a method fitted on the audit's own rows would "
            "grade its own work. Give them with train=."
        )
    names = dict.fromkeys(
        [*aim.attributes, *(one for goal in aim.goals for one in goal.attributes)]
    )
    evaluation.require_only(
        honoured(evaluation.slicing.selects), "Mitigation", evaluation.dataset.select(list(names))
    )
    if not aim.selects:
        evaluation.outcomes.require_decided()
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
            aim,
            fit=fit,
            explaining=evaluation.explaining,
            seed=int(seed),
            shared_columns=[c for c in dataset.table.columns if c in audited.table.columns],
        )
    except FairgateError as error:
        raise FairgateError(f"In train: {error}") from error
    if len(problem.grouping.names) < 2:
        raise FairgateError(
            f"train has fewer than two groups of {listing(aim.attributes)}, so there is no gap to "
            "learn from. Give rows of every group."
        )
    if problem.positive.all() or not problem.positive.any():
        raise FairgateError("train needs both favourable and unfavourable labels, and lacks one.")
    require_other_rows(audited, dataset, () if classifier.recorded else classifier.features)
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


@dataclass(frozen=True)
class Fitted:
    """A method's model, and the judge that knows how its settings did on the tuning rows."""

    model: MitigatedModel
    judge: Judge


def apply(method: str, rows: HoldingOut) -> Fitted:
    """Fit one method. Whatever goes wrong in a library is reported as that method's failure."""
    with blaming("It", rows.whole.rows):
        problem = rows.problem_for(METHODS[method])
        with isolated(problem.seed):
            decider = fit_method(METHODS[method], problem)
            # What outputs mean is settled on many rows now, not on the first row in production.
            sample = problem.rows.iloc[:2048]
            decider.decide(sample)
            if problem.gives_probabilities:
                decider.probabilities(sample)
            if problem.is_compared and problem.judge.chosen is None:
                problem.judge.chosen = problem.judge.weigh_decider(decider)
    needs = list(dict.fromkeys([*problem.already_needs, *decider.needs_protected]))
    decider = _marked_if_native(decider, problem.classifier)
    model = MitigatedModel(method, decider, problem.classes, needs, problem.gives_probabilities)
    return Fitted(model, problem.judge)


def _marked_if_native(decider: Decider, given: Classifier) -> Decider:
    def wiring(one: Classifier) -> list[Any]:
        own = (id(step) for step in one.transforms if not isinstance(step, Conforming))
        return [type(deployed(one.model.original)), one.features, *own]

    if isinstance(decider, Retrained) and wiring(decider.classifier) == wiring(given):
        return Native(decider.classifier)
    return decider
