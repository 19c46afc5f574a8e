"""Retraining a model so that it takes some columns as before, but makes no use of them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, distinct, is_numeric, with_values
from pytest_fairgate.data.copies import with_copies
from pytest_fairgate.data.sampling import at_random, covering
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.isolation import isolated
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.retraining import Retraining
from pytest_fairgate.models.checks.probe import differing, try_on
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import as_array

_FEW_ROWS = 400
_WEIGHTLESS = 1e-6


def protected_features(problem: Problem) -> list[str]:
    """The features that hold, or restate, any of the audit's protected attributes.

    A model that lost only those whose gap has to shrink would lean on the others in their place.
    """
    dataset, features = problem.dataset, problem.classifier.features
    attributes = (with_copies(one, dataset, features) for one in dataset.select(()))
    columns = {column for attribute in attributes for column in attribute.targets.columns}
    return [name for name in features if name in columns]


def shuffled(rows: pd.DataFrame, columns: Sequence[str], seed: int) -> pd.DataFrame:
    """With the values of `columns` dealt to other rows, where they tell nothing."""
    donors = np.random.default_rng(seed).permutation(len(rows))
    return with_values(rows, {name: rows[name].iloc[donors] for name in columns})


class Hiding(Retraining):
    """Trees never split on a column that is constant in training, and so ignore it exactly.

    A weight for such a column could end anywhere, so it is taken out where the model's kind has a
    way. Models that still heed the column after that learn from shuffled values.
    """

    def __init__(
        self, problem: Problem, columns: Sequence[str], constant: bool | None = None
    ) -> None:
        self._columns, self._kept = list(columns), np.ones(len(problem.rows))
        self._cut: tuple[Array, Array] | None = None
        if constant is None:
            constant = bool(columns) and _ignores_constants(problem, columns)
        rows = self._constant_rows(problem) if constant else None
        super().__init__(
            problem, shuffled(problem.rows, columns, problem.seed) if rows is None else rows
        )

    def __call__(
        self, weights: Array, labels: Array | None = None, brief: bool = False
    ) -> Classifier:
        classifier = super().__call__(weights * self._kept, labels, brief)
        if self._columns:
            with suppress(FairgateError, TypeError, ValueError):  # its input is not one matrix
                self._cut_off(classifier)
        return classifier

    def _constant_rows(self, problem: Problem) -> pd.DataFrame:
        """An encoder must still meet every value, so a row of each keeps it, with no weight."""
        rows, columns = problem.rows, self._columns
        keys = rows.groupby(columns, sort=False, observed=True, dropna=False).ngroup().to_numpy()
        commonest = np.argmax(keys == np.bincount(keys).argmax())
        worded = [name for name in columns if not is_numeric(rows[name])]
        coded = [name for name in columns if name not in worded and rows[name].nunique() <= 12]
        has_encoder = problem.classifier.model.preprocessing
        kinds = [distinct(rows[name])[0] for name in [*worded, *(coded if has_encoder else ())]]
        kept = covering(np.array([commonest]), kinds, len(rows))
        donors = np.full(len(rows), commonest)
        donors[kept], self._kept[kept[1:]] = kept, _WEIGHTLESS
        return with_values(rows, {name: rows[name].iloc[donors] for name in columns})

    def _cut_off(self, classifier: Classifier) -> None:
        # Only the project's own training can encode the rows anew each time.
        if self._cut is None or self._problem.fit:
            self._cut = self._own_inputs(classifier)
        if self._cut[0].any():
            classifier.model.ignore_inputs(*self._cut)

    def _own_inputs(self, classifier: Classifier) -> tuple[Array, Array]:
        """Which inputs the columns alone make, and each input's mean in training.

        None is marked if some input mixes them with other columns.
        """
        rows, seed = self._problem.rows.iloc[: 5 * _FEW_ROWS], self._problem.seed
        others = [name for name in classifier.features if name not in self._columns]
        inputs, learnt, mixed = (
            _as_matrix(classifier.innermost_input(one))
            for one in (rows, self._rows.iloc[: len(rows)], shuffled(rows, others, seed))
        )
        own, foreign = ((one != inputs).any(axis=0) for one in (learnt, mixed))
        means = np.average(learnt, axis=0, weights=self._kept[: len(rows)])
        return own & ~(own & foreign).any(), means


def _as_matrix(inputs: object) -> Array:
    dense = inputs.toarray() if hasattr(inputs, "toarray") else inputs
    matrix = np.asarray(as_array(dense) if hasattr(dense, "detach") else dense, dtype=float)
    if matrix.ndim != 2:
        raise ValueError(matrix.shape)
    return matrix


def _ignores_constants(problem: Problem, columns: Sequence[str]) -> bool:
    """Tried once and on a few rows, since it only depends on the kind of model."""
    if problem.fit or problem.classifier.model.network:
        return False
    if Hiding not in problem.shared:
        problem.shared[Hiding] = _is_unmoved(problem, columns)
    return bool(problem.shared[Hiding])


def _is_unmoved(problem: Problem, columns: Sequence[str]) -> bool:
    few = problem.part(at_random(len(problem.rows), _FEW_ROWS))
    try:
        refit = Hiding(few, columns, constant=True)(few.weights)
    except (FairgateError, ValueError):
        return False
    first, second = (try_on(refit, shuffled(few.rows, some, 0)) for some in ((), columns))
    return first is not None and second is not None and differing(first, second).mean() < 0.02


def hidden_once(problem: Problem, columns: Sequence[str]) -> Classifier:
    """The model retrained without `columns`, which several methods start from."""
    key = hidden_once, *columns
    if key not in problem.shared:
        with isolated(problem.seed):  # so that it is the same whichever method asks first
            problem.shared[key] = Hiding(problem, columns)(problem.weights)
    classifier: Classifier = problem.shared[key]
    return classifier
