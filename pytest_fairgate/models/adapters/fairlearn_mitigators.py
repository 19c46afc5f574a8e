"""fairlearn's fitted mitigators that decide from the features alone."""

from functools import cached_property
from typing import Any

import pandas as pd

from pytest_fairgate.models.adapters.base import TrainedOn
from pytest_fairgate.models.adapters.catboost_model import CatBoostAdapter
from pytest_fairgate.models.adapters.estimator import EstimatorAdapter
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner

_MITIGATORS = (
    ("fairlearn.reductions", "ExponentiatedGradient"),
    ("fairlearn.reductions", "GridSearch"),
    ("fairlearn.adversarial", "AdversarialFairnessClassifier"),
)


class MitigatorAdapter(EstimatorAdapter):
    """A reduction keeps the estimators that it fitted, and they state what it does not."""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return any(is_instance(value, *kind) for kind in _MITIGATORS)

    @property
    def feature_names(self) -> list[str] | None:
        stated = (names_inside(one) for one in self._predictors)
        return next(filter(None, stated), super().feature_names)

    @property
    def classes(self) -> list[Any] | None:
        constraints = getattr(self.original, "constraints", None)
        classifies = is_instance(constraints, "fairlearn.reductions", "ClassificationMoment")
        return [0, 1] if classifies else super().classes

    @cached_property
    def scores(self) -> Runner | None:
        return super().scores if self._has_scores or self.classes is None else None

    @property
    def refit(self) -> None:
        """Its `fit` needs the sensitive features, which it has not kept."""

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        # The estimators inside speak for themselves when they are called.
        return TrainedOn() if self._predictors else super().trained_on(given)

    def contents(self) -> Any:
        """Not a reduction's training rows and timings, which it keeps too."""
        weights = getattr(self.original, "weights_", None)
        return (self._predictors, weights) if self._predictors else None

    @property
    def _predictors(self) -> list[Any]:
        fitted = list(getattr(self.original, "predictors_", ()))
        best = getattr(self.original, "best_idx_", None)
        return fitted if best is None else [fitted[best]]

    @property
    def _has_scores(self) -> bool:
        """GridSearch has `predict_proba` even if its estimator has none."""
        return all(hasattr(one, "predict_proba") for one in (self.original, *self._predictors))


class CorrelationRemoverAdapter(EstimatorAdapter):
    """A pipeline that starts with a `CorrelationRemover`, which hides its columns' names."""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        first = value.steps[0][1] if is_instance(value, "sklearn.pipeline", "Pipeline") else None
        removes = is_instance(first, "fairlearn.preprocessing", "CorrelationRemover")
        return removes and hasattr(first, "lookup_") and super().recognises(value)

    @property
    def feature_names(self) -> list[str] | None:
        names = list(self.original[0].lookup_)
        return names if all(isinstance(name, str) for name in names) else None

    @property
    def needs_protected(self) -> list[str]:
        return list(self.original[0].sensitive_feature_ids) if self.feature_names else []


def names_inside(estimator: Any) -> list[str] | None:
    """The columns that an estimator inside a mitigator was fitted on."""
    kinds = (CorrelationRemoverAdapter, CatBoostAdapter, EstimatorAdapter)
    return next(
        (kind(estimator).feature_names for kind in kinds if kind.recognises(estimator)), None
    )
