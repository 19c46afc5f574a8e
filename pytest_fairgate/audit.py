"""The public face: one model, one table, and everything that can be asked of them."""

import copy
import html
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import msgspec

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import Protected
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.errors import FairgateError, listing, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counted import evaluate, needs_rows
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.slicing.options import Slicing, require_honoured
from pytest_fairgate.mitigation_methods import MitigationMethods
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.datasets import dataset_for, recorded_dataset
from pytest_fairgate.models.features import classifier_for, recorded_classifier
from pytest_fairgate.models.files.loading import load_model
from pytest_fairgate.models.identity import Identity
from pytest_fairgate.models.scoring import Ranking
from pytest_fairgate.models.task import Classification
from pytest_fairgate.privacy import hiding_rows
from pytest_fairgate.settings import Settings, read_settings

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.aiming.aim import Aim
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.models.mitigated import MitigatedModel

ProtectedLike = str | Protected | dict[str, Any]


class Audit(MitigationMethods):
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

    def _set_up(
        self, settings: Settings, dataset: Dataset, build: Callable[[], Classifier]
    ) -> None:
        self.settings, self.dataset = settings, dataset
        self._build, self._classifier = build, build()
        self.favorable, self.name = list(settings.favorable), settings.name
        self.decide, self.allow_constant = settings.decide, settings.allow_constant
        self.explaining = Explaining(settings.explainer, settings.top_k, settings.top_ratio)
        self.train, self.fit = settings.train, settings.fit
        self._evaluation: Evaluation | None = None
        self._identity = Identity()
        self._of_rows: Self | None = None

    def _with_rows(self, subject: str, *, as_usual: bool = False) -> Self:
        """This audit or, if it has only an engine's counts, its twin on the collected rows."""
        if not isinstance(self.dataset, CountedDataset):
            return self
        if self._of_rows is None:
            self.dataset.source.fetch(subject, as_usual=as_usual)
            dataset = dataset_for(self.dataset.source, self.settings, self.features, subject)
            self._of_rows = copy.copy(self)
            self._of_rows.dataset, self._of_rows._evaluation = dataset, None
        return self._of_rows

    @property
    def model(self) -> Any:
        """The model under audit; None for recorded decisions."""
        return self._classifier.model.original

    @property
    def classifier(self) -> Classifier:
        """The model with its features, transform and decision rule."""
        return self._classifier

    @property
    def identity(self) -> Identity:
        """What the model and its transform held when they were last measured."""
        return self._identity

    @property
    def protected(self) -> list[str]:
        """The names of the protected attributes."""
        return list(self.dataset.attributes)

    @property
    def features(self) -> list[str]:
        """The columns that the model is given."""
        return list(self._classifier.features)

    @property
    def evaluation(self) -> Evaluation:
        """The model's decisions and measures, made afresh if it has changed since."""
        if self._evaluation is None or not self._identity.is_current():
            self._evaluation = None
            self._classifier = self._build()  # training can change its columns and classes too
            identity = Identity(self.model, *self._classifier.transforms)
            self._evaluation = evaluate(
                self.dataset,
                self._classifier,
                allow_constant=self.allow_constant,
                explaining=self.explaining,
                slicing=Slicing(self.settings.cuts, self.settings.per_class),
            )
            self._identity = identity.after_running(self._evaluation.outcomes.run_again)
        return self._evaluation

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

    @hiding_rows
    def predict(self, rows: Any) -> Array:
        """The model's decisions for other rows.

        Args:
            rows: A table of raw rows with the audit's features, or the path of one.

        Returns:
            The decision for each row, as a label; for a regression with no threshold, its number.

        Raises:
            FairgateError: A feature is missing from `rows`, the model fails on them, or
                there is no one decision for a row by itself, as under `select`.

        Example:
            >>> rows = {"sex": list("FM"), "skill": [1, 3]}
            >>> audit = Audit(lambda x: x.skill > 2, rows, protected="sex", favorable=True)
            >>> audit.predict({"sex": list("FM"), "skill": [5, 2]}).tolist()
            [True, False]
        """
        evaluation = self.evaluation
        classifier = evaluation.classifier  # as it was settled on the audit's own rows
        cuts = [one for one in evaluation.options([]) if one in ("select", "cut-offs")]
        require_honoured(cuts, (), "predict")
        if evaluation.outcomes.is_regression and not classifier.task.decides:
            classifier = classifier.giving_numbers()
        else:
            evaluation.outcomes.require_decided()
        return classifier.predict(open_table(rows, self.features))

    def _aim(self, *arguments: Any, **named: Any) -> "Aim":
        audit = self._with_rows("Mitigation", as_usual=True)
        return super(Audit, audit)._aim(*arguments, **named).with_conditions_apart()

    def _problem(self, aim: "Aim", train: Any = None, seed: int = 0) -> "Problem":
        audit = self._with_rows("Mitigation", as_usual=True)
        return super(Audit, audit)._problem(aim, self.train if train is None else train, seed)

    def _of(self, model: "MitigatedModel", train: Any) -> Self:
        """This audit with another model."""
        audit = copy.copy(self._with_rows("Mitigation", as_usual=True))
        task = Ranking if isinstance(audit._classifier.task, Ranking) else Classification
        audit._build = partial(
            Classifier,
            adapt(model),
            model.decider.features,
            task(self.settings.favorable),
            recorded=self._classifier.recorded,
        )
        audit._classifier = audit._build()
        audit.train = self.train if train is None else train
        audit.settings = msgspec.structs.replace(self.settings, train=audit.train)
        audit._evaluation = None
        return audit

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
