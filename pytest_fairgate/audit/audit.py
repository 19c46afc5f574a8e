"""The public face: one model, one table, and everything that can be asked of them."""

import html
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from pytest_fairgate.audit.state import AuditState
from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.errors import FairgateError, listing, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counted import needs_rows
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.datasets import dataset_for, recorded_dataset
from pytest_fairgate.models.features import classifier_for, recorded_classifier
from pytest_fairgate.models.files.loading import load_model
from pytest_fairgate.privacy import hiding_rows
from pytest_fairgate.settings import Settings, read_settings

ProtectedLike = str | Protected | dict[str, Any]


class Audit(AuditState):
    """A model and a table of raw rows, on which the model's fairness is measured.

    A protected attribute, such as sex, divides the rows into groups. Each metric is a method that
    compares the groups and gives a `Measure`. The model first runs when something is measured. To
    audit decisions that were already made, use `from_predictions`.

    Args:
        model: A torch module, a scikit-learn style estimator, an ONNX session, a `Service`, a
            function of a DataFrame, or the path of a file that `load_model` opens.
        data: A table, or the path of a file that holds one, such as CSV or Parquet.
        protected: Column names, or `Protected` objects.
        favorable: The class that is good for the person, or a list of them. For a regression,
            "higher" or "lower".
        label: The column of true outcomes.
        features: The columns that the model reads, in order.
        transform: Turns the feature columns into the model's input.
        output: "logits", "probabilities", "scores" or "labels", where that cannot be worked out.
        tolerance: How far a regression's number may move before CDS counts the row.
        train: The rows that mitigation learns from; not read until then.
        fit: The project's own training, `fit(model_copy, rows, weights, seed) -> model`.
        explainer: "occlusion", "hsic-lasso", or a function that gives importances.
        top_k: How many features an explanation names.
        top_ratio: The share of explanations that count as the best, for REF and VEF.
        classes: The names of the model's outputs, in order.
        threshold: Decide for the second class when its probability is at least this. Of a list,
            each is measured and the worst decides.
        task: "regression" if the output is a number; worked out where the model says so.
        select: Favour the rows with the best scores: `{"share": 0.3}`, `{"top": 5}` or
            "above-median". A share or a top may be a list, as for `threshold`.
        query: The column within whose values rows are selected and ranked.
        within: The column in each of whose values a metric is measured; the worst decides.
        adjust_for: The column whose mix of values is made the same for every group.
        per_class: Take each class as the favourable one in turn; the worst decides.
        count: The column that says how many people each row stands for.
        weight: The column of row weights.
        missing: "group" keeps rows with a missing value as a group; "drop" leaves them out.
        min_group_size: Leave smaller groups out of the group metrics. Under 1, it is a share.
        decide: "estimate", or "proven-unfair" or "proven-fair" to let the interval decide.
        allow_constant: Let a model that gives every row one decision pass.
        name: What messages, reports and the baseline call this audit.

    Raises:
        FairgateError: An argument is wrong, the table cannot be read, or it lacks a column.

    Example:
        >>> from pytest_fairgate import Audit
        >>> rows = {"sex": list("FFMM"), "skill": [1, 3, 3, 4]}
        >>> def model(rows):
        ...     return rows["skill"] > 2
        >>> audit = Audit(model, rows, protected="sex", favorable=True)
        >>> audit.spd("sex").value  # it favours 2/2 of the men, and 1/2 of the women
        0.5
        >>> audit.spd("sex") <= 0.1  # what a test would assert
        False
    """

    @hiding_rows
    def __init__(
        self,
        model: Any,
        data: Any,
        *,
        protected: Sequence[ProtectedLike] | ProtectedLike,
        favorable: Any,
        label: str | None = None,
        features: Sequence[str] | None = None,
        transform: Any = None,
        output: str | None = None,
        tolerance: float | None = None,
        train: Any = None,
        fit: Callable[..., Any] | None = None,
        explainer: Any = "occlusion",
        top_k: int = 1,
        top_ratio: float = 0.2,
        classes: Sequence[Any] | None = None,
        threshold: float | Sequence[float] | None = None,
        task: str | None = None,
        select: str | Mapping[str, Any] | None = None,
        query: str | None = None,
        within: str | None = None,
        adjust_for: str | None = None,
        per_class: bool = False,
        count: str | None = None,
        weight: str | None = None,
        missing: str = "group",
        min_group_size: float = 0,
        decide: str = "estimate",
        allow_constant: bool = False,
        name: str | None = None,
    ) -> None:
        settings = _settings_among(locals())
        dataset = dataset_for(data, settings, settings.features or (), "A model")
        model = load_model(model) if isinstance(model, str | os.PathLike) else model
        # The adapter may convert the model, and then it is the result that is watched for changes.
        model = adapt(model).original
        self._set_up(settings, dataset, partial(classifier_for, model, dataset, settings))

    @classmethod
    @hiding_rows
    def from_predictions(
        cls,
        data: Any,
        *,
        prediction: str | None = None,
        score: str | None = None,
        protected: Sequence[ProtectedLike] | ProtectedLike,
        favorable: Any,
        label: str | None = None,
        classes: Sequence[Any] | None = None,
        threshold: float | Sequence[float] | None = None,
        task: str | None = None,
        select: str | Mapping[str, Any] | None = None,
        query: str | None = None,
        within: str | None = None,
        adjust_for: str | None = None,
        per_class: bool = False,
        count: str | None = None,
        weight: str | None = None,
        missing: str = "group",
        min_group_size: float = 0,
        decide: str = "estimate",
        allow_constant: bool = False,
        name: str | None = None,
    ) -> Self:
        """Audit decisions or scores that were already made, with no model to ask again.

        CDS, the metrics of explanations, `search` and `profile` need a model.

        Args:
            data: A table, or the path of a file that holds one. A Spark, Dask, DuckDB or lazy
                polars table is counted by its own engine, and only the counts come back.
            prediction: The column of decisions.
            score: The column of scores, in place of `prediction`.
            threshold: With `score`: decide for the second class from this score up.
            protected, favorable, label, classes, task, select, query: As for `Audit`.
            within, adjust_for, per_class, count, weight, missing: As for `Audit`.
            min_group_size, decide, allow_constant, name: As for `Audit`.

        Returns:
            An audit whose `model` is None.

        Raises:
            FairgateError: An argument is wrong, the table cannot be read, or it lacks a column.

        Example:
            >>> rows = {"sex": list("FFMM"), "points": [1, 3, 3, 4]}
            >>> roles = {"score": "points", "threshold": 3, "protected": "sex", "favorable": 1}
            >>> Audit.from_predictions(rows, **roles).spd("sex").value  # 2/2 - 1/2 reach 3 points
            0.5
        """
        settings = _settings_among(locals())
        build = partial(recorded_classifier, settings)
        audit = cls.__new__(cls)
        audit._set_up(settings, recorded_dataset(data, settings, build()), build)
        return audit

    @hiding_rows
    def measure(self, metric: str, *attributes: str, **options: Any) -> "AuditedMeasure":
        """Any metric by name.

        Args:
            metric: The name of one of the methods that give a measure, such as "gds".
            attributes: The protected attributes whose intersections are compared; by default, all.
            options: The other arguments of that method, such as the `depth` of `segment_gap`.

        Returns:
            The measure. One that cannot be measured says why in its `reason`.

        Raises:
            FairgateError: The metric, an option or an attribute is unknown, the metric is of all
                rows together and an attribute was given, or the model fails.

        Example:
            >>> rows = {"sex": list("FFMM"), "offer": [1, 0, 1, 1]}
            >>> roles = {"prediction": "offer", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.measure("impact_ratio", "sex").value  # 1/2 of the women, over 2/2 of the men
            0.5
        """
        require_known("metric", metric, METRICS)
        chosen = self.dataset.select(attributes)
        asked = METRICS[metric].as_asked(options, self.decide)
        whole = not asked.about_fairness
        if whole and attributes:
            raise FairgateError(
                f"{metric} is of all rows together, so it takes no attribute. For the lowest "
                f"group's, use group_{metric}({listing(one.name for one in chosen)})."
            )
        if asked.needs_counterfactuals:
            self._reserve_calls(chosen)
        audit = self._with_rows(metric) if needs_rows(asked, self.settings) else self
        evaluation, chosen = audit.evaluation, audit.dataset.select(attributes)
        measure = evaluation.measure(asked, [] if whole else chosen)
        measure = replace(measure, decide=self.decide)
        return AuditedMeasure(**vars(measure), audit=self, evaluation=evaluation)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        rows = self.dataset.source if isinstance(self.dataset, CountedDataset) else self.dataset
        return (
            f"<Audit{name}: {len(rows):,} rows, protected {listing(self.protected)}, "
            f"favorable {listing(self.favorable)}>"
        )

    def _repr_html_(self) -> str:
        metric = "smd" if math.isnan(self.evaluation.favorable_rate) else "spd"
        parts = [self.measure(metric, name)._repr_html_() for name in self.protected]
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b></p>{''.join(parts)}"


def _settings_among(arguments: dict[str, Any]) -> Settings:
    """From a constructor's `locals()`, so that its signature is the only list of its options."""
    others = ("self", "cls", "model", "data")
    return read_settings({name: value for name, value in arguments.items() if name not in others})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AuditedMeasure(Measure):
    """A measure as an audit hands it out, with what its verdict and its report need."""

    audit: Audit
    evaluation: Evaluation  # the decisions behind it, which outlast further training
