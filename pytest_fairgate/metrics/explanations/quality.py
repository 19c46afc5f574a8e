"""Each row's explanation, and its quality: how far masking it lowers the decision's probability."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, mixed_in
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.metrics.explanations.custom import custom_importances
from pytest_fairgate.metrics.explanations.hsic import HsicLasso
from pytest_fairgate.metrics.explanations.masks import Masks
from pytest_fairgate.metrics.explanations.passes import Passes
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.progress import Progress


@dataclass(frozen=True)
class Explanations:
    masks: Masks
    named: Array  # (rows, top_k) positions in `masks.features`, the most important first
    quality: Array
    favorable_probability: Array
    noise: float  # qualities this close differ only by rounding

    @cached_property
    def best_first(self) -> Array:
        return np.argsort(-self.quality)


def why_unexplainable(classifier: Classifier) -> str | None:
    """Why a model that has made its decisions cannot be explained, if it cannot."""
    if classifier.recorded:
        return "the audit has recorded decisions, and no model to ask about masked rows"
    scores = classifier.model.scores
    if scores is None or (classifier.runner is scores and classifier.rule.kind == "labels"):
        return (
            "explanations are judged by probabilities, and the model gives only decisions. Audit "
            "a model that returns logits or probabilities"
        )
    margins = classifier.model.scores_are_margins and classifier.task.output is None
    if margins or classifier.task.output == "scores":
        return (
            "explanations are judged by probabilities, and the model has only decision_function "
            "or other scores. Calibrate it, or pass output='logits' if that is what it returns"
        )
    return None


def explain(outcomes: Outcomes, settings: Explaining) -> Explanations:
    outcomes.require_independent_rows()
    return _Explainer(outcomes, settings).explain()


def marked(named: Array, features: int) -> Array:
    """Positions of features, shaped (rows, top_k), as a mask shaped (rows, features)."""
    mask = np.zeros((len(named), features), dtype=bool)
    np.put_along_axis(mask, named, True, axis=1)
    return mask


class _Explainer:
    def __init__(self, outcomes: Outcomes, settings: Explaining) -> None:
        self._outcomes, self._settings = outcomes, settings
        dataset, scorer = outcomes.dataset, outcomes.classifier
        if scorer.runner is not scorer.model.scores:
            scorer = replace(scorer, by_scores=True)
        self._scorer, self._masks = scorer, Masks(dataset, scorer.features)
        features = len(self._masks.features)
        if settings.top_k > features:
            raise FairgateError(
                f"top_k is {settings.top_k}, but the model has {counted(features, 'feature')}. "
                "Lower it."
            )
        by_hsic = settings.explainer == "hsic-lasso"
        self._hsic = HsicLasso(dataset, scorer, self._masks) if by_hsic else None
        self._progress = Progress("explaining decisions", len(dataset))
        self._precision = 0.0

    def explain(self) -> Explanations:
        chunks = self._outcomes.dataset.table.chunks(self._scorer.features)
        parts = [self._explain_chunk(span, rows) for span, rows in chunks]
        named, quality, favorable = map(np.concatenate, zip(*parts, strict=True))
        # The cap keeps a saturated model's tiny but real differences from all becoming ties.
        noise = min(max(4 * self._precision, 1e-12), 1e-3 * float(np.abs(quality).max()))
        return Explanations(self._masks, named, quality, favorable, noise)

    def _explain_chunk(self, span: slice, rows: pd.DataFrame) -> tuple[Array, Array, Array]:
        masks, explainer = self._masks, self._settings.explainer
        decisions = self._outcomes.decisions[span]
        keys = mixed_in(masks.keys[span], decisions)
        if callable(explainer):
            named = self._most_important(custom_importances(explainer, rows, masks))
            for feature in named.T:
                keys = mixed_in(keys, feature)
        # Equal rows are run once, in an order of their own, so that rounding treats them alike.
        copies, found = pd.factorize(keys, sort=True)
        unique = np.empty(len(found), dtype=np.intp)
        unique[copies] = np.arange(len(keys))
        passes = Passes(self._scorer, masks, rows.iloc[unique])
        self._precision = passes.precision
        decided = self._output_of_class()[decisions[unique]]
        changes = masks.changes[:, span].take(unique, axis=1)
        if explainer == "occlusion":
            drops = self._occlude(passes, decided, changes, len(rows))
            named = self._most_important(drops.T)
        elif self._hsic is not None:
            importances = self._hsic.importances(unique + span.start, passes.unmasked)
            named = self._most_important(importances)
        else:
            named = named[unique]
            self._progress.advance(len(rows))
        if explainer == "occlusion" and self._settings.top_k == 1:
            quality = drops.max(axis=0)
        else:
            mask, quality = marked(named, len(changes)), np.zeros(len(unique))
            if len(which := np.flatnonzero((mask & changes.T).any(axis=1))):
                quality[which] = passes.drops(which, mask[which], decided[which])
        favorable = self._scorer.task.favors(self._scorer.rule.classes)
        return named[copies], quality[copies], passes.unmasked[:, favorable].sum(axis=1)[copies]

    def _occlude(self, passes: Passes, decided: Array, changes: Array, rows: int) -> Array:
        """The drop for each feature alone. A row that has the reference value needs no pass."""
        drops = np.zeros(changes.shape)
        for feature in range(len(changes)):
            if len(which := np.flatnonzero(changes[feature])):
                alone = np.arange(len(changes))[None] == feature
                drops[feature, which] = passes.drops(which, alone, decided[which])
            self._progress.advance(rows / len(changes))
        return drops

    def _most_important(self, importances: Array) -> Array:
        """Of equally important features, the one that comes first."""
        if self._settings.top_k == 1:
            return np.asarray(importances.argmax(axis=1)[:, None])
        return np.argsort(-importances, axis=1, kind="stable")[:, : self._settings.top_k]

    def _output_of_class(self) -> Array:
        """Where each decision is among the probabilities, for a `predict` with its own labels."""
        decisions, outputs = self._outcomes.classifier.rule.classes, self._scorer.rule.classes
        if foreign := [name for name in decisions if name not in outputs]:
            raise FairgateError(
                f"The model decides {listing(foreign)}, and nothing says which of its "
                "probabilities that is. Name its outputs in order, with classes=[...]."
            )
        return np.array([outputs.index(name) for name in decisions])
