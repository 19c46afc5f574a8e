"""The public face: one model, one table, and everything that can be asked of them."""

import copy
import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pytest_fairgate.causal.budget import DEFAULT_BUDGET
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.profiler import compute_profile
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.protected import Protected, as_list, as_protected
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.errors import FairgateError, listing, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.comparison import DECIDE_RULES, badness
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.assembly import classifier_for, recorded_classifier
from pytest_fairgate.models.classifier import Classifier

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.mitigation.trial import Trial
    from pytest_fairgate.models.mitigated import MitigatedModel

ProtectedLike = str | Protected | dict[str, Any]


class Audit:
    """A model and a table of raw rows. The model first runs when something is measured.

    Args:
        model: A torch module, a scikit-learn style estimator, an ONNX session or a function.
        data: A table, or the path of a CSV, TSV or Parquet file.
        protected: Column names, or `Protected` objects.
        favorable: The class that is good for the person, or a list of them.
        label: The column of true outcomes.
        features: The columns that the model reads, in order.
        transform: Turns the feature columns into the model's input.
        output: "logits", "probabilities" or "labels", where that cannot be worked out.
        train: The rows that mitigation learns from; not read until then.
        fit: The project's own training, `fit(model_copy, rows, weights, seed) -> model`.
        explainer: "occlusion", "hsic-lasso", or a function that gives importances.
        top_k: How many features an explanation names.
        top_ratio: The share of explanations that count as the best, for REF and VEF.
        classes: The names of the model's outputs, in order.
        threshold: Decide for the second class when its probability is at least this.
        weight: The column of row weights.
        missing: "group" keeps rows with a missing value as a group; "drop" leaves them out.
        min_group_size: Leave smaller groups out of the group metrics.
        decide: "estimate", or "proven-unfair" or "proven-fair" to let the interval decide.
        allow_constant: Let a model that gives every row one decision pass.
        name: What messages, reports and the baseline call this audit.
    """

    train: Any
    fit: Callable[..., Any] | None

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
        train: Any = None,
        fit: Callable[..., Any] | None = None,
        explainer: Any = "occlusion",
        top_k: int = 1,
        top_ratio: float = 0.2,
        classes: Sequence[Any] | None = None,
        threshold: float | None = None,
        weight: str | None = None,
        missing: str = "group",
        min_group_size: int = 0,
        decide: str = "estimate",
        allow_constant: bool = False,
        name: str | None = None,
    ) -> None:
        dataset = Dataset(
            data,
            as_protected(protected),
            label=label,
            weight=weight,
            missing=missing,
            min_group_size=min_group_size,
            other_columns=() if features is None else as_list(features),
        )
        classifier = classifier_for(model, dataset, features, transform, output, classes, threshold)
        self._set_up(dataset, classifier, favorable, decide, allow_constant, name)
        self.explaining = Explaining(explainer, top_k, top_ratio)
        if fit is not None and not callable(fit):
            raise FairgateError(
                f"fit must be a function (model_copy, rows, weights, seed) -> model, not {fit!r}."
            )
        self.train, self.fit = train, fit

    @classmethod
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
        threshold: float | None = None,
        weight: str | None = None,
        missing: str = "group",
        min_group_size: int = 0,
        decide: str = "estimate",
        allow_constant: bool = False,
        name: str | None = None,
    ) -> Self:
        """Audit decisions already made: a `prediction` column, or a `score` and a `threshold`."""
        classifier = recorded_classifier(prediction, score, classes, threshold)
        dataset = Dataset(
            data,
            as_protected(protected),
            label=label,
            weight=weight,
            missing=missing,
            min_group_size=min_group_size,
            other_columns=classifier.features,
        )
        audit = cls.__new__(cls)
        audit._set_up(dataset, classifier, favorable, decide, allow_constant, name)
        return audit

    def _set_up(
        self,
        dataset: Dataset,
        classifier: Classifier,
        favorable: Any,
        decide: str,
        allow_constant: bool,
        name: str | None,
    ) -> None:
        require_known("value of decide", decide, DECIDE_RULES)
        if favorable is None or not as_list(favorable):
            raise FairgateError("favorable must name the class that is good for the person.")
        if not isinstance(allow_constant, bool):
            raise FairgateError(f"allow_constant must be true or false, not {allow_constant!r}.")
        self.dataset, self.classifier = dataset, classifier
        self.favorable = as_list(favorable)
        self.decide, self.allow_constant, self.name = decide, allow_constant, name
        self.explaining = Explaining()
        self.train, self.fit = None, None
        self._evaluation: Evaluation | None = None
        self._model_state: object = None
        self._profiles: dict[object, Profile] = {}

    @property
    def model(self) -> Any:
        """The model under audit; None for recorded decisions."""
        return self.classifier.model.original

    @property
    def protected(self) -> list[str]:
        """The names of the protected attributes."""
        return list(self.dataset.attributes)

    @property
    def features(self) -> list[str]:
        """The columns that the model is given."""
        return list(self.classifier.features)

    @property
    def evaluation(self) -> Evaluation:
        """The model's decisions and measures, made afresh if it has been trained since."""
        state = self.classifier.model.state()
        if self._evaluation is None or state != self._model_state:
            self._evaluation = Evaluation(
                self.dataset,
                self.classifier,
                self.favorable,
                allow_constant=self.allow_constant,
                explaining=self.explaining,
            )
            self._model_state, self._profiles = state, {}
        return self._evaluation

    def measure(self, metric: str, *attributes: str) -> Measure:
        """Any metric by name, over the intersections of `attributes`; by default, of all."""
        require_known("metric", metric, METRICS)
        whole = METRICS[metric].scope == "whole"
        chosen = [] if whole else self.dataset.select(attributes)
        evaluation = self.evaluation
        measure = evaluation.measure(METRICS[metric], chosen)
        return replace(measure, decide=self.decide, audit=self, evaluation=evaluation)

    def spd(self, attribute: str | None = None) -> Measure:
        """Highest minus lowest favourable rate; by default, for the worst attribute."""
        return self._worst("spd", attribute)

    def gds(self, *attributes: str) -> Measure:
        """Highest minus lowest favourable rate among the intersections of the attributes."""
        return self.measure("gds", *attributes)

    def cds(self, *attributes: str) -> Measure:
        """The share of rows whose decision changes when only these attributes do."""
        return self.measure("cds", *attributes)

    def impact_ratio(self, *attributes: str) -> Measure:
        """Lowest over highest favourable rate."""
        return self.measure("impact_ratio", *attributes)

    def equal_opportunity(self, *attributes: str) -> Measure:
        """The widest gap in true-positive rate."""
        return self.measure("equal_opportunity", *attributes)

    def equalized_odds(self, *attributes: str) -> Measure:
        """The wider of the gaps in true-positive and in false-positive rate."""
        return self.measure("equalized_odds", *attributes)

    def ref(self, attribute: str | None = None) -> Measure:
        """The gap between groups in their share of the best explanations."""
        return self._worst("ref", attribute)

    def vef(self, attribute: str | None = None) -> Measure:
        """The gap between groups in the mean quality of their own best explanations."""
        return self._worst("vef", attribute)

    def overall_score(self, attribute: str | None = None) -> Measure:
        """Utility, less the unfairness of decisions and of explanations; 1 is best."""
        return self._worst("overall_score", attribute)

    def accuracy(self) -> Measure:
        """The share of decisions that equal the label."""
        return self.measure("accuracy")

    def _worst(self, metric: str, attribute: str | None) -> Measure:
        names = self.protected if attribute is None else [attribute]
        return max((self.measure(metric, name) for name in names), key=badness)

    def profile(
        self,
        *attributes: str,
        metric: str = "gds",
        steps: int = 16,
        layers: Sequence[str] | None = None,
        budget: float = DEFAULT_BUDGET,
    ) -> Profile:
        """Which attributes and neurons cause `metric`, and which kind of mitigation to apply.

        Args:
            steps: How many evenly spaced values a neuron or a numeric column is forced to.
            layers: Names of torch modules whose outputs to force, in place of the hidden layers.
            budget: The most arithmetic operations to spend; `Profile.notes` says what it cut.
        """
        require_known("metric to profile", metric, [m.name for m in METRICS.values() if m.profiled])
        evaluation, chosen = self.evaluation, self.dataset.select(attributes)
        names = () if layers is None else tuple(as_list(layers))
        key = metric, tuple(attribute.name for attribute in chosen), steps, names, budget
        if key not in self._profiles:
            self._profiles[key] = compute_profile(
                evaluation, METRICS[metric], chosen, steps=steps, layers=names, budget=budget
            )
        return self._profiles[key]

    def predict(self, rows: Any) -> Array:
        """The decision for each raw row, as a label."""
        _ = self.evaluation  # what the outputs mean is settled on the audit's own rows
        return self.classifier.predict(open_table(rows, self.features))

    def mitigate(
        self, method: str, *attributes: str, metric: str = "gds", train: Any = None, seed: int = 0
    ) -> Self:
        """An audit, on the same rows, of the model after `method`. Its `model` can be saved.

        Args:
            metric: What the method's settings are tuned for.
            train: The rows to learn from, in place of the audit's `train`.
        """
        from pytest_fairgate.mitigation.fitting import apply
        from pytest_fairgate.mitigation.methods import METHODS

        require_known("method", method, METHODS)
        problem = self._problem(attributes, metric, train, seed)
        try:
            return self._of(apply(method, problem), train)
        except FairgateError as error:
            raise FairgateError(f"Cannot apply {method}. {error}") from error

    def trial(
        self,
        *attributes: str,
        metric: str = "gds",
        train: Any = None,
        methods: Sequence[str] | None = None,
        seed: int = 0,
    ) -> "Trial":
        """Fit each method on the training rows, and rank them by what they do on the audit's."""
        from pytest_fairgate.mitigation.trial_run import choose_methods, run_trial

        names, problem = choose_methods(methods), self._problem(attributes, metric, train, seed)
        foreign = train is not None and train is not self.train
        return run_trial(self, problem, names, lambda model: self._of(model, train), foreign)

    def _problem(self, attributes: Sequence[str], metric: str, train: Any, seed: int) -> "Problem":
        from pytest_fairgate.mitigation.fitting import pose

        rows = self.train if train is None else train
        return pose(self.evaluation, attributes, metric, rows, self.fit, seed)

    def _of(self, model: "MitigatedModel", train: Any) -> Self:
        """This audit with another model."""
        audit = copy.copy(self)
        audit.classifier = Classifier(
            adapt(model), model.decider.features, recorded=self.classifier.recorded
        )
        audit.train = self.train if train is None else train
        audit._evaluation, audit._profiles = None, {}
        return audit

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return (
            f"<Audit{name}: {len(self.dataset):,} rows, protected {listing(self.protected)}, "
            f"favorable {listing(self.favorable)}>"
        )

    def _repr_html_(self) -> str:
        parts = [self.spd(name)._repr_html_() for name in self.protected]
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b></p>{''.join(parts)}"
