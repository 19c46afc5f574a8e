"""The methods of `Audit` that mitigate. Their libraries are imported only when one is called."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.privacy import hiding_rows
from pytest_fairgate.profile_methods import ProfileMethods

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.mitigation.trial import Trial
    from pytest_fairgate.models.mitigated import MitigatedModel


class MitigationMethods(ProfileMethods):
    """Applying one method, and trying them all."""

    train: Any
    fit: Callable[..., Any] | None

    @abstractmethod
    def _of(self, model: "MitigatedModel", train: Any) -> Self:
        """This audit with another model."""

    @hiding_rows
    def mitigate(
        self, method: str, *attributes: str, metric: str = "gds", train: Any = None, seed: int = 0
    ) -> Self:
        """Apply one mitigation method to a copy of the model.

        Args:
            method: The method's name, such as "reweighing".
            attributes: The protected attributes to be fair to; by default, all.
            metric: What the method's settings are tuned for.
            train: The rows to learn from, in place of the audit's `train`.
            seed: Fixes the method's random choices.

        Returns:
            An audit, on the same rows, of the mitigated model. Its `model` can be saved.

        Raises:
            FairgateError: There are no training rows, or the method does not suit this model.
        """
        from pytest_fairgate.mitigation.fitting import apply

        require_known("method", method, METHODS)
        problem = self._problem(attributes, metric, train, seed)
        try:
            return self._of(apply(method, problem), train)
        except FairgateError as error:
            raise FairgateError(f"Cannot apply {method}. {error}") from error

    @hiding_rows
    def trial(
        self,
        *attributes: str,
        metric: str = "gds",
        train: Any = None,
        methods: Sequence[str] | None = None,
        seed: int = 0,
    ) -> "Trial":
        """Fit each method on the training rows, and rank them by what they do on the audit's.

        Args:
            attributes: The protected attributes to be fair to; by default, all.
            metric: What the methods are tuned for and ranked by.
            train: The rows to learn from, in place of the audit's `train`.
            methods: The names of the methods to try; by default, all.
            seed: Fixes the methods' random choices.

        Returns:
            Every method's result, or the reason why it has none, and the winner.

        Raises:
            FairgateError: There are no training rows, or a name is unknown.
        """
        from pytest_fairgate.mitigation.trial_run import choose_methods, run_trial

        names, problem = choose_methods(methods), self._problem(attributes, metric, train, seed)
        foreign = train is not None and train is not self.train
        return run_trial(self, problem, names, lambda model: self._of(model, train), foreign)

    def _problem(self, attributes: Sequence[str], metric: str, train: Any, seed: int) -> "Problem":
        from pytest_fairgate.mitigation.fitting import pose

        rows = self.train if train is None else train
        return pose(self.evaluation, attributes, metric, rows, self.fit, seed)
