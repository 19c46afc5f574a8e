"""One pass of a model over all rows, with the checks that its answers can be trusted."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.models.checks.agreement import Agreement
from pytest_fairgate.models.checks.classes import (
    require_decisions_not_points,
    require_one_word_for_favorable,
    require_plain_numbering,
    require_scores_follow_decisions,
)
from pytest_fairgate.models.checks.consistency import RANDOM, Consistency
from pytest_fairgate.models.checks.metered import outputs_in
from pytest_fairgate.models.checks.probe import try_on
from pytest_fairgate.models.checks.scales import require_fitting_rule, require_threshold_in_scale
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.randomness import seeded
from pytest_fairgate.models.rule import INVALID, Rule
from pytest_fairgate.models.scoring import Ranking, Regression
from pytest_fairgate.progress import Progress

_MOST_KEPT = 2**22  # outputs; for more, the model runs again if they are ever needed


class Run:
    """Runs the model on all rows, once, and checks that its answers can be trusted.

    Attributes:
        classifier: The given one, with whatever makes these rows agree with its training.
        decisions: Each row's position among the classes of the classifier's rule.
        repeats: For a service that is asked more than once, the outputs of each repeat.
    """

    def __init__(self, dataset: Dataset, classifier: Classifier, *, keep: bool = False) -> None:
        self._dataset, self._given = dataset, classifier
        self._keep = keep or not classifier.task.decides
        self._outputs: list[Array] = []
        # A column of decisions has no training, and cannot answer in another way.
        self._agreement = (
            None if classifier.model.original is None else Agreement(classifier, dataset)
        )
        self.classifier = self._agreement.classifier if self._agreement else classifier
        self.consistency = Consistency(self.classifier, dataset)
        progress = Progress("running the model", len(dataset))
        parts = []
        for span, rows in dataset.table.chunks(classifier.features):
            parts.append(self._decide(span, rows))
            progress.advance(len(rows))
        self.decisions = classifier.require_valid(np.concatenate(parts))
        self.repeats = self._in_each_repeat()
        if self._agreement:
            self._agreement.finish()
            require_plain_numbering(self.classifier, dataset)
        classifier.task.require_known_favorable(dataset, classifier.rule)
        require_decisions_not_points(classifier, dataset)
        require_one_word_for_favorable(classifier)

    @cached_property
    def scored(self) -> tuple[Array, Rule]:
        """The model's scores for all rows, shaped (rows, outputs), and what they mean."""
        if self.repeats and _gives_scores(self.classifier):
            return np.mean(self.repeats, axis=0), self.classifier.rule
        if self._outputs:
            return np.concatenate(self._outputs), self.classifier.rule
        given, task = self._given, self._given.task
        if not _gives_scores(self.classifier):
            given = replace(given, task=Ranking(task.favorable, task.classes, None, task.output))
        return Run(self._dataset, given, keep=True).scored

    @property
    def notes(self) -> list[str]:
        """What a reader of any measure must know about the model."""
        if self._agreement is not None:
            varies = any(not np.array_equal(one, self.repeats[0]) for one in self.repeats[1:])
            random = [f"{RANDOM}, so each row counts by all its {len(self.repeats)} answers"]
            return [*self.consistency.notes, *(random if varies else []), *self._agreement.notes]
        is_own_label = self.classifier.features == [self._dataset.label]
        return (
            ["the label is the column of decisions, so none can be wrong"] if is_own_label else []
        )

    def require_independent_rows(self) -> None:
        """Call before comparing outputs from different batches."""
        self.consistency.require_same_alone()

    def answers_by_id(self) -> bool:
        """Whether the model looks its answers up, and so would never see a changed value."""
        return self._agreement is not None and self._agreement.answers_by_id()

    def run_again(self) -> None:
        """Run the model on a few rows, to see what running it changes."""
        if self._agreement is not None:
            try_on(self.classifier, self._agreement.sample)

    def _in_each_repeat(self) -> list[Array]:
        """The run has already paid for them all."""
        classifier, meter = self.classifier, self.classifier.model.meter
        if meter is None or meter.repeats == 1:
            return []
        chunks = [rows for _, rows in self._dataset.table.chunks(classifier.features)]
        return [
            np.concatenate([outputs_in(classifier, rows, repeat) for rows in chunks])
            for repeat in range(meter.repeats)
        ]

    def _decide(self, span: slice, rows: pd.DataFrame) -> Array:
        classifier = self.classifier
        if self._agreement is None:
            outputs = classifier.outputs(rows)
        else:
            with seeded(span.start), self._agreement.watching():
                inputs = classifier.encode(rows)
                outputs = classifier.run(inputs, len(rows))
        decisions = classifier.rule.decide(outputs)
        is_small = len(self._dataset) * outputs.shape[1] <= _MOST_KEPT
        if _gives_scores(classifier) and (self._keep or is_small):
            self._outputs.append(outputs.copy())  # a model may use its array again
        if span.start == 0:
            require_threshold_in_scale(classifier, self._dataset, outputs)
        # Invalid ones are counted over all rows, and refused.
        if self._agreement is not None and (decisions != INVALID).all():
            self.consistency.check(span, rows, inputs, outputs)
            if span.start == 0:
                require_scores_follow_decisions(classifier, self._agreement.sample)
                require_fitting_rule(classifier, self._dataset, outputs)
        return decisions


def _gives_scores(classifier: Classifier) -> bool:
    """Whether the call that decides is the one that gives the scores."""
    is_scores = classifier.runner is classifier.model.scores and classifier.rule.kind != "labels"
    return is_scores or isinstance(classifier.task, Regression)
