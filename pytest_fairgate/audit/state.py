"""What an audit holds: its rows, its model as it is now, and that model's decisions."""

import copy
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import msgspec

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counted.dataset import CountedDataset
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.metrics.counted import evaluate
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.explanations.settings import Explaining
from pytest_fairgate.metrics.slicing.options import Slicing, require_honoured
from pytest_fairgate.mitigation_methods import MitigationMethods
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.datasets import dataset_for
from pytest_fairgate.models.identity import Identity
from pytest_fairgate.models.scoring import Ranking
from pytest_fairgate.models.task import Classification
from pytest_fairgate.privacy import hiding_rows
from pytest_fairgate.settings import Settings

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.aiming.aim import Aim
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.models.mitigated import MitigatedModel


class AuditState(MitigationMethods):
    """Gives the methods of `Audit` their rows and their model, and notices when that changes."""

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
        return super(AuditState, audit)._aim(*arguments, **named).with_conditions_apart()

    def _problem(self, aim: "Aim", train: Any = None, seed: int = 0) -> "Problem":
        audit = self._with_rows("Mitigation", as_usual=True)
        return super(AuditState, audit)._problem(aim, self.train if train is None else train, seed)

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
